import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { liftLimits } from '../database/database.js';

/** Installing and uninstalling exclude each other through this advisory lock. */
const SCHEMA_LOCK = [1095911251, 100];
const LOCK_TIMEOUT = '100ms';
const PATIENCE_MS = 30_000;
const LOCK_ERRORS = new Set(['55P03', '40P01']);

/**
 * Runs DDL in one transaction. Whoever wants a lock that we are waiting for queues behind us,
 * so we wait only briefly, let go of everything, and try again.
 */
export async function changeSchema(client: pg.Client, work: () => Promise<void>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
      await client.query(`${liftLimits('transaction')}; SET LOCAL search_path = pg_catalog, pg_temp`);
      await client.query('SET LOCAL standard_conforming_strings = on; SET LOCAL quote_all_identifiers = off');
      await client.query('SELECT pg_advisory_xact_lock($1, $2)', SCHEMA_LOCK);
      await client.query(`SET LOCAL lock_timeout = '${LOCK_TIMEOUT}'`);
      await work();
      await client.query('COMMIT');
      return;
    } catch (error) {
      await client.query('ROLLBACK').catch(() => undefined);
      if (!(error instanceof pg.DatabaseError && LOCK_ERRORS.has(error.code ?? ''))) throw error;
      if (Date.now() > deadline) {
        throw new Error(
          'Another transaction holds a lock that Argus needs. ' +
            'Find it in pg_stat_activity, and try again when it has ended.',
          { cause: error },
        );
      }
      await sleep(200 + Math.random() * 200);
    }
  }
}

/** The role that installed Argus, if any did. Throws unless the connection has that role's rights. */
export async function findInstaller(client: pg.Client): Promise<string | undefined> {
  const { rows } = await client.query<{ role: string; allowed: boolean }>(`
    SELECT pg_catalog.pg_get_userbyid(nspowner) AS role, pg_catalog.pg_has_role(nspowner, 'USAGE') AS allowed
    FROM pg_catalog.pg_namespace WHERE nspname = 'argus_private'`);
  if (rows.length > 0 && !rows[0].allowed) {
    throw new Error(
      `Argus was installed in this database by the role "${rows[0].role}". Connect as that role, or as a member of it.`,
    );
  }
  return rows.at(0)?.role;
}
