// DenStream (Cao, Ester, Qian and Zhou, 2006). Weights halve with age. A point joins the nearest potential
// micro-cluster, or else the nearest outlier micro-cluster, if that keeps its radius within epsilon. Outliers that
// reach beta * mu are promoted, and both kinds are pruned as they fade.
// Rather than fade every weight as time passes, each new point weighs more, until the next pruning scales them all
// back.
import { BadCall } from '../core/aggregate.js';
import { isDue } from './centroids.js';
import { type Clusterer, inWindowUnit, listLabelled } from './clusterer.js';
import { type Labelled, linkMicroClusters } from './density-links.js';
import { absorb, absorbGroup, createGroups, extend, type Groups, nearest, squaredDistanceTo } from './groups.js';

interface Options {
  readonly epsilon: number;
  readonly mu: number;
  readonly beta: number;
  readonly half_life: number | null;
  readonly reach: number;
}

interface Settings extends Options {
  readonly halfLife: number;
  /** The paper's Tp: the least time in which a potential micro-cluster can fade into an outlier. */
  readonly period: number;
}

interface Model {
  readonly potential: Labelled;
  readonly outliers: Groups;
  /** When each outlier micro-cluster began. */
  readonly born: number[];
  /** Weights are as they would have been at this time. */
  scaledAt: number;
  prunedAt: number;
  now: number;
  rows: number;
  linkedAt: number;
}

const LINK_EVERY = 100;
/** Each point is compared with them all. */
const MOST_MICRO_CLUSTERS = 20_000;

/** Moves the last group, and its note, into the place. */
function remove(groups: Groups, notes: number[], place: number): void {
  const last = --groups.count;
  groups.weights[place] = 0;
  if (place < last) absorbGroup(groups, place, groups, last);
  notes[place] = notes[last];
  notes.pop();
}

/** Brings the weights up to the present. */
function rescale(model: Model, { halfLife }: Settings): void {
  const factor = 2 ** ((model.scaledAt - model.now) / halfLife);
  for (const { count, weights, scatters } of [model.potential.groups, model.outliers]) {
    for (let i = 0; i < count; i++) {
      weights[i] *= factor;
      scatters[i] *= factor;
    }
  }
  model.scaledAt = model.now;
}

function prune(model: Model, settings: Settings): void {
  const {
    potential: { groups, labels },
    outliers,
    born,
    now,
  } = model;
  const { beta, mu, halfLife, period } = settings;
  rescale(model, settings);
  for (let i = groups.count - 1; i >= 0; i--) if (groups.weights[i] < beta * mu) remove(groups, labels, i);
  const lowerLimit = (age: number): number => (2 ** (-(age + period) / halfLife) - 1) / (2 ** (-period / halfLife) - 1);
  for (let i = outliers.count - 1; i >= 0; i--)
    if (outliers.weights[i] < lowerLimit(now - born[i])) remove(outliers, born, i);
  model.prunedAt = now;
}

function passTime(model: Model, time: number, settings: Settings): void {
  model.now = time;
  if (model.now - model.prunedAt >= settings.period) prune(model, settings);
}

function link(model: Model, settings: Settings): void {
  rescale(model, settings);
  linkMicroClusters(model.potential, settings.mu, settings.reach * settings.epsilon);
  model.linkedAt = model.rows;
}

/** The nearest micro-cluster, if it took the point, and otherwise -1. */
function merge(groups: Groups, point: Float64Array, weight: number, epsilon: number): number {
  const place = nearest(groups, point);
  if (place < 0) return place;
  const total = groups.weights[place] + weight;
  if (
    groups.scatters[place] + (squaredDistanceTo(groups, place, point) * weight * groups.weights[place]) / total >
    epsilon * epsilon * total
  )
    return -1;
  absorb(groups, place, point, 0, weight, 0);
  return place;
}

function learn(model: Model, point: Float64Array, time: number, settings: Settings): void {
  const { potential, outliers, born } = model;
  const { epsilon, beta, mu, halfLife } = settings;
  passTime(model, time, settings);
  const weight = 2 ** ((model.now - model.scaledAt) / halfLife);
  if (merge(potential.groups, point, weight, epsilon) < 0) {
    const place = merge(outliers, point, weight, epsilon);
    if (place < 0) {
      if (outliers.count + potential.groups.count === MOST_MICRO_CLUSTERS)
        throw new BadCall(
          `denstream needs more than ${MOST_MICRO_CLUSTERS} micro-clusters, which is the limit; ` +
            `raise epsilon or shorten half_life`,
        );
      absorb(outliers, extend(outliers), point, 0, weight, 0);
      born.push(model.now);
    } else if (outliers.weights[place] > beta * mu * weight) {
      absorbGroup(potential.groups, extend(potential.groups), outliers, place);
      potential.labels.push(0);
      remove(outliers, born, place);
    }
  }
  // Linking compares all pairs, so with many micro-clusters it is done less often.
  if (isDue(++model.rows - model.linkedAt, model.rows, Math.max(LINK_EVERY, potential.groups.count)))
    link(model, settings);
}

/** The cluster with the nearest micro-cluster, and how far that is as a share of the reach. */
function locate(
  { potential: { groups, labels } }: Model,
  point: Float64Array,
  { reach, epsilon }: Settings,
): { label: number; score: number } {
  let label = 0;
  let least = Infinity;
  for (let i = 0; i < groups.count; i++) {
    const distance = labels[i] === 0 ? Infinity : squaredDistanceTo(groups, i, point);
    if (distance >= least) continue;
    label = labels[i];
    least = distance;
  }
  return { label, score: Math.sqrt(least) / (reach * epsilon) };
}

export const denstream: Clusterer<Model, Options> = {
  name: 'denstream',
  options: {
    epsilon: { type: 'number', min: 1e-100, max: 1e100 },
    mu: { type: 'number', default: 10, above: 1 },
    beta: { type: 'number', default: 0.2, above: 0, max: 1 },
    half_life: { type: 'number', default: null, above: 0 },
    reach: { type: 'number', default: 4, above: 0 },
  },
  prepare(options, dimensions, window) {
    const { beta, mu, half_life } = options;
    if (beta * mu <= 1)
      throw new BadCall(
        `beta times mu is ${beta * mu} for denstream, but must be above 1, or a single row would be a micro-cluster; ` +
          `raise either`,
      );
    const halfLife =
      half_life === null && window.size !== Infinity
        ? Math.max(1, window.size / 2)
        : inWindowUnit(half_life ?? 1000, window);
    const settings = { ...options, halfLife, period: halfLife * Math.log2((beta * mu) / (beta * mu - 1)) };
    return {
      ownsWindow: true,
      create: () => ({
        potential: { groups: createGroups(dimensions), labels: [], lastLabel: 0 },
        outliers: createGroups(dimensions),
        born: [],
        scaledAt: -Infinity,
        prunedAt: -Infinity,
        now: -Infinity,
        rows: 0,
        linkedAt: 0,
      }),
      learn: (model, point, time) => learn(model, point, time, settings),
      endSlide(model, time) {
        passTime(model, time, settings);
        link(model, settings);
      },
      clusterOf(model, point) {
        const { label, score } = locate(model, point, settings);
        return score <= 1 ? label : null;
      },
      scoreOf(model, point) {
        const { label, score } = locate(model, point, settings);
        return label === 0 ? null : score;
      },
      clusters: ({ potential, scaledAt, now }) =>
        listLabelled(potential.groups, potential.labels).map((cluster) => ({
          ...cluster,
          weight: cluster.weight * 2 ** ((scaledAt - now) / halfLife),
        })),
    };
  },
};
