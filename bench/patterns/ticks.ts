import { sum } from '../../common/collections.js';
import { figure, milliseconds, ratio, type Scenario } from '../harness/figures.js';
import { interleave } from '../harness/timing.js';
import { BATCH, batches, checkIncremental, checkMatches, labWithTicks, named, TICKS } from './workload.js';

export const ticks: Scenario = {
  title: 'One row pattern, 2,000,000 ticks in batches of 100,000',
  method:
    'The totals of all 20 batches, which the three databases take in turn. ' +
    'The matches are checked against the known 1,978. Then single changes, with all the rows in place.',
  async run(bench) {
    const [bare, deep, never] = [await labWithTicks(bench), await labWithTicks(bench), await labWithTicks(bench)];
    await deep.watch(await named(deep, 'deep_v'));
    await never.watch(await named(never, 'never_completes'));
    const turns = [bare, deep, never].map((lab) => ({
      next: batches(lab, bench.scaled(BATCH)),
      totals: [] as number[],
    }));
    for (let round = 0; round < TICKS / BATCH; round++) {
      for (let i = 0; i < turns.length; i++)
        turns[(round + i) % turns.length].totals.push((await turns[(round + i) % turns.length].next()).total);
    }
    const [bareTotal, deepTotal, neverTotal] = turns.map(({ totals }) => sum(totals));
    checkMatches(bench, await deep.value('SELECT count(*)::integer FROM argus.alerts WHERE resolved_at IS NULL'));

    let [last, old] = [bench.scaled(TICKS), bench.scaled(TICKS) >> 1];
    const { one, late } = await interleave({
      one: () => deep.time(`INSERT INTO ticks VALUES (${++last}, 1, now(), 100000)`),
      late: () => deep.time(`UPDATE ticks SET price = price + 7 WHERE seq = ${old++}`),
    });
    for (const lab of [deep, never]) await checkIncremental(lab);
    return [
      milliseconds('bare insert', bareTotal),
      milliseconds('deep_v: insert plus durable matching', deepTotal),
      ratio('deep_v, against the bare insert', deepTotal, bareTotal, { atMost: 3 }),
      ratio('never_completes, against the bare insert', neverTotal, bareTotal, { atMost: 3 }),
      figure('deep_v: rows inserted and matched', (1000 * bench.scaled(TICKS)) / deepTotal, 'a second'),
      milliseconds('one new row, until sync returns', one.total),
      milliseconds('an update in the middle of a partition, until sync returns', late.total),
    ];
  },
};
