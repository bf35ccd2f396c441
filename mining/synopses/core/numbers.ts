import type { Value } from '../../core/aggregate.js';

/** NULL, NaN and the infinities are all passed over: one of them would spoil a sum or a range for good. */
export function isUsable(value: Value): value is number {
  return Number.isFinite(value);
}

/**
 * How many of the ascending `values` are below `value`.
 * It has no branch that depends on them, since half of those would be mispredicted.
 */
export function countBelow(values: readonly number[], value: number): number {
  let base = 0;
  let length = values.length;
  // Three comparisons that do not wait for each other take little longer than one.
  while (length > 3) {
    const quarter = length >> 2;
    const first = base + quarter - 1;
    base +=
      quarter *
      (Number(values[first] < value) +
        Number(values[first + quarter] < value) +
        Number(values[first + 2 * quarter] < value));
    length -= 3 * quarter;
  }
  for (let i = base, end = base + length; i < end; i++) base += Number(values[i] < value);
  return base;
}

/** The value that would be at `index` if they were sorted, by Hoare's selection. It reorders them. */
export function select(values: Float64Array, index: number): number {
  for (let left = 0, right = values.length - 1; left < right;) {
    const pivot = values[index];
    let i = left;
    let j = right;
    while (i <= j) {
      while (values[i] < pivot) i++;
      while (values[j] > pivot) j--;
      if (i > j) break;
      const value = values[i];
      values[i++] = values[j];
      values[j--] = value;
    }
    if (j < index) left = i;
    if (index < i) right = j;
  }
  return values[index];
}

export const median = (values: Float64Array): number => select(values, values.length >> 1);

/** Adds to one entry, which is dropped at zero, and returns what it was. */
export function addTo<Key>(sums: Map<Key, number>, key: Key, amount: number): number {
  const before = sums.get(key) ?? 0;
  if (before + amount === 0) sums.delete(key);
  else sums.set(key, before + amount);
  return before;
}

/** A sum that carries its rounding error (Neumaier), so that a huge term can be taken out again. */
export interface Sum {
  value: number;
  lost: number;
}

export const createSum = (): Sum => ({ value: 0, lost: 0 });
export const totalOf = ({ value, lost }: Sum): number => value + lost;

export function accumulate(sum: Sum, term: number): void {
  const next = sum.value + term;
  sum.lost += Math.abs(sum.value) >= Math.abs(term) ? sum.value - next + term : term - next + sum.value;
  sum.value = next;
}
