// Windowed k-means. A point joins the nearest mean when it arrives (MacQueen, 1967) and leaves it when it expires.
// That alone would never undo an early mistake, so the means are also fitted to the window again as it turns over.
// A window with no bound is fitted through a uniform sample.
import { createRandom, pick, type Random } from '../core/random.js';
import { BY_CENTRES, CENTROID_OPTIONS, type CentroidOptions } from './centroids.js';
import type { Clusterer } from './clusterer.js';
import { absorb, createGroups, type Groups, nearest, pooledVariance, squaredDistanceTo } from './groups.js';
import { type Effort, fitMeans, QUICK, THOROUGH } from './lloyd.js';
import { createRing, noteOf, type PointRing, pushPoint, ringGroups, setNote, setPoint, startOf } from './point-ring.js';

interface Model {
  readonly centres: Groups;
  readonly held: PointRing;
  readonly random: Random;
  /** The points in the window, held or not. */
  count: number;
  /** The count and the variance at the last fit, and the arrivals since. */
  fittedCount: number;
  fittedVariance: number;
  arrivals: number;
}

const OWNER = 0;
const WORSE = 1.5;
/** For each turn of the window. */
const MOST_FITS = 16;
const SAMPLE_FOR_EACH_CENTRE = 1000;
/**
 * If the scatter shrinks by this factor, a point has gone that was so distant that rounding has spoilt what is left.
 */
const SPOILT = 1e-9;

function refit(model: Model, effort: Effort): void {
  const { held, count } = model;
  const points = ringGroups(held, count / (held.next - held.oldest));
  const owners = fitMeans(points, model.centres, effort, model.random);
  for (let i = 0; i < owners.length; i++) setNote(held, held.oldest + i, OWNER, owners[i]);
  [model.fittedCount, model.fittedVariance, model.arrivals] = [count, pooledVariance(model.centres), 0];
}

/**
 * After as many arrivals as there were points, or sooner if the means have come to fit much worse.
 * A window of time can also have shrunk.
 */
function isStale({ centres, count, fittedCount, fittedVariance, arrivals }: Model): boolean {
  if (arrivals >= Math.min(count, fittedCount)) return true;
  return arrivals * MOST_FITS >= count && pooledVariance(centres) > WORSE * fittedVariance;
}

function learn(model: Model, point: Float64Array, mostHeld: number): number | void {
  const { centres, held } = model;
  let owner = nearest(centres, point);
  // The first distinct points each start a mean.
  if (model.count < centres.count && (owner < 0 || squaredDistanceTo(centres, owner, point) > 0))
    owner = centres.weights.indexOf(0);
  absorb(centres, owner, point, 0, 1, 0);
  if (++model.count <= mostHeld) {
    setNote(held, pushPoint(held, point), OWNER, owner);
  } else {
    const replaced = pick(model.random, model.count);
    if (replaced < mostHeld) setPoint(held, replaced, point);
  }
  model.arrivals++;
  return isStale(model) ? refit(model, QUICK) : owner + 1;
}

function forget(model: Model): void {
  const { centres, held } = model;
  const id = held.oldest++;
  const owner = noteOf(held, id, OWNER);
  const scatter = centres.scatters[owner];
  absorb(centres, owner, held.values, startOf(held, id), -1, 0);
  model.count--;
  if (centres.scatters[owner] < SPOILT * scatter && pooledVariance(centres) < SPOILT * scatter) refit(model, QUICK);
}

export const kmeans: Clusterer<Model, CentroidOptions> = {
  name: 'kmeans',
  options: CENTROID_OPTIONS,
  prepare({ k, seed }, dimensions, { size }) {
    const mostHeld = size === Infinity ? SAMPLE_FOR_EACH_CENTRE * k : Infinity;
    return {
      ...BY_CENTRES,
      create: () => ({
        centres: createGroups(dimensions, k),
        held: createRing(dimensions, 1),
        random: createRandom(seed),
        count: 0,
        fittedCount: 0,
        fittedVariance: 0,
        arrivals: 0,
      }),
      learn: (model, point) => learn(model, point, mostHeld),
      forget,
      endSlide: (model) => refit(model, THOROUGH),
    };
  },
};
