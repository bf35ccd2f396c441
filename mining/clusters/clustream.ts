// CluStream (Aggarwal, Han, Wang and Yu, 2003).
// A point joins the nearest micro-cluster if it is within its boundary, and otherwise starts one.
// Room is made by deleting one that is stale, or else by merging the closest two. The clusters are the weighted k-means
// of what the micro-clusters have gained within the horizon, which is the window.
import { BadCall, type Value, type Window } from '../core/aggregate.js';
import { createRandom, type Random } from '../core/random.js';
import { BY_CENTRES, CENTROID_OPTIONS, type CentroidOptions, isDue } from './centroids.js';
import { type Clusterer, inWindowUnit, listGroups } from './clusterer.js';
import {
  absorb,
  absorbGroup,
  copyGroups,
  createGroups,
  extend,
  type Groups,
  nearest,
  pooledVariance,
  radiusOf,
  squaredDistanceTo,
} from './groups.js';
import { type Effort, fitMeans, QUICK, THOROUGH } from './lloyd.js';
import { advance, bequeath, createPyramid, type Frame, type Pyramid, since, snapshotTimes } from './pyramid.js';

interface Options extends CentroidOptions {
  readonly micro_clusters: number | null;
  readonly boundary: number;
  readonly max_age: number | null;
  readonly alpha: number;
  readonly l: number;
}

interface Settings extends Frame {
  readonly seed: number;
  readonly most: number;
  readonly boundary: number;
  readonly maxAge: number;
  readonly horizon: number;
  /** Counted in rows, row n lasts from n - 1 to n. */
  readonly rowLength: number;
}

interface Model {
  readonly centres: Groups;
  readonly micro: Groups;
  /** The times of each micro-cluster's points. */
  readonly times: Groups;
  /** Of any two micro-clusters, one has a gap no greater than the squared distance between them. */
  readonly gaps: Float64Array;
  readonly random: Random;
  pyramid: Pyramid | null;
  /** The latest row's time, as a point. */
  readonly now: Float64Array;
  rows: number;
  fittedAt: number;
}

/** The paper's m: a micro-cluster is as old as its last so many points. */
const RECENT = 20;
const REFIT_EVERY = 100;
const TICKS_IN_A_HORIZON = 32;

/** Times are taken to be normal. Their quantile is by Tukey's lambda distribution. */
function relevanceStamp(times: Groups, place: number): number {
  const share = RECENT / (2 * times.weights[place]);
  return (
    times.centres[place] + (share > 0.25 ? 0 : radiusOf(times, place) * 4.91 * ((1 - share) ** 0.14 - share ** 0.14))
  );
}

/** The nearest other micro-cluster, and the squared distance to it. */
function nextTo(micro: Groups, place: number): [number, number] {
  const start = place * micro.dimensions;
  const other = nearest(micro, micro.centres, start, place);
  return [other, squaredDistanceTo(micro, other, micro.centres, start)];
}

/**
 * The paper bounds a lone point by the distance to the next micro-cluster. When the stream jumps, that would let the
 * first point swallow all the new clusters, so it is also bounded as a typical micro-cluster is.
 */
function isWithinBoundary(micro: Groups, place: number, point: Float64Array, boundary: number): boolean {
  const distance = squaredDistanceTo(micro, place, point);
  const lone = micro.weights[place] === 1;
  if (distance > boundary * boundary * (lone ? pooledVariance(micro) : micro.scatters[place] / micro.weights[place]))
    return false;
  return !lone || distance <= nextTo(micro, place)[1];
}

/**
 * The least bound is made exact, until one already is.
 * Only micro-clusters that have changed, or lost a neighbour, are measured again.
 */
function closestPair(micro: Groups, gaps: Float64Array): [number, number] {
  for (;;) {
    let a = 0;
    for (let i = 1; i < gaps.length; i++) if (gaps[i] < gaps[a]) a = i;
    const [b, gap] = nextTo(micro, a);
    if (gap <= gaps[a]) return [a, b];
    gaps[a] = gap;
  }
}

function vacate({ micro, times, gaps, now }: Model, pyramid: Pyramid, maxAge: number): number {
  let [heir, place, oldest] = [-1, -1, now[0] - maxAge];
  for (let i = 0; i < micro.count; i++) {
    // A stamp is never before the mean time.
    if (times.centres[i] < oldest && relevanceStamp(times, i) < oldest) [place, oldest] = [i, relevanceStamp(times, i)];
  }
  if (place < 0) {
    [heir, place] = closestPair(micro, gaps);
    gaps[heir] = 0;
    for (const groups of [micro, times]) absorbGroup(groups, heir, groups, place);
  }
  bequeath(pyramid, place, heir);
  micro.weights[place] = times.weights[place] = 0;
  return place;
}

