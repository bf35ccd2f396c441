// One engine leads a database at a time, by holding an advisory lock. PostgreSQL frees it when the leader dies,
// and ends the session of a leader that has gone silent. Every worker connection holds a second, shared lock,
// by which the next leader finds and ends it.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, valueOf, withClient } from './database.js';

const ARGUS = 1095911251;
const LEADER = 1;
const WORKER = 2;
const SILENCE_LIMIT = '8s';

function holders(lock: number): string {
  return `SELECT l.pid FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_database d ON d.oid = l.database
    WHERE l.locktype = 'advisory' AND l.granted AND (l.classid, l.objid, l.objsubid) = (${ARGUS}, ${lock}, 2)
      AND d.datname = pg_catalog.current_database()`;
}

/** SQL for whether an engine leads this database. Any role may ask. */
export const HAS_LEADER = `EXISTS (${holders(LEADER)})`;

/** Ends every worker, or those among some backends. An engine that may have lost the lead must name its own. */
export async function endWorkers(client: Client, among?: readonly number[]): Promise<void> {
  const ours = `
    SELECT count(pg_terminate_backend(pid))::integer FROM pg_stat_activity
    WHERE pid IN (${holders(WORKER)}) AND pg_has_role(usesysid, 'USAGE') AND ($1::integer[] IS NULL OR pid = ANY ($1))`;
  while ((await valueOf<number>(client, ours, [among])) > 0) await sleep(10);
}

/** Returns the leader's backend, if this connection is now the leader. */
export async function tryToLead(control: Client): Promise<number | undefined> {
  await control.query(
    `SET idle_session_timeout = '${SILENCE_LIMIT}'; SET idle_in_transaction_session_timeout = '${SILENCE_LIMIT}'`,
  );
  if (!(await valueOf<boolean>(control, `SELECT pg_try_advisory_lock(${ARGUS}, ${LEADER})`))) return undefined;
  await endWorkers(control);
  return valueOf<number>(control, 'SELECT pg_backend_pid()');
}

export async function enlist(worker: Client, leader: number): Promise<void> {
  await worker.query(`SELECT pg_advisory_lock_shared(${ARGUS}, ${WORKER})`);
  if (!(await valueOf<boolean>(worker, `SELECT $1 IN (${holders(LEADER)})`, [leader])))
    throw new Error('this engine no longer leads');
}

/**
 * A pooler in transaction mode hands two idle clients the same backend, or one client several.
 * Nothing is SET here, since it would stay with the pool.
 */
export async function requireSessions(databaseUrl: string): Promise<void> {
  await withClient(databaseUrl, 'pooler check', (first) =>
    withClient(databaseUrl, 'pooler check', async (second) => {
      const pids: number[] = [];
      for (const client of [first, second, second, first])
        pids.push(await valueOf<number>(client, 'SELECT pg_backend_pid()'));
      if (pids[0] === pids[1] || pids[0] !== pids[3] || pids[1] !== pids[2]) {
        throw new Error(
          'This connection goes through a pooler in transaction mode, such as PgBouncer, but the engine needs ' +
            'sessions of its own. Connect it straight to PostgreSQL, or through a pool in session mode.',
        );
      }
    }),
  );
}
