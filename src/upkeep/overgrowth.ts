// Finds the tables of running lanes that have outgrown `max_state_rows`. The limit grows with a lane's sources.
import { type Client, rowsOf, valueOf } from '../database/database.js';
import { scaleOf } from '../log/scale.js';
import type { Lane } from '../work/lanes/lane.js';

interface Suspect {
  readonly table: string;
  readonly isPacked: boolean;
  /** The most rows that fit in it. */
  readonly room: number;
}

const SMALLEST_ROW_BYTES = 44;
const SMALLEST_PACKED_BYTES = 12;

/**
 * The tables that are large enough to be over the limit. The statistics' row counts can lag for as long as a
 * connection is idle. An expiry packs many rows into one, and has their number in `size`.
 */
const SUSPECTS = `
  WITH states AS MATERIALIZED (
    SELECT oid, relname, EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'size') AS is_packed
    FROM pg_class c
    WHERE relnamespace = 'argus_private'::regnamespace AND relkind = 'r' AND relname ~ '^state_\\d+_\\d+$')
  SELECT relname AS table, is_packed AS "isPacked", room::float8
  FROM states, LATERAL (
    SELECT CASE WHEN is_packed THEN pg_table_size(oid) / ${SMALLEST_PACKED_BYTES}
                ELSE pg_relation_size(oid) / ${SMALLEST_ROW_BYTES} END AS room) AS r
  WHERE room > $1`;

export async function overgrownTables(client: Client, lanes: readonly Lane[], maxStateRows: number): Promise<string[]> {
  const overgrown = [];
  for (const { table, isPacked, room } of await rowsOf<Suspect>(client, SUSPECTS, [maxStateRows])) {
    const lane = lanes.find(({ layout }) => [...layout.parts.table.values()].includes(table));
    const most = lane ? Math.round(maxStateRows * (await scaleOf(client, lane.sources)).state) : Infinity;
    const isOver = `SELECT ${isPacked ? 'sum(net)' : 'count(*)'} > $1 FROM argus_private.${table}`;
    if (room > most && (await valueOf<boolean>(client, isOver, [most]))) overgrown.push(table);
  }
  return overgrown;
}
