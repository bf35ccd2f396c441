import { type Client, rowsOf, valueOf } from '../../database/database.js';
import { HAS_LEADER } from '../../database/leadership.js';
import type { Overview } from '../core/api.js';

const MAX_SEVERITIES = 50;
const MAX_TABLES = 2000;

export async function checkAccess(client: Client): Promise<void> {
  const found = (
    await rowsOf<{ role: string; isAllowed: boolean }>(
      client,
      `
    SELECT quote_literal(quote_ident(current_user)) AS role, has_table_privilege(c.oid, 'SELECT') AS "isAllowed"
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = 'argus'
      AND c.relname = 'profile_load'`,
    )
  ).at(0);
  if (!found) throw new Error('Argus is not installed in this database, or is out of date. Run "argus install" first.');
  if (!found.isAllowed)
    throw new Error(
      `This role has no access to Argus. ` +
        `As the role that installed it, run SELECT argus.grant_analyst(${found.role}), or grant_reader.`,
    );
}

/** `argus.health` is for readers alone, but anyone can see the leading engine's lock. */
export async function readOverview(client: Client): Promise<Overview> {
  const [overview] = await rowsOf<Overview>(
    client,
    `
    SELECT current_user AS role, current_database() AS database, ${HAS_LEADER} AS running,
      (SELECT coalesce(json_object_agg(state, count), '{}') FROM (
        SELECT state, count(*) FROM argus.profile_status GROUP BY 1) AS states) AS profiles,
      ARRAY(SELECT DISTINCT severity FROM argus.profiles WHERE severity <> '' ORDER BY 1
            LIMIT ${MAX_SEVERITIES}) AS severities`,
  );
  return overview;
}

/**
 * For the editor to complete: the columns of each table that the role may read, by the name that its search path gives
 * it.
 */
export function readTables(client: Client): Promise<Record<string, string[]>> {
  return valueOf(
    client,
    `
    SELECT coalesce(json_object_agg(name, columns), '{}') FROM (
      SELECT c.oid::regclass::text AS name, ARRAY(SELECT attname FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
        AND n.nspname !~ '^(pg_|information_schema$|argus_private$)'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
      ORDER BY NOT pg_table_is_visible(c.oid), c.relname LIMIT ${MAX_TABLES}) AS tables`,
  );
}
