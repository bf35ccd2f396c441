// The ways in which profiles leave a lane. The caller holds the lane.
import { type Client, timestampSql, transaction, valueOf } from '../connection/database.js';
import type { Lane } from './lane.js';
import { withdraw } from './members.js';
import type { Moment, Revision } from '../timeline.js';

/** Makes a change to some profiles, and takes out those that it leaves no longer active, with all that only they used. */
async function remove(
  lane: Lane,
  client: Client,
  ids: readonly number[],
  change: () => Promise<unknown>,
): Promise<void> {
  const { roster } = lane.term;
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
  for (const id of leaving) lane.audiences.delete(id);
  lane.term.hasLeftovers = true;
}

export async function revise(lane: Lane, client: Client, revisions: readonly Revision[]): Promise<void> {
  await remove(
    lane,
    client,
    revisions.map(({ profile }) => profile),
    () => client.query('SELECT argus_private.apply_revisions($1)', [revisions.map(({ id }) => id)]),
  );
  lane.term.resources.timeline.applied(revisions);
}

/** Sends profiles back to be computed afresh: from `at`, where they are, if `replay`, else from the present. */
export async function sendBack(client: Client, ids: readonly number[], at: Moment, replay: boolean): Promise<void> {
  await client.query(
    `
    UPDATE argus_private.runs SET state = 'pending', from_step = CASE WHEN $3 AND (silent_until > $2) IS NOT TRUE THEN $2::bigint END,
      from_clock = CASE WHEN silent_until > $2 THEN from_clock ELSE ${timestampSql(at.clock)} END
    WHERE id = ANY ($1)`,
    [ids, at.step, replay],
  );
}

export async function eject(lane: Lane, client: Client, ids: readonly number[], replay = false): Promise<void> {
  await remove(lane, client, ids, () => sendBack(client, ids, lane.at, replay));
}
