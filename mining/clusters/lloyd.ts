// Weighted k-means: local search to find the clusters, then Lloyd's rounds to centre them.
import type { Random } from '../core/random.js';
import type { Groups } from './groups.js';
import { assign, gather, startSearch, trySwaps } from './local-search.js';

export interface Effort {
  readonly swapsForEachCentre: number;
  readonly rounds: number;
}

/** For centres that are already close, and will soon be fitted again. */
export const QUICK: Effort = { swapsForEachCentre: 0.2, rounds: 1 };
/** For clusters that are listed. */
export const THOROUGH: Effort = { swapsForEachCentre: 4, rounds: 100 };

/** Moves `centres` to fit the points, and returns the centre of each point. */
export function fitMeans(
  points: Groups,
  centres: Groups,
  { swapsForEachCentre, rounds }: Effort,
  random: Random,
): Int32Array {
  const search = startSearch(points, centres, true, random);
  trySwaps(search, swapsForEachCentre * centres.count, random);
  gather(search, centres);
  for (let round = 1; round < rounds; round++) {
    const before = search.owner.slice();
    assign(search);
    if (before.every((centre, point) => centre === search.owner[point])) break;
    gather(search, centres);
  }
  return search.owner;
}
