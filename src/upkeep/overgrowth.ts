// Finds the tables of running lanes that have outgrown `max_state_rows`. The limit grows with a lane's sources.
import { sql } from 'kysely';
import { type Client, valueOf } from '../database/database.js';
import { queries } from '../database/queries.js';
import { scaleOf } from '../log/scale.js';
import type { Lane } from '../work/lanes/lane.js';
import { stateTables } from './leftovers.js';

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
function suspects(client: Client, maxStateRows: number): Promise<Suspect[]> {
  const db = queries(client);
  const states = stateTables(db).select((eb) => [
    'oid',
    'relname',
    eb
      .exists(
        eb.selectFrom('pg_attribute').select('attnum').whereRef('attrelid', '=', 'oid').where('attname', '=', 'size'),
      )
      .$castTo<boolean>()
      .as('isPacked'),
  ]);
  const room = sql<number>`CASE WHEN "isPacked" THEN pg_table_size(oid) / ${SMALLEST_PACKED_BYTES}
    ELSE pg_relation_size(oid) / ${SMALLEST_ROW_BYTES} END`;
  return db
    .with(
      (cte) => cte('states').materialized(),
      () => states,
    )
    .selectFrom('states')
    .select(['relname as table', 'isPacked', room.as('room')])
    .where(room, '>', maxStateRows)
    .execute();
}

export async function overgrownTables(client: Client, lanes: readonly Lane[], maxStateRows: number): Promise<string[]> {
  const overgrown = [];
  for (const { table, isPacked, room } of await suspects(client, maxStateRows)) {
    const lane = lanes.find(({ layout }) => [...layout.parts.table.values()].includes(table));
    const most = lane ? Math.round(maxStateRows * (await scaleOf(client, lane.sources)).state) : Infinity;
    const isOver = `SELECT ${isPacked ? 'sum(net)' : 'count(*)'} > $1 FROM argus_private.${table}`;
    if (room > most && (await valueOf<boolean>(client, isOver, [most]))) overgrown.push(table);
  }
  return overgrown;
}
