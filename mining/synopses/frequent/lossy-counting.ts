// Lossy Counting (Manku and Motwani, 2002). The stream is cut into buckets of 1 / error rows, and at the end of each
// an item is dropped unless its count, with all that it may have missed before it was entered, exceeds the number of
// buckets.
import { countingWith, raiseFloor } from './counters.js';
import { defineFrequent } from './frequent.js';

export const lossyCounting = defineFrequent('lossy_counting', {}, ({ error }) => {
  const width = Math.ceil(1 / error);
  return countingWith((counters) => {
    if (counters.rows >= (counters.floor + 1) * width) raiseFloor(counters, Math.floor(counters.rows / width));
  });
});
