// Weighted k-median. The centres are among the points.
import type { Random } from '../core/random.js';
import { createGroups, type Groups, squaredDistanceTo } from './groups.js';
import { assign, gather, moveCentre, type Search, startSearch, trySwaps } from './local-search.js';

/**
 * Centres are drawn from costly points, which lie at the edges.
 * So each moves to the member nearest to its cluster's mean, if that costs less.
 */
function recentre(search: Search): void {
  const { points, centres, owner, first } = search;
  const { count, dimensions, weights, centres: values } = points;
  const means = createGroups(dimensions, centres.count);
  gather(search, means);
  const [middles, distances, gains] = [
    new Int32Array(centres.count),
    new Float64Array(centres.count).fill(Infinity),
    new Float64Array(centres.count),
  ];
  for (let point = 0; point < count; point++) {
    const distance = squaredDistanceTo(means, owner[point], values, point * dimensions);
    if (distance >= distances[owner[point]]) continue;
    middles[owner[point]] = point;
    distances[owner[point]] = distance;
  }
  const costAtMiddle = (point: number): number =>
    Math.sqrt(squaredDistanceTo(points, point, values, middles[owner[point]] * dimensions));
  for (let point = 0; point < count; point++)
    gains[owner[point]] += weights[point] * (first[point] - costAtMiddle(point));
  for (let point = 0; point < count; point++) if (gains[owner[point]] > 0) first[point] = costAtMiddle(point);
  gains.forEach((gain, centre) => gain > 0 && moveCentre(search, centre, middles[centre]));
}

/**
 * Moves `centres` to fit the points. Each gets the weight of its points, and their scatter about it.
 * Even with no swaps, the cost is expected to be within a constant factor of the best for a few times fewer centres.
 */
export function fitMedians(points: Groups, centres: Groups, swaps: number, random: Random): void {
  const search = startSearch(points, centres, false, random);
  trySwaps(search, swaps, random);
  recentre(search);
  if (swaps > 0) assign(search);
  centres.weights.fill(0);
  centres.scatters.fill(0);
  for (let point = 0; point < points.count; point++) {
    centres.weights[search.owner[point]] += points.weights[point];
    centres.scatters[search.owner[point]] += points.scatters[point] + points.weights[point] * search.first[point] ** 2;
  }
}
