// Takes slow profiles out of a lane, so that the others no longer wait for them. The caller holds the lane.
import { type Client, transaction } from '../../database/database.js';
import { TooSlowToShare } from '../../database/failures.js';
import { keepApart } from '../../scheduler/lifecycle.js';
import { Dispatchers } from '../matching/dispatchers.js';
import { Lane } from './lane.js';
import { insertLane, Layout } from './layout.js';
import { moveMembers } from './members.js';

/** They take their tables along to a new lane. If the others need those too, it throws, and they are rebuilt. */
export async function setApart(client: Client, lane: Lane, slow: readonly number[]): Promise<void> {
  const { runtime, context, at } = lane;
  const { roster } = runtime;
  const groups = new Set(roster.entries(slow).map(({ group }) => group));
  const [leaving, staying] = [lane.layout.keeping(({ id }) => groups.has(id)), lane.layoutWithout(new Set(slow))];
  if ([...leaving.parts.table.keys()].some((state) => staying.parts.table.has(state))) throw new TooSlowToShare(slow);

  const id = await transaction(client, async () => {
    const added = await insertLane(client, context, at);
    await leaving.save(client, added, Layout.EMPTY);
    await moveMembers(client, slow, added);
    await keepApart(client, slow);
    await lane.store(client, staying);
    return added;
  });
  await roster.reload(client, slow);
  const dispatchers = new Dispatchers();
  for (const member of slow.flatMap((each) => lane.dispatchers.members.get(each) ?? [])) {
    dispatchers.add(member);
    lane.dispatchers.delete(member.id);
  }
  lane.layout = staying;
  runtime.scheduler.add(new Lane(runtime, id, context, leaving, at, dispatchers), true);
  const fields = { count: slow.length, profiles: roster.namesOf(slow) };
  runtime.resources.log.info(fields, 'profiles that held others up now have a lane of their own');
}
