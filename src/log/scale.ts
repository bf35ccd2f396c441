// The limits on a build grow with the tables that it reads, so that size alone is no failure.
import { type Client, rowsOf } from '../database/database.js';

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
  const [{ rows, pieceRows }] = await rowsOf<Pick<Scale, 'rows' | 'pieceRows'>>(
    client,
    'SELECT argus_private.estimate_rows($1) AS rows, piece_rows AS "pieceRows" FROM argus_private.engine',
    [sources],
  );
  const pieces = Object.values(rows).reduce((a, b) => a + b, 0) / pieceRows;
  return { rows, pieceRows, time: Math.max(1, pieces), state: Math.max(1, pieces / PIECES_PER_STATE_LIMIT) };
}
