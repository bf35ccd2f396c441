// Groups of points, each known by its weight, its centre and its scatter: the weighted sum of squared distances to that
// centre.
// This is the papers' cluster feature, in a form that loses no precision far from the origin.
// A single point is a group too.

export interface Groups {
  readonly dimensions: number;
  count: number;
  /** Group i's centre starts at `i * dimensions`. */
  centres: Float64Array;
  /** A group with no weight is a vacant place. */
  weights: Float64Array;
  scatters: Float64Array;
}

/** With `count` vacant places. */
export function createGroups(dimensions: number, count = 0): Groups {
  return {
    dimensions,
    count,
    centres: new Float64Array(count * dimensions),
    weights: new Float64Array(count),
    scatters: new Float64Array(count),
  };
}

export function copyGroups({ dimensions, count, centres, weights, scatters }: Groups): Groups {
  return {
    dimensions,
    count,
    centres: centres.slice(0, count * dimensions),
    weights: weights.slice(0, count),
    scatters: scatters.slice(0, count),
  };
}

/** Adds a vacant place at the end. */
export function extend(groups: Groups): number {
  if (groups.count === groups.weights.length) {
    const larger = createGroups(groups.dimensions, 2 * groups.count + 4);
    for (const field of ['centres', 'weights', 'scatters'] as const) {
      larger[field].set(groups[field]);
      groups[field] = larger[field];
    }
  }
  groups.weights[groups.count] = 0;
  return groups.count++;
}

/** Between the points that start at `atA` in `a` and at `atB` in `b`. */
export function squaredDistance(
  dimensions: number,
  a: Float64Array,
  atA: number,
  b: Float64Array,
  atB: number,
): number {
  let sum = 0;
  for (let i = 0; i < dimensions; i++) {
    const gap = a[atA + i] - b[atB + i];
    sum += gap * gap;
  }
  return sum;
}

export function squaredDistanceTo(
  { dimensions, centres }: Groups,
  group: number,
  values: Float64Array,
  at = 0,
): number {
  return squaredDistance(dimensions, centres, group * dimensions, values, at);
}

/** The first of the nearest groups, or -1 if there is none. */
export function nearest(
  { dimensions, count, centres, weights }: Groups,
  values: Float64Array,
  at = 0,
  except = -1,
): number {
  let best = -1;
  let least = Infinity;
  for (let group = 0; group < count; group++) {
    const distance = squaredDistance(dimensions, centres, group * dimensions, values, at);
    if (distance < least && weights[group] > 0 && group !== except) {
      best = group;
      least = distance;
    }
  }
  return best;
}

/** Adds points to a group, or with a negative weight and scatter takes them out. */
export function absorb(
  { dimensions, centres, weights, scatters }: Groups,
  group: number,
  values: Float64Array,
  at: number,
  weight: number,
  scatter: number,
): void {
  const before = weights[group];
  const start = group * dimensions;
  weights[group] += weight;
  if (before === 0 || weights[group] === 0) {
    for (let i = 0; i < dimensions; i++) centres[start + i] = values[at + i];
    scatters[group] = before === 0 ? scatter : 0;
    return;
  }
  const share = weight / weights[group];
  let distance = 0;
  for (let i = 0; i < dimensions; i++) {
    const gap = values[at + i] - centres[start + i];
    centres[start + i] += share * gap;
    distance += gap * gap;
  }
  scatters[group] = Math.max(0, scatters[group] + scatter + distance * before * share);
}

export function absorbGroup(groups: Groups, group: number, from: Groups, other: number, sign = 1): void {
  absorb(groups, group, from.centres, other * from.dimensions, sign * from.weights[other], sign * from.scatters[other]);
}

export function appendGroups(groups: Groups, from: Groups): void {
  for (let other = 0; other < from.count; other++)
    if (from.weights[other] > 0) absorbGroup(groups, extend(groups), from, other);
}

/** The root mean square distance from the group's points to its centre. */
export function radiusOf({ weights, scatters }: Groups, group: number): number {
  return Math.sqrt(scatters[group] / weights[group]);
}

/** The mean squared distance from any point to its group's centre, or NaN if there are no points. */
export function pooledVariance({ count, weights, scatters }: Groups): number {
  let weight = 0;
  let scatter = 0;
  for (let group = 0; group < count; group++) {
    weight += weights[group];
    scatter += scatters[group];
  }
  return scatter / weight;
}
