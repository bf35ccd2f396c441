import { readFileSync } from 'node:fs';
import type { Bench, Template } from '../harness/bench.js';
import type { Lab, Profile, Timing } from '../harness/lab.js';
import { peakMegabytes } from '../harness/process.js';
import { elapsed } from '../harness/timing.js';

export const HISTORY = 300_000;
export const LONG_HISTORY = 3_000_000;
export const BATCH = 20_000;
export const MANY = 10_000;
export const Q4 = 'q4_through_intermediate_bank';

export const INSERT_STAGED = 'INSERT INTO transfers SELECT * FROM staged';

/** What someone who polls these profiles would create. Argus gets only the primary key. */
export const POLLING_INDEXES = ['orig_account', 'benef_account', 'amount', 'sbank_aba, rbank_aba', 'rbank_aba', 'memo']
  .map((columns) => `CREATE INDEX ON transfers (${columns});`)
  .join('');

/** `transfers` with this many rows, before scaling. */
export function history(bench: Bench, rows: number): Promise<Template> {
  return bench.template(`history ${rows}`, undefined, async (lab) => {
    for (const file of ['schema.sql', 'seven.sql', 'many.sql'])
      await lab.sql(readFileSync(new URL(file, import.meta.url), 'utf8'));
    await lab.sql('CREATE UNLOGGED TABLE staged (LIKE transfers) WITH (autovacuum_enabled = false)');
    if (rows > 0)
      await lab.sql('INSERT INTO transfers SELECT * FROM make_transfers(1, $1, $2)', [bench.scaled(rows), bench.seed]);
  });
}

export async function labWithHistory(bench: Bench, rows = HISTORY): Promise<Lab> {
  return bench.lab(await history(bench, rows));
}

export function seven(lab: Lab): Promise<Profile[]> {
  return lab.sql('SELECT name, query FROM seven_profiles ORDER BY name');
}

export function q4(lab: Lab): Promise<Profile[]> {
  return lab.sql('SELECT name, query FROM seven_profiles WHERE name = $1', [Q4]);
}

/** The first `count` profiles of the seed's endless list. Every run of 20 has the whole mix. */
export function generated(bench: Bench, lab: Lab, count: number): Promise<Profile[]> {
  return lab.sql('SELECT name, query FROM make_profiles($1, $2)', [count, bench.seed]);
}

/** The usual history with 10,000 active profiles, and what it took to register them. */
export async function manyProfiles(bench: Bench): Promise<Template<{ milliseconds: number; megabytes: number }>> {
  return bench.template('many profiles', await history(bench, HISTORY), async (lab) => {
    const profiles = await generated(bench, await lab.start(), bench.scaled(MANY));
    const milliseconds = await elapsed(() => lab.watch(profiles));
    await lab.check();
    return { milliseconds, megabytes: peakMegabytes(lab.engine?.pid ?? NaN) };
  });
}

export async function labWithMany(bench: Bench): Promise<Lab> {
  return (await bench.lab(await manyProfiles(bench))).start();
}

/** Puts the next rows in `staged`, so that generating them is no part of a timing. */
export async function stage(bench: Bench, lab: Lab, rows = bench.scaled(BATCH)): Promise<void> {
  const last = Number(await lab.value('SELECT max(id) FROM transfers'));
  await lab.sql(
    `TRUNCATE staged; INSERT INTO staged SELECT * FROM make_transfers(${last + 1}, ${last + rows}, ${bench.seed})`,
  );
}

/** A contender that inserts the next batch at each turn. `change` is an assignment that alters the batch first. */
export function batches(bench: Bench, lab: Lab, change?: string): () => Promise<Timing> {
  return async () => {
    await stage(bench, lab);
    if (change !== undefined) await lab.sql(`UPDATE staged SET ${change}`);
    return lab.measure(INSERT_STAGED);
  };
}

/** A contender that inserts the next batch, and whose wait is the time that `refresh` takes, times `factor`. */
export function batchesThen(
  bench: Bench,
  lab: Lab,
  refresh: () => Promise<unknown>,
  factor = 1,
): () => Promise<Timing> {
  return async () => {
    const { write } = await batches(bench, lab)();
    const wait = (await elapsed(refresh)) * factor;
    return { write, wait, total: write + wait };
  };
}
