// Squared Euclidean distances from a row to every stored row, and the vote of the nearest.
import type { Row } from '../../core/aggregate.js';
import { addVote, isMeasured, normalize, type Probabilities } from '../core/classifier.js';
import { type NumberColumn, sizeOf, type Store } from './store.js';

/** By position in the store, less its start: in the features' own units, and in standard deviations. */
export interface Distances {
  readonly plain: Float64Array;
  readonly standard: Float64Array;
}

let scratch: Distances = { plain: new Float64Array(0), standard: new Float64Array(0) };

/**
 * The mean squared distance between two values of a column, in variances.
 * It stands in for a missing value, or unequal categories.
 */
const UNRELATED = 2;

function addNumbers(
  { plain, standard }: Distances,
  { values, variance }: NumberColumn,
  start: number,
  size: number,
  value: number,
): void {
  const scale = variance > 1e-100 ? 1 / variance : 0;
  const unknown = UNRELATED * variance;
  for (let i = 0; i < size; i++) {
    const difference = values[start + i] - value;
    const square = Number.isNaN(difference) ? unknown : difference * difference;
    plain[i] += square;
    standard[i] += square * scale;
  }
}

function addCategories(
  { plain, standard }: Distances,
  values: readonly (string | null)[],
  start: number,
  size: number,
  value: string,
): void {
  for (let i = 0; i < size; i++) {
    if (values[start + i] === value) continue;
    plain[i] += 1;
    standard[i] += UNRELATED;
  }
}

/** Features that the row lacks are left out. The next call overwrites the result. */
export function distancesTo(store: Store, row: Row): Distances {
  const size = sizeOf(store);
  if (scratch.plain.length < size)
    scratch = { plain: new Float64Array(2 * size), standard: new Float64Array(2 * size) };
  scratch.plain.fill(0, 0, size);
  scratch.standard.fill(0, 0, size);
  store.columns.forEach((column, i) => {
    const value = row[i + 1];
    if (column.variance !== undefined) {
      if (isMeasured(value)) addNumbers(scratch, column, store.start, size, value);
    } else if (typeof value === 'string') addCategories(scratch, column.values, store.start, size, value);
  });
  return scratch;
}

/** Nearest first, and of equals the newer first. */
function nearest(distances: Float64Array, size: number, k: number): number[] {
  const found: number[] = [];
  let farthest = Infinity;
  for (let i = size - 1; i >= 0; i--) {
    const distance = distances[i];
    if (distance >= farthest) continue;
    let place = Math.min(found.length, k - 1);
    for (; place > 0 && distances[found[place - 1]] > distance; place--) found[place] = found[place - 1];
    found[place] = i;
    if (found.length === k) farthest = distances[found[k - 1]];
  }
  return found;
}

/** Weighted votes fall with the squared distance, so exact matches leave the other neighbours no say. */
export function vote(store: Store, distances: Float64Array, k: number, weighted: boolean): Probabilities {
  const neighbours = nearest(distances, sizeOf(store), k);
  const least = distances[neighbours[0]];
  const votes = new Map<string, number>();
  for (const i of neighbours)
    addVote(votes, store.labels[store.start + i], weighted && distances[i] > least ? least / distances[i] : 1);
  return normalize(votes);
}
