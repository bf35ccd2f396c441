// Locks on users' tables: the engine neither queues behind them nor makes others queue.
import { type Client, LOCK_TIMEOUT, valueOf } from './database.js';

/** It hardly waits, since other profiles would be waiting for its connection. It takes no snapshot. */
export function lockTables(tables: readonly string[]): string {
  if (tables.length === 0) return '';
  return `SET LOCAL lock_timeout = '50ms'; LOCK TABLE ${[...new Set(tables)].join(', ')} IN ACCESS SHARE MODE;
    SET LOCAL lock_timeout = '${LOCK_TIMEOUT}';`;
}

/** Those of some sources that cannot be read just now, since someone holds or awaits an exclusive lock on them. */
export function lockedSources(client: Client, sources: readonly number[]): Promise<number[]> {
  return valueOf<number[]>(
    client,
    `
    WITH locked AS MATERIALIZED (
      SELECT relation FROM pg_locks
      WHERE mode = 'AccessExclusiveLock' AND locktype = 'relation'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
    SELECT ARRAY(SELECT s.id FROM argus_private.sources s
                 WHERE s.id = ANY ($1) AND EXISTS (TABLE locked)
                   AND EXISTS (SELECT FROM argus_private.members(s.relation) m WHERE m.oid IN (TABLE locked)))`,
    [sources],
  );
}

/** A migration that waits for one of our reads has every writer queued behind it, so the read is cancelled. */
export async function giveWay(control: Client, backends: readonly number[]): Promise<void> {
  await control.query(
    `
    SELECT pg_cancel_backend(blocker) FROM pg_locks l, unnest(pg_blocking_pids(l.pid)) AS blocker
    WHERE NOT l.granted AND l.mode = 'AccessExclusiveLock' AND l.locktype = 'relation'
      AND blocker = ANY ($1) AND l.pid <> ALL ($1)
      AND l.waitstart < clock_timestamp() - interval '100 milliseconds'`,
    [backends],
  );
}
