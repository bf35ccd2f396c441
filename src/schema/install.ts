import pg from 'pg';
import { withClient } from '../database/database.js';
import { type Definitions, readDefinitions } from './definitions.js';
import { isMigrated, migrate } from './migrate.js';
import { listObjects, makePrivate } from './objects.js';
import { changeSchema, findInstaller } from './session.js';

const OLDEST_SERVER = 140000;

/** Creates or upgrades the schema, all or nothing. Where it is up to date this only reads. */
export async function install(databaseUrl: string): Promise<void> {
  const definitions = await readDefinitions();
  await withClient(databaseUrl, 'schema', (client) =>
    changeSchema(client, async () => {
      const installer = await findInstaller(client);
      if (installer && (await isMigrated(client)) && (await installedHash(client)) === definitions.hash) return;

      const before = new Set((await listObjects(client)).map(({ name }) => name));
      // Definer functions run as their owner, so one role must own them all, whoever upgrades.
      if (installer) await client.query(`SET LOCAL ROLE ${pg.escapeIdentifier(installer)}`);
      else await createSchemas(client);
      await migrate(client);
      await define(client, definitions);

      const created = (await listObjects(client)).filter(({ name }) => !before.has(name));
      await makePrivate(client, created);
      await client.query(publicGrants(definitions));
      await client.query('UPDATE argus_private.installation SET definitions = $1, objects = objects || $2::text[]', [
        definitions.hash,
        created.map(({ name }) => name),
      ]);
    }),
  );
}

async function installedHash(client: pg.Client): Promise<string> {
  return (await client.query<{ definitions: string }>('SELECT definitions FROM argus_private.installation')).rows[0]
    .definitions;
}

async function createSchemas(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ version: number; allowed: boolean; remedy: string }>(`
    SELECT current_setting('server_version_num')::integer AS version,
           has_database_privilege(current_database(), 'CREATE') AS allowed,
           format('GRANT CREATE ON DATABASE %I TO %I', current_database(), current_user) AS remedy`);
  const [{ version, allowed, remedy }] = rows;
  if (version < OLDEST_SERVER) throw new Error('Argus needs PostgreSQL 14 or later.');
  if (!allowed) throw new Error(`This role may not create Argus's schemas. As the database's owner, run: ${remedy}`);
  const foreign = await client.query(
    `SELECT FROM pg_namespace WHERE nspname = 'argus' AND pg_get_userbyid(nspowner) <> current_user`,
  );
  if (foreign.rowCount)
    throw new Error('Another role owns a schema named "argus". Rename that schema, or install as its owner.');
  await client.query(`
    CREATE SCHEMA IF NOT EXISTS argus;
    CREATE SCHEMA argus_private;
    -- The list of objects lets uninstall tell ours from any that users put in the schema argus.
    CREATE TABLE argus_private.installation (
      single      boolean PRIMARY KEY DEFAULT true CHECK (single),
      definitions text NOT NULL DEFAULT '',
      objects     text[] NOT NULL DEFAULT '{}'
    );
    INSERT INTO argus_private.installation DEFAULT VALUES`);
}

async function define(client: pg.Client, { files }: Definitions): Promise<void> {
  for (const { path, text } of files) {
    try {
      await client.query(text);
    } catch (error) {
      if (error instanceof pg.DatabaseError) error.message = `sql/${path}: ${error.message}`;
      throw error;
    }
  }
}

/** New objects are made private, so a file's own `GRANT ... TO PUBLIC;` lines are run again afterwards. */
function publicGrants({ files }: Definitions): string {
  return files.flatMap(({ text }) => text.match(/^GRANT [^;]* TO PUBLIC;/gm) ?? []).join('\n');
}
