// The events of a profile's life. `sql/lifecycle/next_state.sql` has the states that they lead to.
// Each is part of the caller's transaction. The roster must read the profiles again after the commit.
import { type Client, transaction } from '../database/database.js';
import { anyOf, call, queries } from '../database/queries.js';
import type { Moment, Revision } from '../log/timeline.js';
import type { Runtime } from './runtime.js';
import type { Replay, Worker } from './worker.js';

/** Why running profiles are rebuilt. `docs/operations.md` explains each. */
export const CAUSES = [
  'error',
  'limit',
  'slow',
  'lock',
  'gap',
  'schema',
  'crash',
  'upgrade',
  'reconcile',
  'verify',
] as const;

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
  return call(client, 'activate', ids, key, reason);
}

export async function passStart(client: Client, ids: readonly number[]): Promise<void> {
  await call(client, 'pass_start', ids);
}

export async function fail(client: Client, ids: readonly number[], error: string): Promise<void> {
  await call(client, 'fail', ids, error);
}

/** `reached` is the step of the profiles' worker. */
export async function sendBack(client: Client, { profiles, cause, from }: Repair, reached: number): Promise<void> {
  await call(client, 'send_back', profiles, cause, reached, from?.step ?? null, from && new Date(from.clock));
}

/** They have held others up, and are to share no worker with them until their queries change. */
export async function keepApart(client: Client, ids: readonly number[]): Promise<void> {
  await queries(client).updateTable('argus_private.runs').set({ apart: true }).where('id', '=', anyOf(ids)).execute();
}

export async function applyEdits(client: Client, edits: readonly Revision[]): Promise<void> {
  await call(
    client,
    'apply_revisions',
    edits.map(({ id }) => id),
  );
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
    const leaving = await call(client, 'leaving', ids, at.step);
    return replay.remove(client, leaving);
  });
  // In this order, or a sync would find them neither in the worker nor pending.
  await runtime.roster.reload(client, ids);
  forget();
  runtime.hasLeftovers = true;
}
