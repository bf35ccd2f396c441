import type { OptionValue, Result, Row } from '../../mining/core/aggregate.js';
import { findAggregate, makeCall } from '../../mining/core/call.js';
import { createRandom, uniform } from '../../mining/core/random.js';
import { SYNOPSES } from '../../mining/synopses/index.js';
import { type Figure, figure, ratio, type Scenario } from '../harness/figures.js';
import { runPython } from '../harness/python.js';
import { median } from '../harness/timing.js';

const RUNS = 5;
const COMMONEST = 'user1';

/** Rows are made a batch at a time, as the engine reads them: new strings, whose hashes V8 has not yet cached. */
const BATCH = 5000;

function run(
  name: string,
  options: Record<string, OptionValue>,
  count: number,
  rowAt: (i: number) => Row,
): { rate: number; result: Result } {
  const aggregate = findAggregate(SYNOPSES, name);
  const runner = aggregate.prepare(
    makeCall(
      SYNOPSES,
      aggregate,
      aggregate.parameters.map((each) => ({ name: each.name, numeric: each.kind === 'number' })),
      options,
    ),
  );
  const state = runner.initialize();
  let microseconds = 0;
  for (let done = 0; done < count; done += BATCH) {
    const rows = Array.from({ length: Math.min(BATCH, count - done) }, (_, i) => rowAt(done + i));
    const start = process.cpuUsage();
    for (let i = 0; i < rows.length; i++) runner.iterate(state, rows[i], done + i + 1);
    const { user, system } = process.cpuUsage(start);
    microseconds += user + system;
  }
  return { rate: (count / microseconds) * 1e6, result: runner.terminate(state, count) };
}

export const sketches: Scenario = {
  title: 'Synopses beside Apache DataSketches, in memory',
  method:
    "A million values, given one at a time: texts whose frequencies follow Zipf's law, or fractions. " +
    'Argus has its default options, and DataSketches a sketch of like size or error. ' +
    'Speed is rows per CPU second, the median of five runs. Errors are of the distinct count, ' +
    "the commonest item's count, and the median's rank. " +
    'DATASKETCHES_PYTHON names a Python that has DataSketches.',
  async run(bench) {
    const random = createRandom(bench.seed);
    const numbers = Array.from({ length: bench.scaled(1_000_000) }, () => uniform(random));
    const ids = numbers.map((number) => Math.floor(1e6 ** number));
    const items = ids.map((id) => `user${id}`);
    const rivals = await runPython<Record<string, { rates: number[]; answer: number }>>(
      'datasketches',
      new URL('datasketches.py', import.meta.url),
      { items, numbers, item: COMMONEST, runs: RUNS },
    );

    const [item, number] = [(i: number): Row => [`user${ids[i]}`], (i: number): Row => [numbers[i]]];
    const missOf =
      (truth: number) =>
      (answer: number): number =>
        Math.abs(answer / truth - 1);
    const countMiss = missOf(ids.filter((id) => id === 1).length);
    const contests = [
      { name: 'approx_count_distinct', rival: 'hll', rowAt: item, miss: missOf(new Set(ids).size) },
      { name: 'misra_gries', rival: 'frequent_strings', rowAt: item, miss: countMiss },
      { name: 'count_min', rival: 'count_min', rowAt: item, miss: countMiss },
      {
        name: 'approx_quantile',
        rival: 'kll',
        rowAt: number,
        options: { fraction: 0.5 },
        miss: (answer: number) => Math.abs(numbers.filter((each) => each <= answer).length / numbers.length - 0.5),
      },
      { name: 'reservoir_sample', rival: 'var_opt', rowAt: item },
    ];
    return contests.flatMap(({ name, rival, rowAt, options, miss }): Figure[] => {
      const runs = Array.from({ length: RUNS }, () => run(name, options ?? {}, numbers.length, rowAt));
      const [rate, { result }] = [median(runs.map((each) => each.rate)), runs[0]];
      const speeds = [
        figure(`${name}: speed`, rate, 'rows/CPU s'),
        ratio(`${name}: speed against ${rival}`, rate, median(rivals[rival].rates), { atLeast: 2 }),
      ];
      if (!miss) return speeds;
      const answer = typeof result === 'number' ? result : (result as number[][])[0][1];
      return [
        ...speeds,
        figure(`${name}: error`, 100 * miss(answer), '%'),
        figure(`${name}: error of ${rival}`, 100 * miss(rivals[rival].answer), '%'),
      ];
    });
  },
};
