// What a clustering algorithm is, and how one becomes an aggregate.
// All of them take the same arguments and give the same three outputs.
import {
  type Aggregate,
  type Call,
  defineAggregate,
  type Option,
  type Row,
  type Runner,
  type Table,
  type Value,
  type Window,
} from '../core/aggregate.js';
import { absorbGroup, createGroups, extend, type Groups, radiusOf } from './groups.js';

export interface Cluster extends Record<string, Value> {
  readonly cluster: number;
  readonly weight: number;
  readonly centre: number[];
  readonly radius: number;
}

/** A point is finite, and is only lent: it holds another row after the call. */
export interface Clustering<Model> {
  create(): Model;
  /** It may return the point's cluster, if it has had to find that anyway. */
  learn(model: Model, point: Float64Array, time: number): number | void;
  /** The oldest point leaves the window. */
  forget?(model: Model): void;
  readonly ownsWindow?: boolean;
  /** The clusters are about to be listed. */
  endSlide?(model: Model, time: number): void;
  /** Null for noise. This and the rest must not change the model. */
  clusterOf(model: Model, point: Float64Array): number | null;
  /** Above 1 if the point is outside every cluster, and null if there are none. */
  scoreOf(model: Model, point: Float64Array): number | null;
  clusters(model: Model): Cluster[];
  describe?(model: Model): Record<string, Value>[];
}

export interface Clusterer<Model, Options> {
  readonly name: string;
  readonly options: Record<keyof Options, Option>;
  prepare(options: Options, dimensions: number, window: Window): Clustering<Model>;
}

interface OutputOptions {
  readonly output: 'cluster' | 'score' | 'clusters' | null;
  readonly warm_up: number;
}

interface State<Model> {
  readonly model: Model;
  learnt: number;
  /** The last row's cluster or score. */
  result: number | null;
}

const CLUSTERS: Table = {
  columns: [
    { name: 'cluster', type: 'bigint' },
    { name: 'weight', type: 'double precision' },
    { name: 'centre', type: 'double precision[]' },
    { name: 'radius', type: 'double precision' },
  ],
};
const RETURNS = { cluster: 'bigint', score: 'double precision', clusters: CLUSTERS };

/** Beyond this a value counts as infinite, since sums of its square could overflow. */
const LARGEST = 1e100;

const outputOf = ({ options, window }: Call<OutputOptions>): keyof typeof RETURNS =>
  options.output ?? (window.slide === null ? 'cluster' : 'clusters');

function readPoint(row: Row, point: Float64Array): boolean {
  for (let i = 0; i < point.length; i++) {
    const value = row[i] as number | null;
    if (value === null || !(Math.abs(value) <= LARGEST)) return false;
    point[i] = value;
  }
  return true;
}

function runner<Model>(clustering: Clustering<Model>, call: Call<OutputOptions>): Runner<State<Model>> {
  const output = outputOf(call);
  const point = new Float64Array(call.arguments.length);
  const scoreOf = ({ model, learnt }: State<Model>, row: Row): number | null => {
    if (readPoint(row, point)) return learnt < call.options.warm_up ? null : clustering.scoreOf(model, point);
    return row.some((value) => Math.abs(value as number) > LARGEST) ? Infinity : null;
  };
  const clusterOf = ({ model }: State<Model>, row: Row): number | null =>
    readPoint(row, point) ? clustering.clusterOf(model, point) : null;
  return {
    ownsWindow: clustering.ownsWindow,
    initialize: () => ({ model: clustering.create(), learnt: 0, result: null }),
    iterate(state, row, time) {
      // A row is scored first, or an outlier could hide in a cluster of its own.
      state.result = output === 'score' ? scoreOf(state, row) : null;
      if (!readPoint(row, point)) return;
      const cluster = clustering.learn(state.model, point, time);
      state.learnt++;
      if (output === 'cluster') state.result = cluster ?? clustering.clusterOf(state.model, point);
    },
    expire: clustering.forget && ((state, row) => readPoint(row, point) && clustering.forget?.(state.model)),
    terminate({ model, result }, time) {
      if (output !== 'clusters') return result;
      clustering.endSlide?.(model, time);
      return clustering.clusters(model).map(({ cluster, weight, centre, radius }) => [cluster, weight, centre, radius]);
    },
    apply: { cluster: clusterOf, score: scoreOf, clusters: undefined }[output],
    describe: ({ model }) => clustering.describe?.(model) ?? clustering.clusters(model),
  };
}

export function clusterAggregate<Model, Options>(clusterer: Clusterer<Model, Options>): Aggregate {
  const common: Record<keyof OutputOptions, Option> = {
    output: { type: 'text', default: null, choices: Object.keys(RETURNS) },
    warm_up: { type: 'integer', default: 30, min: 0 },
  };
  return defineAggregate<State<Model>, Options & OutputOptions>({
    name: clusterer.name,
    parameters: [{ name: 'features', kind: 'number', variadic: true }],
    options: { ...clusterer.options, ...common },
    returns: (call) => RETURNS[outputOf(call)],
    prepare: (call) => runner(clusterer.prepare(call.options, call.arguments.length, call.window), call),
  });
}

/** The groups that have any weight, numbered by their place from 1. */
export function listGroups(groups: Groups): Cluster[] {
  const { dimensions, count, centres, weights } = groups;
  return Array.from({ length: count }, (_, i) => ({
    cluster: i + 1,
    weight: weights[i],
    centre: [...centres.subarray(i * dimensions, (i + 1) * dimensions)],
    radius: radiusOf(groups, i),
  })).filter(({ weight }) => weight > 0);
}

/** The groups with the same label make a cluster, and those labelled 0 are noise. */
export function listLabelled(groups: Groups, labels: readonly number[]): Cluster[] {
  const [sums, places] = [createGroups(groups.dimensions), new Map<number, number>()];
  labels.forEach((label, i) => {
    if (label === 0) return;
    if (!places.has(label)) places.set(label, extend(sums));
    absorbGroup(sums, places.get(label)!, groups, i);
  });
  const numbers = [...places.keys()];
  return listGroups(sums)
    .map((sum) => ({ ...sum, cluster: numbers[sum.cluster - 1] }))
    .sort((a, b) => a.cluster - b.cluster);
}

/** A length that an option gives in rows, or in seconds in a window of time, in the window's own unit. */
export function inWindowUnit(length: number, { unit }: Window): number {
  return unit === 'time' ? 1000 * length : length;
}
