import { HISTORY, INSERT_STAGED, batches, labWithHistory, q4, stage } from '../fedwire/workload.js';
import type { Bench } from '../harness/bench.js';
import { type Figure, type Scenario, milliseconds, ratio } from '../harness/figures.js';
import type { Lab, Profile } from '../harness/lab.js';
import { interleave } from '../harness/timing.js';

/** No generated row is from this country, until all of them are. */
const NEW_COUNTRY = `country = 'ZZ'`;

const FROM_NEW_COUNTRY: Profile = {
  name: 'from_new_country',
  query: `SELECT a.id AS id_in, b.id AS id_out FROM transfers a JOIN transfers b ON a.benef_account = b.orig_account
          WHERE a.${NEW_COUNTRY} AND b.amount > 2000000 AND b.tran_date BETWEEN a.tran_date AND a.tran_date + 3`,
};

async function grow(bench: Bench, lab: Lab, change?: string): Promise<Lab> {
  await stage(bench, lab, bench.scaled(HISTORY));
  if (change !== undefined) await lab.sql(`UPDATE staged SET ${change}`);
  await lab.measure(INSERT_STAGED);
  await lab.sql('ANALYZE transfers');
  return lab;
}

async function compare(
  bench: Bench,
  what: string,
  rows: number,
  profiles: Profile[],
  change?: string,
): Promise<Figure[]> {
  const before = await grow(bench, await (await labWithHistory(bench, rows)).watch(profiles), change);
  const after = await (await grow(bench, await labWithHistory(bench, rows), change)).watch(profiles);
  const { drifted, fresh } = await interleave({
    drifted: batches(bench, before, change),
    fresh: batches(bench, after, change),
  });
  // A join's result only grows under inserts, so any other event means that re-planning lost or repeated an alert.
  if (await before.value(`SELECT EXISTS (SELECT FROM argus.alert_events WHERE kind <> 'raised')`))
    throw new Error(`An alert was disturbed: ${what}.`);
  await bench.clear();
  return [
    milliseconds(`${what}: wait`, drifted.wait),
    ratio(`${what}: against a fresh plan`, drifted.wait, fresh.wait),
  ];
}

export const drift: Scenario = {
  title: 'Plans made for data that has since changed',
  method: 'A profile registered before 300,000 rows arrive, against the same profile registered after.',
  async run(bench) {
    return [
      ...(await compare(bench, 'q4 on a table that was empty', 0, await q4(await labWithHistory(bench, 0)))),
      ...(await compare(bench, 'a filter that stopped being selective', HISTORY, [FROM_NEW_COUNTRY], NEW_COUNTRY)),
    ];
  },
};
