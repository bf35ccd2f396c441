import { stopSignal, unlessStopped } from './signals.js';

export interface DatabaseOptions {
  databaseUrl?: string;
  embedded?: boolean;
  json?: boolean;
}

const EMBEDDED_FOLDER = '.argus';
const PG_VARIABLES = ['PGHOST', 'PGPORT', 'PGDATABASE', 'PGUSER'];

/** `pg` fills whatever a URL leaves out from the PG* variables. */
const EMPTY_URL = 'postgres:///';

/**
 * Never falls back on libpq's defaults: a service that lost its settings must not find some other database and look
 * healthy.
 */
export function chooseUrl(option: string | undefined, env: NodeJS.ProcessEnv): string {
  const url = option ?? (env.DATABASE_URL || (PG_VARIABLES.some((name) => env[name]) ? EMPTY_URL : undefined));
  if (url === undefined) {
    throw new Error(
      'No database is named. Pass --database-url, or set DATABASE_URL or the PG* variables.\n' +
        `To try Argus without one, pass --embedded, which keeps a PostgreSQL in ./${EMBEDDED_FOLDER}.`,
    );
  }
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new Error(
      `${option === undefined ? 'DATABASE_URL' : '--database-url'} is not a PostgreSQL URL. ` +
        `Write it as postgres://USER@HOST:PORT/DATABASE.`,
    );
  }
  return url;
}

/**
 * Runs `work` on the database that the user named, keeping the embedded server up meanwhile if it is that one.
 * Its URL is printed after `prepare`, because whoever reads it will use it at once.
 */
export async function withDatabase<T>(
  options: DatabaseOptions,
  work: (url: string) => Promise<T>,
  prepare?: (url: string) => Promise<void>,
): Promise<T> {
  // From here on a signal waits its turn, so it cannot strand a server that is half started.
  void stopSignal();
  if (!options.embedded) return work(chooseUrl(options.databaseUrl, process.env));

  const { leaseServer } = await import('../../embedded/shared.js');
  const lease = await leaseServer(EMBEDDED_FOLDER);
  try {
    await prepare?.(lease.url);
    (options.json ? console.error : console.log)(`Embedded PostgreSQL: ${lease.url}`);
    return await work(lease.url);
  } finally {
    await lease.release();
  }
}

/** For the commands that do one thing and exit. */
export function briefly(options: DatabaseOptions, work: (url: string) => Promise<void>): Promise<void> {
  return withDatabase(options, (url) => unlessStopped(work(url)));
}