function learn(model: Model, point: Float64Array, time: number, settings: Settings): void {
  const { micro, times, now } = model;
  now[0] = time;
  advance(
    (model.pyramid ??= createPyramid(time - settings.rowLength, settings)),
    micro,
    time - settings.rowLength,
    settings,
  );
  let place = nearest(micro, point);
  if (micro.count < settings.most) {
    if (place < 0 || squaredDistanceTo(micro, place, point) > 0) [place] = [extend(micro), extend(times)];
  } else if (!isWithinBoundary(micro, place, point, settings.boundary)) {
    place = vacate(model, model.pyramid, settings.maxAge);
  }
  absorb(micro, place, point, 0, 1, 0);
  absorb(times, place, now, 0, 1, 0);
  model.gaps[place] = 0;
  if (isDue(++model.rows - model.fittedAt, Math.min(model.rows, settings.horizon), REFIT_EVERY))
    refit(model, time, QUICK, settings);
}

function refit(model: Model, time: number, effort: Effort, settings: Settings): void {
  const { pyramid, micro, centres, now } = model;
  const start = time - settings.horizon;
  fitMeans(
    pyramid && start <= now[0] ? since(pyramid, micro, start, settings) : createGroups(micro.dimensions),
    centres,
    effort,
    model.random,
  );
  model.fittedAt = model.rows;
}

/** The clusters of each horizon that the snapshots can answer, shortest first. */
function horizons({ pyramid, micro, centres, now }: Model, settings: Settings, unit: number): Record<string, Value>[] {
  if (!pyramid) return [];
  return [pyramid.origin, ...snapshotTimes(pyramid, settings)].reverse().flatMap((time) => {
    const fitted = copyGroups(centres);
    fitMeans(since(pyramid, micro, time, settings), fitted, THOROUGH, createRandom(settings.seed));
    return listGroups(fitted).map((cluster) => ({ horizon: (now[0] - time) / unit, ...cluster }));
  });
}

function tickOf(window: Window): number {
  const { size, slide } = window;
  if (size === Infinity) return slide ?? inWindowUnit(REFIT_EVERY, window);
  // Where it can, a slide's horizon starts on a tick.
  const tick = Math.max(1, Math.floor(size / TICKS_IN_A_HORIZON));
  return slide !== null && size % slide === 0 && slide >= tick ? slide : tick;
}

export const clustream: Clusterer<Model, Options> = {
  name: 'clustream',
  options: {
    ...CENTROID_OPTIONS,
    micro_clusters: { type: 'integer', default: null, min: 2, max: 10_000 },
    boundary: { type: 'number', default: 2, above: 0 },
    max_age: { type: 'number', default: null, above: 0 },
    alpha: { type: 'integer', default: 2, min: 2, max: 10 },
    l: { type: 'integer', default: 3, min: 1, max: 10 },
  },
  prepare({ k, seed, micro_clusters, boundary, max_age, alpha, l }, dimensions, window) {
    const most = micro_clusters ?? Math.max(100, 10 * k);
    if (most < k)
      throw new BadCall(`the option "micro_clusters" of clustream is ${most}, but must be at least k, which is ${k}`);
    if (alpha ** l > 1024)
      throw new BadCall(
        `clustream would keep ${alpha ** l + 1} snapshots of each order, and the limit is 1025; lower alpha or l`,
      );
    const maxAge = max_age === null ? window.size : inWindowUnit(max_age, window);
    const settings = {
      seed,
      most,
      boundary,
      maxAge,
      alpha,
      l,
      tick: tickOf(window),
      horizon: window.size,
      rowLength: window.unit === 'rows' ? 1 : 0,
    };
    return {
      ...BY_CENTRES,
      ownsWindow: true,
      create: () => ({
        centres: createGroups(dimensions, k),
        micro: createGroups(dimensions),
        times: createGroups(1),
        gaps: new Float64Array(most),
        random: createRandom(seed),
        pyramid: null,
        now: Float64Array.of(-Infinity),
        rows: 0,
        fittedAt: 0,
      }),
      learn: (model, point, time) => learn(model, point, time, settings),
      endSlide: (model, time) => refit(model, time, THOROUGH, settings),
      describe: (model) => horizons(model, settings, inWindowUnit(1, window)),
    };
  },
};
