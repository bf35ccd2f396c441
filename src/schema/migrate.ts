import { Kysely, Migrator, PostgresDialect, type PostgresPool } from 'kysely';
import type pg from 'pg';
import { migrations } from '../../migrations/index.js';

/** Whether every migration has run. Throws if a later version of Argus has been here. */
export async function isMigrated(client: pg.Client): Promise<boolean> {
  const { rows } = await client.query<{ name: string }>('SELECT name FROM argus_private.migrations');
  const unknown = rows.find(({ name }) => !Object.hasOwn(migrations, name));
  if (unknown)
    throw new Error(
      `This database has a newer Argus schema (migration ${unknown.name}) than this program knows. Upgrade pg-argus.`,
    );
  return rows.length === Object.keys(migrations).length;
}

/** Runs the pending migrations inside the client's open transaction. */
export async function migrate(client: pg.Client): Promise<void> {
  const connection = { query: client.query.bind(client), release: () => undefined };
  const pool: PostgresPool = { connect: () => Promise.resolve(connection), end: () => Promise.resolve() };
  const { error } = await new Migrator({
    db: new Kysely<unknown>({ dialect: new PostgresDialect({ pool }) }),
    provider: { getMigrations: () => Promise.resolve(migrations) },
    migrationTableSchema: 'argus_private',
    migrationTableName: 'migrations',
    migrationLockTableName: 'migration_lock',
    disableTransactions: true,
  }).migrateToLatest();
  if (error) throw error instanceof Error ? error : new Error('A migration failed.', { cause: error });
}
