import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Value } from '../../mining/core/aggregate.js';
import { absorb, createGroups, extend, pooledVariance } from '../../mining/clusters/groups.js';
import { createRandom, uniform } from '../../mining/core/random.js';
import { type Options, rowsWindow } from '../../test/mining/clusters/drive.js';
import { agreement, blobs } from '../../test/mining/clusters/shapes.js';
import { type Figure, figure, ratio, type Scenario } from '../harness/figures.js';
import { runRiver } from '../learners/river.js';
import { pace } from './pace.js';

interface Pair {
  name: string;
  options: Options;
  size: number;
  model: string;
  theirs: Options;
  /** How many of the rows River is given. */
  share: number;
}

interface Data {
  name: string;
  rows: number[][];
  epsilon: number;
  quality: string;
  /** Of the clusters given to the rows from `from` on. */
  judge(labels: Value[], from: number): number;
  /** Whether the judgement is fair to algorithms that choose their own number of clusters. */
  anyNumber: boolean;
}

const pairs = (epsilon: number): Pair[] => [
  { name: 'kmeans', options: {}, size: 1000, model: 'KMeans', theirs: { seed: 1 }, share: 1 },
  {
    name: 'stream_kmedian',
    options: {},
    size: Infinity,
    model: 'STREAMKMeans',
    theirs: { n_clusters: 5, seed: 1 },
    share: 1,
  },
  { name: 'clustream', options: {}, size: 1000, model: 'CluStream', theirs: { seed: 1 }, share: 0.05 },
  {
    name: 'denstream',
    options: { epsilon, half_life: 400 },
    size: Infinity,
    model: 'DenStream',
    theirs: { epsilon, mu: 10, beta: 0.2, n_samples_init: 200 },
    share: 0.05,
  },
];

function variance(rows: number[][], labels: Value[]): number {
  const [groups, places] = [createGroups(rows[0].length), new Map<Value, number>()];
  rows.forEach((row, i) => {
    if (!places.has(labels[i])) places.set(labels[i], extend(groups));
    absorb(groups, places.get(labels[i])!, Float64Array.from(row), 0, 1, 0);
  });
  return pooledVariance(groups);
}

function flights(count: number): Data {
  const file = join(dirname(createRequire(import.meta.url).resolve('vega-datasets')), '../data/flights-20k.json');
  const raw = (JSON.parse(readFileSync(file, 'utf8')) as { date: string; delay: number; distance: number }[])
    .slice(0, count)
    .map(({ date, delay, distance }) => [Number(date.slice(11, 13)), delay, distance]);
  const scales = raw[0].map((_, axis) => {
    const column = raw.map((row) => row[axis]);
    return {
      mean: column.reduce((a, b) => a + b) / column.length,
      deviation: Math.sqrt(
        variance(
          column.map((value) => [value]),
          [],
        ),
      ),
    };
  });
  const rows = raw.map((row) => row.map((value, axis) => (value - scales[axis].mean) / scales[axis].deviation));
  const judge = (labels: Value[], from: number): number => {
    const judged = rows.slice(from, from + labels.length);
    return 1 - variance(judged, labels) / variance(judged, []);
  };
  return { name: 'flights', rows, epsilon: 0.5, quality: 'variance explained', judge, anyNumber: false };
}

function planted(count: number, seed: number): Data {
  const random = createRandom(seed);
  const { rows, truth } = blobs(
    count,
    Array.from({ length: 5 }, () => Array.from({ length: 8 }, () => 3 * uniform(random) - 1.5)),
    0.15,
    seed,
  );
  return {
    name: 'planted',
    rows,
    epsilon: 0.45,
    quality: 'adjusted Rand index',
    judge: (labels, from) => agreement(labels, truth.slice(from, from + labels.length)),
    anyNumber: true,
  };
}

async function compare(data: Data, { name, options, size, model, theirs, share }: Pair): Promise<Figure[]> {
  const given = data.rows.slice(0, Math.ceil(share * data.rows.length));
  const ours = pace(name, data.rows, options, rowsWindow(size), 21);
  const [river] = await runRiver([{ model: `cluster.${model}`, options: theirs, task: 'cluster', rows: given }]);
  const label = `${name}, ${data.name}`;
  const speed = [
    figure(label, ours.rowsPerCpuSecond, 'rows/s'),
    ratio(`${label}: against River`, ours.rowsPerCpuSecond, river.rowsPerCpuSecond, { atLeast: 20 }),
  ];
  if ('epsilon' in options && !data.anyNumber) return speed;
  const judge = (labels: Value[]): number => data.judge(labels.slice(labels.length >> 1), labels.length >> 1);
  const theirQuality = judge(river.outputs);
  return [
    ...speed,
    figure(`${label}: ${data.quality}`, judge(ours.results.slice(0, given.length)), '', { atLeast: theirQuality }),
    figure(`${label}: River's`, theirQuality, ''),
  ];
}

export const againstRiver: Scenario = {
  title: 'Clustering in memory, beside River',
  method:
    'Each model learns a row and then gives its cluster. Speeds are rows per CPU second. ' +
    'There are 20,000 rows around five planted centres in 8 dimensions, and 20,000 real flights (hour, ' +
    'delay and distance, standardised). ' +
    "River's CluStream and DenStream get the first 1,000. " +
    'Quality is judged on the later half of the rows that both were given.',
  async run(bench) {
    const figures: Figure[] = [];
    for (const data of [planted(bench.scaled(20_000), bench.seed), flights(bench.scaled(20_000))]) {
      for (const pair of pairs(data.epsilon)) figures.push(...(await compare(data, pair)));
    }
    return figures;
  },
};
