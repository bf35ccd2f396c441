// The incremental algorithms against working each window out afresh.
import type { Row, Window } from '../../mining/core/aggregate.js';
import { createRandom, pick, uniform } from '../../mining/core/random.js';
import { type Options, rowsWindow } from '../../test/mining/clusters/drive.js';
import { rings } from '../../test/mining/clusters/shapes.js';
import { type Figure, figure, ratio, type Scenario } from '../harness/figures.js';
import { pace } from './pace.js';

/**
 * In the manner of IBM Quest: a basket is made of a few recurring patterns, some more popular than others, each with
 * items dropped.
 */
function baskets(count: number, seed: number): Row[] {
  const random = createRandom(seed);
  const patterns = Array.from({ length: 500 }, () =>
    Array.from({ length: 2 + pick(random, 5) }, () => String(pick(random, 1000))),
  );
  const pattern = (): string[] =>
    patterns[Math.floor(patterns.length * uniform(random) ** 2)].filter(() => uniform(random) < 0.8);
  return Array.from({ length: count }, () => [Array.from({ length: 1 + pick(random, 5) }, pattern).flat()]);
}

function race(
  what: string,
  rows: readonly Row[],
  window: Window,
  shared: Options,
  [afresh, ...others]: [string, Options?][],
): Figure[] {
  const speed = ([name, options]: [string, Options?]): number =>
    pace(name, rows, { ...shared, ...options }, window, 1).rowsPerCpuSecond;
  const base = speed(afresh);
  return [
    figure(`${what}: ${afresh[0]}`, base, 'rows/s'),
    ...others.map((other) =>
      ratio(`${what}: ${[other[0], ...Object.entries(other[1] ?? {}).flat()].join(' ')}`, speed(other), base),
    ),
  ];
}

export const itemsets: Scenario = {
  title: 'Itemset miners against mining each window afresh',
  method:
    'Generated baskets of about 10 items out of 1,000, at a support of 1%, in memory and by CPU time. ' +
    "frequent_itemsets runs FP-growth for each result, and each ratio is a miner's speed over that.",
  run(bench) {
    const rows = baskets(bench.scaled(100_000), bench.seed);
    const [slide, support] = [bench.scaled(2000), { support: 0.01 }];
    return Promise.resolve([
      ...race('window 40,000, slide 2,000', rows, rowsWindow(20 * slide, slide), support, [
        ['frequent_itemsets'],
        ['swim'],
        ['swim', { delay: 19 }],
        ['afpim'],
        ['moment'],
      ]),
      ...race(
        'window 5,000, slide 50',
        rows.slice(0, 5 * slide),
        rowsWindow(bench.scaled(5000), 50),
        { ...support, min_count: 20 },
        [['frequent_itemsets'], ['afpim'], ['moment']],
      ),
      ...race('everything, slide 10,000', rows, rowsWindow(Infinity, 5 * slide), support, [
        ['frequent_itemsets'],
        ['lossy_itemsets'],
      ]),
    ]);
  },
};

export const density: Scenario = {
  title: 'Incremental DBSCAN against DBSCAN',
  method: 'The cluster of each of 2,000 points on two rings, in a window of 1,000, in memory and by CPU time.',
  run: (bench) =>
    Promise.resolve(
      race('each row', rings(bench.scaled(2000), bench.seed).rows, rowsWindow(bench.scaled(1000)), { epsilon: 1 }, [
        ['dbscan'],
        ['incremental_dbscan'],
      ]),
    ),
};
