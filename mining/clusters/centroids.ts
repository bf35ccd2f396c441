// What the algorithms with k centres share: their options, and how they answer for a point.
import type { Option } from '../core/aggregate.js';
import { type Clustering, listGroups } from './clusterer.js';
import { type Groups, nearest, pooledVariance, squaredDistanceTo } from './groups.js';

export interface CentroidOptions {
  readonly k: number;
  readonly seed: number;
}

export const CENTROID_OPTIONS: Record<keyof CentroidOptions, Option> = {
  k: { type: 'integer', default: 5, min: 1, max: 1000 },
  seed: { type: 'integer', default: 1, min: 0, max: 2 ** 31 - 1 },
};

/** A cluster reaches this many radii from its centre. */
const REACH = 3;

/** A cluster with less than this share of the mean weight is itself made of outliers, and shelters none. */
const SLIGHT = 0.05;

/**
 * Each radius is averaged with that of all clusters as if that were one more point, so that a small cluster's is not 0.
 */
function score(centres: Groups, point: Float64Array): number | null {
  const { count, weights, scatters } = centres;
  const pooled = pooledVariance(centres);
  if (Number.isNaN(pooled)) return null;
  let [least, total] = [Infinity, 0];
  for (let i = 0; i < count; i++) total += weights[i];
  for (let i = 0; i < count; i++) {
    if (weights[i] < (SLIGHT * total) / count) continue;
    const distance = squaredDistanceTo(centres, i, point);
    if (distance === 0) return 0;
    least = Math.min(least, (distance * (weights[i] + 1)) / (scatters[i] + pooled));
  }
  return Math.sqrt(least) / REACH;
}

export const BY_CENTRES: Pick<Clustering<{ readonly centres: Groups }>, 'clusterOf' | 'scoreOf' | 'clusters'> = {
  clusterOf: ({ centres }, point) => nearest(centres, point) + 1 || null,
  scoreOf: ({ centres }, point) => score(centres, point),
  clusters: ({ centres }) => listGroups(centres),
};

/** Whether to work the clusters out again: every `interval` rows, and sooner while each row still changes much. */
export function isDue(rowsSince: number, rowsInAll: number, interval: number): boolean {
  return rowsSince >= Math.min(interval, rowsInAll / 4);
}
