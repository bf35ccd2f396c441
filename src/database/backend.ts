// Asks the server, over a new connection, what has become of the process behind a connection that has gone quiet.
import pg from 'pg';

/** The server process that first answered a connection. Times are seconds, as text, so that no setting alters them. */
export interface Backend {
  readonly pid: number;
  /** With `serverStart`, it tells this process from a later one, or one on another server, that has the same pid. */
  readonly seenAt: string;
  readonly serverStart: string;
  readonly applicationName: string;
  /** A pooler may run each statement in another process, and lend this one to other clients. */
  readonly isPooled: boolean;
}

/**
 * `working`: it is running a statement, or has only just answered. `waiting`: it is waiting for its client.
 * `unknown`: the server is there but would not say, as when it is full. `unreachable`: no new connection can be made.
 */
export type BackendState = 'working' | 'waiting' | 'gone' | 'unknown' | 'unreachable';

const TIME_LIMIT_MS = 5000;
const IDENTIFY = `
  SELECT pg_catalog.pg_backend_pid() AS pid,
         extract(epoch FROM pg_catalog.clock_timestamp())::pg_catalog.text AS "seenAt",
         extract(epoch FROM pg_catalog.pg_postmaster_start_time())::pg_catalog.text AS "serverStart",
         pg_catalog.current_setting('application_name') AS "applicationName"`;
/** Only the role that logged in may see and end its own processes. */
const AS_LOGIN_ROLE = 'SET LOCAL ROLE NONE; SET LOCAL search_path = pg_catalog, pg_temp';
const WAITS_FOR_CLIENT = `(wait_event IN ('ClientRead', 'ClientWrite')) IS TRUE`;

export async function identify(client: pg.Client): Promise<Backend> {
  const [backend] = (await client.query<Omit<Backend, 'isPooled'>>(IDENTIFY)).rows;
  // A pooler makes up the pid that it announces at the start of a connection.
  return { ...backend, isPooled: backend.pid !== (client as { processID?: number }).processID };
}

function isProcess({ pid, seenAt, serverStart }: Backend): string {
  return `pid = ${pid} AND extract(epoch FROM backend_start) <= ${pg.escapeLiteral(seenAt)}
    AND extract(epoch FROM pg_postmaster_start_time()) = ${pg.escapeLiteral(serverStart)}`;
}

function stateQuery(backend: Backend | undefined): string {
  // A connection that was never answered has been overtaken by the one that asks this.
  if (!backend) return `SELECT 'gone' AS state`;
  if (backend.isPooled)
    return `
      SELECT CASE WHEN count(*) > 0 THEN 'working' ELSE 'waiting' END AS state FROM pg_stat_activity
      WHERE (${isProcess(backend)} OR application_name = ${pg.escapeLiteral(backend.applicationName)})
        AND usename = session_user AND datname = current_database()
        AND pid <> pg_backend_pid() AND NOT ${WAITS_FOR_CLIENT}`;
  return `
    SELECT coalesce((
      SELECT CASE WHEN ${WAITS_FOR_CLIENT} AND (state_change > now() - interval '2 seconds') IS NOT TRUE
                  THEN 'waiting' ELSE 'working' END
      FROM pg_stat_activity WHERE ${isProcess(backend)}), 'gone') AS state`;
}

/** Runs a query that gives a state on a connection of its own. It never rejects, and never outlasts its limit. */
async function ask(config: pg.ClientConfig, query: string): Promise<BackendState> {
  const client = new pg.Client({ ...config, application_name: 'argus probe', connectionTimeoutMillis: 0 });
  client.on('error', () => undefined);
  const overdue = setTimeout(() => client.connection.stream.destroy(), TIME_LIMIT_MS);
  let isConnected = false;
  try {
    await client.connect();
    isConnected = true;
    const results = [await client.query<{ state: BackendState }>(`${AS_LOGIN_ROLE}; ${query}`)].flat();
    return results.at(-1)?.rows.at(0)?.state ?? 'unknown';
  } catch (error) {
    return isConnected || error instanceof pg.DatabaseError ? 'unknown' : 'unreachable';
  } finally {
    void client.end().then(() => clearTimeout(overdue));
  }
}

export function stateOf(config: pg.ClientConfig, backend: Backend | undefined): Promise<BackendState> {
  return ask(config, stateQuery(backend));
}

/** The server may never learn that a client has given up, and would keep its process with all its locks. */
export async function terminate(config: pg.ClientConfig, backend: Backend): Promise<void> {
  if (backend.isPooled) return;
  await ask(
    config,
    `SELECT 'gone' AS state, pg_terminate_backend(pid) FROM pg_stat_activity WHERE ${isProcess(backend)}`,
  );
}
