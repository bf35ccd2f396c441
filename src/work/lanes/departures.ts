// The ways in which profiles leave a lane. The caller holds the lane.
import { type Client, transaction, valueOf } from '../../database/database.js';
import type { Revision } from '../../log/timeline.js';
import { sendBack } from '../../scheduler/outcomes.js';
import type { Lane } from './lane.js';
import { withdraw } from './members.js';

/** Makes a change to some profiles, and takes out those that it leaves no longer active, with all that only they used. */
async function remove(
  lane: Lane,
  client: Client,
  ids: readonly number[],
  change: () => Promise<unknown>,
): Promise<void> {
  const { roster } = lane.runtime;
  const { layout, leaving } = await transaction(client, async () => {
    await change();
    const leaving = new Set(
      await valueOf<number[]>(client, 'SELECT argus_private.leaving($1, $2)::float8[]', [ids, lane.at.step]),
    );
    await withdraw(client, [...leaving]);
    const kept = lane.layout.keeping(({ id }) =>
      roster.membersOf(lane.id, [id]).some((member) => !leaving.has(member)),
    );
    return { layout: await lane.store(client, kept), leaving };
  });
  await roster.reload(client, ids);
  lane.layout = layout;
  for (const id of leaving) lane.dispatchers.delete(id);
  lane.runtime.hasLeftovers = true;
}

export async function revise(lane: Lane, client: Client, revisions: readonly Revision[]): Promise<void> {
  await remove(
    lane,
    client,
    revisions.map(({ profile }) => profile),
    () => client.query('SELECT argus_private.apply_revisions($1)', [revisions.map(({ id }) => id)]),
  );
  lane.runtime.resources.timeline.applied(revisions);
}

export async function eject(lane: Lane, client: Client, ids: readonly number[], replay = false): Promise<void> {
  await remove(lane, client, ids, () => sendBack(client, ids, lane.at, replay));
}
