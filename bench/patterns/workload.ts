import { readFileSync } from 'node:fs';
import type { Bench } from '../harness/bench.js';
import type { Lab, Profile, Timing } from '../harness/lab.js';

export const TICKS = 2_000_000;
export const BATCH = 100_000;
/** The matches of deep_v in make_ticks(2000000, 1). */
const KNOWN_MATCHES = 1978;

/** An empty `ticks`, and all the rows for it in `staged`. */
export async function labWithTicks(bench: Bench): Promise<Lab> {
  return bench.lab(
    await bench.template('ticks', undefined, async (lab) => {
      await lab.sql(readFileSync(new URL('ticks.sql', import.meta.url), 'utf8'));
      await lab.sql(
        `CREATE TABLE staged AS SELECT * FROM make_ticks(${bench.scaled(TICKS)}, 1); CREATE INDEX ON staged (seq)`,
      );
    }),
  );
}

export function named(lab: Lab, ...names: string[]): Promise<Profile[]> {
  return lab.sql('SELECT name, query FROM tick_profiles WHERE name = ANY ($1)', [names]);
}

/**
 * A contender that inserts the next rows at each turn.
 * They are copied first, so that finding them is no part of the timing.
 */
export function batches(lab: Lab, rows: number): () => Promise<Timing> {
  return async () => {
    const last = await lab.value<string>('SELECT coalesce(max(seq), 0) FROM ticks');
    await lab.sql(
      `DROP TABLE IF EXISTS next; CREATE UNLOGGED TABLE next AS SELECT * FROM staged WHERE seq > ${last}
       AND seq <= ${last} + ${rows} ORDER BY seq; SELECT count(*) FROM next`,
    );
    return lab.time('INSERT INTO ticks SELECT * FROM next');
  };
}

export function checkMatches(bench: Bench, found: number): void {
  if (bench.scale === 1 && found !== KNOWN_MATCHES)
    throw new Error(`deep_v has ${found} matches, and should have ${KNOWN_MATCHES}.`);
}

export async function checkIncremental(lab: Lab): Promise<void> {
  const others = await lab.sql(
    `SELECT name, state, strategy, error FROM argus.profile_status
     WHERE (state, strategy) IS DISTINCT FROM ('active', 'incremental') LIMIT 3`,
  );
  if (others.length > 0) throw new Error(`Not every pattern is active and incremental: ${JSON.stringify(others)}`);
}
