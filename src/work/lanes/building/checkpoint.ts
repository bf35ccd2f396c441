// How far a build in pieces has come. It is stored with each piece, under a digest of all that its tables depend on.
import { sql } from 'kysely';
import type { Bound } from '../../../../rete/delta/slices.js';
import type { Client } from '../../../database/database.js';
import { conflictError } from '../../../database/failures.js';
import { queries } from '../../../database/queries.js';
import type { Tally } from './tasks.js';

/** The next piece: its task, the driver of that task, and where the last slice of that driver ended. */
export interface Position {
  readonly task: number;
  readonly driver: number;
  readonly after?: Bound;
  /** About how much of the driver lies before that, from 0 to 1. */
  readonly share: number;
}

export interface Checkpoint {
  readonly position: Position;
  readonly tally: Tally;
  readonly spentMs: number;
}

const BEGINNING: Checkpoint = {
  position: { task: 0, driver: 0, share: 0 },
  tally: { stored: 0, matched: 0, found: 0 },
  spentMs: 0,
};

/** Finds the build that was under way, or else begins one as `lane`. Any other build of the profiles is given up. */
export async function openBuild(
  client: Client,
  digest: string,
  profiles: readonly number[],
  lane: number,
): Promise<{ lane: number; checkpoint: Checkpoint }> {
  const db = queries(client);
  await db
    .deleteFrom('argus_private.builds')
    .where('profiles', '&&', sql.val([...profiles]))
    .where('digest', '<>', digest)
    .execute();
  return db
    .insertInto('argus_private.builds')
    .values({ digest, profiles: [...profiles], lane, checkpoint: JSON.stringify(BEGINNING) })
    .onConflict((conflict) => conflict.column('digest').doUpdateSet({ digest }))
    .returning(['lane', 'checkpoint'])
    .$narrowType<{ checkpoint: Checkpoint }>()
    .executeTakeFirstOrThrow();
}

/** Without its row, its tables may have been dropped. */
export async function saveBuild(client: Client, lane: number, checkpoint: Checkpoint, progress: number): Promise<void> {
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
