import type pg from 'pg';
import { withClient } from '../database/database.js';
import { findDependents } from './dependents.js';
import { changeSchema, findInstaller } from './session.js';

/** Removes Argus with its profiles, streams, alerts and triggers. Refuses if an object of the user's depends on it. */
export async function uninstall(databaseUrl: string): Promise<void> {
  await withClient(databaseUrl, 'schema', async (client) => {
    let triggerFunctions: string[] = [];
    await changeSchema(client, async () => {
      if (!(await findInstaller(client))) return;
      await refuseDependents(client, await listSchemas(client));
      triggerFunctions = await listCaptureFunctions(client);
    });

    // Only a table's owner may drop a trigger, but whoever owns its function may drop that.
    // One table at a time, so that a busy one never holds up the writers of the others.
    for (const name of triggerFunctions) {
      await changeSchema(client, async () => void (await client.query(`DROP FUNCTION IF EXISTS ${name} CASCADE`)));
    }

    await changeSchema(client, async () => {
      if (!(await findInstaller(client))) return;
      const schemas = await listSchemas(client);
      await refuseDependents(client, schemas);
      await client.query(`DROP SCHEMA ${schemas.join(', ')} CASCADE`);
    });
  });
}

async function listSchemas(client: pg.Client): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(`
    SELECT oid::regnamespace::text AS name FROM pg_namespace
    WHERE nspname IN ('argus', 'argus_private', 'argus_streams') OR nspname IN (
      SELECT 'argus_owner_' || id FROM argus_private.gateways)`);
  return rows.map(({ name }) => name);
}

async function listCaptureFunctions(client: pg.Client): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    'SELECT f::text AS name FROM argus_private.sources, argus_private.capture_functions(id) AS f ORDER BY id',
  );
  return rows.map(({ name }) => name);
}

async function refuseDependents(client: pg.Client, schemas: string[]): Promise<void> {
  const dependents = await findDependents(client, schemas);
  if (dependents.length > 0) {
    throw new Error(`Uninstalling Argus would also drop: ${dependents.join('; ')}. Drop or move these first.`);
  }
}
