import { milliseconds, ratio, type Scenario } from '../harness/figures.js';
import type { Profile } from '../harness/lab.js';
import { elapsed, interleave } from '../harness/timing.js';
import { BATCH, batches, checkIncremental, labWithTicks } from './workload.js';

const MANY = 1000;

/** Half start at one symbol, and half in a band of prices. */
function variation(i: number): Profile {
  const start = i % 2 === 0 ? `symbol = ${(i / 2) % 500}` : `price BETWEEN ${99_500 + i} AND ${99_501 + i}`;
  return {
    name: `v${i}`,
    query: `SELECT * FROM ticks MATCH_RECOGNIZE (
      PARTITION BY symbol ORDER BY seq MEASURES top.seq AS first_seq, LAST(down.price) AS bottom
      PATTERN (top down{${4 + (i % 3)},} up{5,} turn)
      DEFINE top AS ${start}, down AS price < PREV(price), up AS price > PREV(price), turn AS price < PREV(price))`,
  };
}

export const manyPatterns: Scenario = {
  title: '1,000 row patterns on one table, one batch of 100,000 ticks',
  method:
    'Variations of deep_v: half start at one symbol, and half in a narrow band of prices. ' +
    'So each row may start about two of them.',
  async run(bench) {
    const [bare, ten, many] = [await labWithTicks(bench), await labWithTicks(bench), await labWithTicks(bench)];
    await ten.watch(Array.from({ length: 10 }, (_, i) => variation(i)));
    await many.start();
    const registering = await elapsed(() =>
      many.watch(Array.from({ length: bench.scaled(MANY) }, (_, i) => variation(i))),
    );
    const rows = bench.scaled(BATCH);
    const times = await interleave({ bare: batches(bare, rows), ten: batches(ten, rows), many: batches(many, rows) });
    await checkIncremental(many);
    return [
      milliseconds('bare insert', times.bare.total),
      milliseconds('10 patterns: insert plus wait', times.ten.total),
      milliseconds('1,000 patterns: insert plus wait', times.many.total),
      ratio('1,000 against 10', times.many.total, times.ten.total),
      ratio('1,000 against the bare insert', times.many.total, times.bare.total),
      milliseconds('registering the 1,000, until they are active', registering),
    ];
  },
};
