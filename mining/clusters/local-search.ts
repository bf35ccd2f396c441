// Places k centres among weighted points, for the least sum of squared distances (means) or of distances (medians).
// Vacant centres are drawn in proportion to cost (Arthur and Vassilvitskii, 2007). So are candidates to swap for a
// centre, which is the local search of Arya and others (2001) as sampled by Lattanzi and Sohler (2019).
// It starts from the centres that it is given, so clusters keep their numbers from one fit to the next.
import { type Random, uniform } from '../core/random.js';
import { absorbGroup, type Groups, squaredDistance } from './groups.js';

export interface Search {
  readonly points: Groups;
  readonly centres: Groups;
  readonly squared: boolean;
  /** By point: its nearest centre, the cost of going there, and the cost of going to the next nearest. */
  readonly owner: Int32Array;
  readonly first: Float64Array;
  readonly second: Float64Array;
}

/** A swap must gain this much more than it loses, so that rounding never moves a centre. */
const WORTHWHILE = 1.001;

const costOf = (distance: number, squared: boolean): number => (squared ? distance : Math.sqrt(distance));

function offer(
  { points: { dimensions, centres: values }, centres: { centres }, squared, owner, first, second }: Search,
  centre: number,
  from: number,
  to: number,
): void {
  for (let point = from; point < to; point++) {
    const cost = costOf(squaredDistance(dimensions, values, point * dimensions, centres, centre * dimensions), squared);
    if (cost < first[point]) {
      second[point] = first[point];
      first[point] = cost;
      owner[point] = centre;
    } else if (cost < second[point]) {
      second[point] = cost;
    }
  }
}

export function assign(search: Search, from = 0, to = search.points.count): void {
  for (let point = from; point < to; point++) search.first[point] = search.second[point] = Infinity;
  for (let centre = 0; centre < search.centres.count; centre++)
    if (search.centres.weights[centre] > 0) offer(search, centre, from, to);
}

/** A point, in proportion to its cost, or -1 if each is at a centre. */
function draw({ points: { count, weights }, first }: Search, random: Random): number {
  const even = first[0] === Infinity;
  let total = 0;
  for (let point = 0; point < count; point++) total += weights[point] * (even ? 1 : first[point]);
  let left = uniform(random) * total;
  for (let point = 0; point < count; point++)
    if ((left -= weights[point] * (even ? 1 : first[point])) < 0) return point;
  return -1;
}

export function moveCentre({ points, centres }: Search, centre: number, point: number): void {
  const { dimensions } = points;
  for (let i = 0; i < dimensions; i++)
    centres.centres[centre * dimensions + i] = points.centres[point * dimensions + i];
  centres.weights[centre] = 1;
}

/** Assigns the points, and fills the vacant centres while any point is not at one. */
export function startSearch(points: Groups, centres: Groups, squared: boolean, random: Random): Search {
  const { count } = points;
  const search = {
    points,
    centres,
    squared,
    owner: new Int32Array(count),
    first: new Float64Array(count),
    second: new Float64Array(count),
  };
  assign(search);
  for (let centre = 0; centre < centres.count; centre++) {
    if (centres.weights[centre] > 0) continue;
    const point = draw(search, random);
    if (point < 0) break;
    moveCentre(search, centre, point);
    offer(search, centre, 0, count);
  }
  return search;
}

/** Only the points that had this centre as their first or second choice need look at them all again. */
function swap(search: Search, centre: number, candidate: number): void {
  const {
    points: { count, dimensions, centres: values },
    centres,
    squared,
    second,
  } = search;
  const old = centres.centres.slice(centre * dimensions, (centre + 1) * dimensions);
  moveCentre(search, centre, candidate);
  for (let point = 0; point < count; point++) {
    if (costOf(squaredDistance(dimensions, values, point * dimensions, old, 0), squared) <= second[point])
      assign(search, point, point + 1);
    else offer(search, centre, point, point + 1);
  }
}

export function trySwaps(search: Search, tries: number, random: Random): void {
  const {
    points: { count, dimensions, weights, centres: values },
    centres,
    squared,
    owner,
    first,
    second,
  } = search;
  const losses = new Float64Array(centres.count);
  for (let i = 0; i < tries; i++) {
    const candidate = draw(search, random);
    if (candidate < 0) return;
    let gain = 0;
    losses.fill(0);
    for (let point = 0; point < count; point++) {
      const cost = costOf(
        squaredDistance(dimensions, values, point * dimensions, values, candidate * dimensions),
        squared,
      );
      if (cost < first[point]) gain += weights[point] * (first[point] - cost);
      else losses[owner[point]] += weights[point] * (Math.min(cost, second[point]) - first[point]);
    }
    const least = Math.min(...losses);
    if (gain > WORTHWHILE * least) swap(search, losses.indexOf(least), candidate);
  }
}

/** Makes `means` the groups of points that the centres own. */
export function gather({ points, owner }: Search, means: Groups): void {
  means.weights.fill(0);
  means.scatters.fill(0);
  for (let point = 0; point < points.count; point++)
    if (points.weights[point] > 0) absorbGroup(means, owner[point], points, point);
}
