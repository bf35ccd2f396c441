// The limits on a build grow with the tables that it reads, so that size alone is no failure.
import { sql } from 'kysely';
import type { Client } from '../database/database.js';
import { queries } from '../database/queries.js';

export interface Scale {
  /** The estimated rows of each source. */
  readonly rows: Readonly<Record<number, number>>;
  /** The most rows that one transaction of a build should read. */
  readonly pieceRows: number;
  /** What `max_build_time` is multiplied by for the whole build. If it is 1, the build is one transaction. */
  readonly time: number;
  /** What `max_state_rows` is multiplied by. */
  readonly state: number;
}

/** `max_state_rows` holds for the rows of this many pieces. */
const PIECES_PER_STATE_LIMIT = 10;

export async function scaleOf(client: Client, sources: readonly number[]): Promise<Scale> {
  const { rows, pieceRows } = await queries(client)
    .selectFrom('argus_private.engine')
    .select([sql<Scale['rows']>`argus_private.estimate_rows(${sources})`.as('rows'), 'piece_rows as pieceRows'])
    .executeTakeFirstOrThrow();
  const pieces = Object.values(rows).reduce((a, b) => a + b, 0) / pieceRows;
  return { rows, pieceRows, time: Math.max(1, pieces), state: Math.max(1, pieces / PIECES_PER_STATE_LIMIT) };
}
