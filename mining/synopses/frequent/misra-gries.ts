// Misra and Gries (1982), merged as by Agarwal and others (2012).
// When the counters run out, the (k + 1)th largest is taken from all of them, here by raising their floor.
// Each 1 that is taken cancels k + 1 rows, so the floor never passes rows / (k + 1).
import { select } from '../core/numbers.js';
import { type Counters, countingWith, mostAt, raiseFloor } from './counters.js';
import { defineFrequent } from './frequent.js';

function keepLargest(counters: Counters, k: number): void {
  const counts = new Float64Array(counters.size);
  let aboveLeast = 0;
  for (let place = 0; place < counts.length; place++)
    aboveLeast += Number((counts[place] = mostAt(counters, place)) > counters.floor + 1);
  raiseFloor(counters, aboveLeast <= k ? counters.floor + 1 : select(counts, counts.length - k - 1));
}

export const misraGries = defineFrequent('misra_gries', {}, ({ error }) => {
  const k = Math.ceil(1 / error);
  return countingWith((counters) => {
    // Spare counters let one pass make room for many items.
    if (counters.size > 2 * k) keepLargest(counters, k);
  });
});
