import pg from 'pg';
import type { Database } from '../support/database.js';

/** Runs statements as the superuser on a connection that lasts no longer than they do. */
export async function asSuperuser(db: Database, statements: string) {
  const client = new pg.Client(db.adminUrl);
  await client.connect();
  try {
    return (await client.query(statements)).rows;
  } finally {
    await client.end();
  }
}

/** Ends each connection to the test's database with the given probability, and returns how many it ended. */
export async function cutConnections(db: Database, probability = 1) {
  const cut = await asSuperuser(
    db,
    `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
     WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'
       AND random() < ${probability}`,
  );
  return cut.length;
}
