// Locks on users' tables: the engine neither queues behind them nor makes others queue.
import { sql } from 'kysely';
import { type Client, LOCK_TIMEOUT } from './database.js';
import { allOf, anyOf, queries } from './queries.js';

const EXCLUSIVE = 'AccessExclusiveLock';

/** It hardly waits, since other profiles would be waiting for its connection. It takes no snapshot. */
export function lockTables(tables: readonly string[]): string {
  if (tables.length === 0) return '';
  return `SET LOCAL lock_timeout = '50ms'; LOCK TABLE ${[...new Set(tables)].join(', ')} IN ACCESS SHARE MODE;
    SET LOCAL lock_timeout = '${LOCK_TIMEOUT}';`;
}

/** Those of some sources that cannot be read just now, since someone holds or awaits an exclusive lock on them. */
export async function lockedSources(client: Client, sources: readonly number[]): Promise<number[]> {
  const found = await queries(client)
    .with(
      (cte) => cte('locked').materialized(),
      (db) =>
        db
          .selectFrom('pg_locks')
          .innerJoin('pg_database', 'pg_database.oid', 'database')
          .select('relation')
          .where((eb) => eb.and({ mode: EXCLUSIVE, locktype: 'relation', datname: sql<string>`current_database()` })),
    )
    .selectFrom('argus_private.sources as s')
    .select('s.id')
    .where('s.id', '=', anyOf(sources))
    .where(sql<boolean>`EXISTS (TABLE locked)`)
    .where(sql<boolean>`EXISTS (SELECT FROM argus_private.members(s.relation) m WHERE m.oid IN (TABLE locked))`)
    .execute();
  return found.map(({ id }) => id);
}

/** A migration that waits for one of our reads has every writer queued behind it, so the read is cancelled. */
export async function giveWay(control: Client, backends: readonly number[]): Promise<void> {
  await queries(control)
    .selectFrom(['pg_locks', sql<{ blocker: number }>`unnest(pg_blocking_pids(pid))`.as<'b'>(sql`b (blocker)`)])
    .select((eb) => eb.fn('pg_cancel_backend', ['blocker']).as('isCancelled'))
    .where((eb) => eb.and({ granted: false, mode: EXCLUSIVE, locktype: 'relation' }))
    .where('blocker', '=', anyOf(backends))
    .where('pid', '<>', allOf(backends))
    .where('waitstart', '<', sql<Date>`clock_timestamp() - interval '100 milliseconds'`)
    .execute();
}
