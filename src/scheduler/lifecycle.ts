// The events of a profile's life. `sql/lifecycle/next_state.sql` has the states that they lead to.
// Each is part of the caller's transaction. The roster must read the profiles again after the commit.
import { type Client, timestampSql, transaction, valueOf } from '../database/database.js';
import type { Moment, Revision } from '../log/timeline.js';
import type { Runtime } from './runtime.js';
import type { Replay, Worker } from './worker.js';

/** Why running profiles are rebuilt. `docs/operations.md` explains each. */
export const CAUSES = ['error', 'limit', 'slow', 'lock', 'gap', 'schema', 'crash', 'upgrade'] as const;

export type Cause = (typeof CAUSES)[number];

export interface Repair {
  readonly profiles: readonly number[];
  readonly cause: Cause;
  /** Where they are to go on from. Null for the present. */
  readonly from: Moment | null;
}

export type Replayer = Worker & { readonly replay: Replay };

/**
 * `reason` is given for a profile that is rerun.
 * Returns those that were computed only for their silent matches, and are now paused.
 */
export function activate(
  client: Client,
  ids: readonly number[],
  key: readonly string[],
  reason: string | null,
): Promise<number[]> {
  return valueOf<number[]>(client, 'SELECT argus_private.activate($1, $2, $3)::float8[]', [ids, key, reason]);
}

export async function fail(client: Client, ids: readonly number[], error: string): Promise<void> {
  await client.query('SELECT argus_private.fail($1, $2)', [ids, error]);
}

/** `reached` is the step of the profiles' worker. */
export async function sendBack(client: Client, { profiles, cause, from }: Repair, reached: number): Promise<void> {
  const clock = from ? timestampSql(from.clock) : 'NULL';
  await client.query(`SELECT argus_private.send_back($1, $2, $3, $4, ${clock})`, [
    profiles,
    cause,
    reached,
    from?.step ?? null,
  ]);
}

export async function applyEdits(client: Client, edits: readonly Revision[]): Promise<void> {
  await client.query('SELECT argus_private.apply_revisions($1)', [edits.map(({ id }) => id)]);
}

/** Runs `event` on some of a worker's profiles, and takes out those that it leaves no longer active. */
export async function changeMembers(
  runtime: Runtime,
  client: Client,
  { replay, at }: Replayer,
  ids: readonly number[],
  event: () => Promise<unknown>,
): Promise<void> {
  const forget = await transaction(client, async () => {
    await event();
    const leaving = await valueOf<number[]>(client, 'SELECT argus_private.leaving($1, $2)::float8[]', [ids, at.step]);
    return replay.remove(client, leaving);
  });
  // In this order, or a sync would find them neither in the worker nor pending.
  await runtime.roster.reload(client, ids);
  forget();
  runtime.hasLeftovers = true;
}
