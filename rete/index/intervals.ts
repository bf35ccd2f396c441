// Finds the closed intervals that hold a number. They are sorted by their low ends and read as a balanced tree,
// in which each middle element knows the highest end on either side of it.
import type { ByRow } from './by-row.js';
import type { Numbers } from './cells.js';

export interface Interval {
  readonly low: number;
  readonly high: number;
}

interface Sorted<Item> {
  readonly lows: Float64Array;
  readonly highs: Float64Array;
  readonly highest: Float64Array;
  readonly items: readonly (readonly Item[])[];
}

function measure<Item>(sorted: Sorted<Item>, from: number, to: number): number {
  if (from >= to) return -Infinity;
  const middle = (from + to) >> 1;
  const sides = [measure(sorted, from, middle), measure(sorted, middle + 1, to)];
  return (sorted.highest[middle] = Math.max(sorted.highs[middle], ...sides));
}

function search<Item>(
  sorted: Sorted<Item>,
  start: number,
  to: number,
  numbers: Numbers,
  row: number,
  found: ByRow<readonly Item[]>,
): void {
  const { lows, highs, highest, items } = sorted;
  const value = numbers[row];
  for (let from = start, end = to; from < end && lows[from] <= value;) {
    const middle = (from + end) >> 1;
    if (highest[middle] < value) return;
    if (lows[middle] > value) {
      end = middle;
      continue;
    }
    search(sorted, from, middle, numbers, row, found);
    if (value <= highs[middle]) found.add(row, items[middle]);
    from = middle + 1;
  }
}

export class Intervals<Item> {
  readonly #all = new Map<Interval, Item>();
  #sorted: Sorted<Item> | undefined;

  add(interval: Interval, item: Item): void {
    this.#all.set(interval, item);
    this.#sorted = undefined;
  }

  delete(interval: Interval): void {
    this.#all.delete(interval);
    this.#sorted = undefined;
  }

  #sort(): Sorted<Item> {
    const all = [...this.#all].sort(([a], [b]) => (a.low < b.low ? -1 : Number(a.low > b.low)));
    const sorted = {
      lows: Float64Array.from(all, ([{ low }]) => low),
      highs: Float64Array.from(all, ([{ high }]) => high),
      highest: new Float64Array(all.length),
      items: all.map(([, item]) => [item]),
    };
    measure(sorted, 0, all.length);
    return sorted;
  }

  search(numbers: Numbers, from: number, to: number, found: ByRow<readonly Item[]>): void {
    if (this.#all.size === 0) return;
    const sorted = (this.#sorted ??= this.#sort());
    for (let row = from; row < to; row++) search(sorted, 0, sorted.lows.length, numbers, row, found);
  }
}
