// The running lanes, and how they are read back when an engine starts.
import { type Client, type Context, rowsOf, transaction, valueOf } from '../../database/database.js';
import type { Moment } from '../../log/timeline.js';
import { sendBack } from '../../scheduler/lifecycle.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { Dispatchers } from '../matching/dispatchers.js';
import { Lane } from './lane.js';
import { Layout } from './layout.js';
import { loadMembers } from './members.js';

type Stored = Moment & { readonly id: number; readonly context: Context };

const STORED = `
  SELECT id, context, step::float8, round(extract(epoch FROM clock) * 1000)::float8 AS clock FROM argus_private.lanes`;

export function lanesOf(runtime: Runtime): Lane[] {
  return runtime.scheduler.all('lane') as Lane[];
}

async function discardPlans(runtime: Runtime, client: Client, compiler: string): Promise<void> {
  const { roster, failures } = runtime;
  await transaction(client, async () => {
    for (const { id, step, clock } of await rowsOf<Stored>(client, STORED)) {
      const repair = { profiles: roster.membersOf(id), cause: 'upgrade', from: { step, clock } } as const;
      failures.report(repair);
      await sendBack(client, repair, step);
    }
    await client.query('DELETE FROM argus_private.members; DELETE FROM argus_private.lanes');
    await client.query('UPDATE argus_private.engine SET compiler = $1', [compiler]);
  });
  await roster.reload(client);
}

/** `compiler` names the version and the rules of this engine. Plans made by another are made again. */
export async function loadLanes(runtime: Runtime, client: Client, compiler: string): Promise<void> {
  const { roster, failures, scheduler } = runtime;
  if ((await valueOf<string | null>(client, 'SELECT compiler FROM argus_private.engine')) !== compiler)
    await discardPlans(runtime, client, compiler);
  const isIntact = await valueOf<boolean>(
    client,
    'SELECT EXISTS (SELECT FROM argus_private.intact WHERE xmin = written)',
  );
  for (const { id, context, step, clock } of await rowsOf<Stored>(client, STORED)) {
    const lane = new Lane(runtime, id, context, await Layout.load(client, id), { step, clock }, new Dispatchers());
    for (const member of await loadMembers(client, id, lane.layout)) lane.dispatchers.add(member);
    lane.dispatchers.takeFilters(lane.layout.network);
    const lost = isIntact ? [] : lane.membersUsing(({ states }) => states.length > 0);
    // A group has no members if a merge was cut short.
    if (lost.length > 0 || lane.layout.groups.some((group) => !roster.groupsIn(id).has(group.id)))
      await failures.repair(client, lane, { profiles: lost, cause: 'crash', from: lane.at });
    scheduler.add(lane);
  }
  if (!isIntact)
    await client.query(
      'DELETE FROM argus_private.intact; INSERT INTO argus_private.intact VALUES (pg_current_xact_id()::xid)',
    );
}
