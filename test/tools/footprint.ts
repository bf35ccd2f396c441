import type { Database } from '../support/database.js';
import { eventually } from './wait.js';

export interface Footprint {
  tables: number;
  rows: number;
  bytes: number;
  /** The newest transaction that wrote a row which is still there. */
  lastWriter: number;
}

/** What Argus keeps for itself: logs, intermediate tables and bookkeeping. */
export function footprint(db: Database): Promise<Footprint> {
  // The engine may drop a table between the two statements.
  return eventually(async () => {
    const tables = await db.sql<{ name: string }>(`
      SELECT oid::regclass::text AS name FROM pg_class WHERE relnamespace = 'argus_private'::regnamespace
             AND relkind = 'r'`);
    const each = tables.map(
      ({ name }) => `SELECT count(*), pg_total_relation_size('${name}'), max(xmin::text::bigint) FROM ONLY ${name}`,
    );
    const [total] = await db.sql<Footprint>(`
      SELECT count(*)::int AS tables, sum(rows)::float8 AS rows, sum(bytes)::float8 AS bytes,
             max(writer)::float8 AS "lastWriter"
      FROM (${each.join(' UNION ALL ')}) measured (rows, bytes, writer)`);
    return total;
  });
}

export async function health(db: Database) {
  const [row] = await db.sql('SELECT * FROM argus.health');
  return row;
}
