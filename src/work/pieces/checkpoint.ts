// How far a build in pieces has come. It is stored with each piece, under a digest of all that its tables depend on.
import { sql } from 'kysely';
import type { Bound } from '../../../rete/delta/reader.js';
import type { Client } from '../../database/database.js';
import { conflictError } from '../../database/failures.js';
import { queries } from '../../database/queries.js';

/** The next piece: its task, the driver of that task, and where the last slice of that driver ended. */
export interface Position {
  readonly task: number;
  readonly driver: number;
  readonly after?: Bound;
  /** About how much of the driver lies before that, from 0 to 1. */
  readonly share: number;
}

export interface Checkpoint<Tally> {
  readonly position: Position;
  /** What the tasks count. */
  readonly tally: Tally;
  readonly spentMs: number;
  /** The time for `now()`, which must be the same in every piece. */
  readonly clock: number;
}

export interface StoredBuild<Tally> {
  /** Its tables are named after this, even if it makes no lane. */
  readonly lane: number;
  /** The feed that it makes, if it is of row patterns. */
  readonly feed: number | null;
  readonly checkpoint: Checkpoint<Tally>;
}

/** Finds the build that was under way, or else begins this one. Any other build of the profiles is given up. */
export async function openBuild<Tally>(
  client: Client,
  digest: string,
  profiles: readonly number[],
  { lane, feed, checkpoint }: StoredBuild<Tally>,
): Promise<StoredBuild<Tally>> {
  const db = queries(client);
  await db
    .deleteFrom('argus_private.builds')
    .where('profiles', '&&', sql.val([...profiles]))
    .where('digest', '<>', digest)
    .execute();
  return db
    .insertInto('argus_private.builds')
    .values({ digest, profiles: [...profiles], lane, feed, checkpoint: JSON.stringify(checkpoint) })
    .onConflict((conflict) => conflict.column('digest').doUpdateSet({ digest }))
    .returning(['lane', 'feed', 'checkpoint'])
    .$castTo<StoredBuild<Tally>>()
    .executeTakeFirstOrThrow();
}

/** Without its row, its tables may have been dropped. */
export async function saveBuild(
  client: Client,
  lane: number,
  checkpoint: Checkpoint<unknown>,
  progress: number,
): Promise<void> {
  const { numUpdatedRows } = await queries(client)
    .updateTable('argus_private.builds')
    .set({ checkpoint: JSON.stringify(checkpoint), progress })
    .where('lane', '=', lane)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) throw conflictError('its build was given up');
}

export async function closeBuild(client: Client, lane: number): Promise<void> {
  await queries(client).deleteFrom('argus_private.builds').where('lane', '=', lane).execute();
}
