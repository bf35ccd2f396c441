// The running lanes, and how they are read back when an engine starts.
import { sql } from 'kysely';
import { type Client, type Context, transaction } from '../../database/database.js';
import { milliseconds, queries } from '../../database/queries.js';
import type { Moment } from '../../log/timeline.js';
import { sendBack } from '../../scheduler/lifecycle.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { Dispatchers } from '../matching/dispatchers.js';
import { Lane } from './lane.js';
import { Layout } from './layout.js';
import { loadMembers } from './members.js';

function storedLanes(client: Client): Promise<(Moment & { id: number; context: Context })[]> {
  return queries(client)
    .selectFrom('argus_private.lanes')
    .select((eb) => ['id', 'context', 'step', milliseconds(eb.ref('clock')).as('clock')])
    .$narrowType<{ context: Context }>()
    .execute();
}

export function lanesOf(runtime: Runtime): Lane[] {
  return runtime.scheduler.all('lane') as Lane[];
}

async function discardPlans(runtime: Runtime, client: Client, compiler: string): Promise<void> {
  const { roster, failures } = runtime;
  await transaction(client, async () => {
    for (const { id, step, clock } of await storedLanes(client)) {
      const repair = { profiles: roster.membersOf(id), cause: 'upgrade', from: { step, clock } } as const;
      failures.report(repair);
      await sendBack(client, repair, step);
    }
    await queries(client).deleteFrom('argus_private.members').execute();
    await queries(client).deleteFrom('argus_private.lanes').execute();
    await queries(client).deleteFrom('argus_private.builds').execute();
    await queries(client).updateTable('argus_private.engine').set({ compiler }).execute();
  });
  await roster.reload(client);
}

/** `compiler` names the version and the rules of this engine. Plans made by another are made again. */
export async function loadLanes(runtime: Runtime, client: Client, compiler: string): Promise<void> {
  const { roster, failures, scheduler } = runtime;
  const db = queries(client);
  if ((await db.selectFrom('argus_private.engine').select('compiler').executeTakeFirst())?.compiler !== compiler)
    await discardPlans(runtime, client, compiler);
  const isIntact = await db
    .selectFrom('argus_private.intact')
    .select('written')
    .where('written', '=', sql<string>`xmin`)
    .executeTakeFirst();
  for (const { id, context, step, clock } of await storedLanes(client)) {
    const lane = new Lane(runtime, id, context, await Layout.load(client, id), { step, clock }, new Dispatchers());
    for (const member of await loadMembers(client, id, lane.layout)) lane.dispatchers.add(member);
    lane.dispatchers.takeFilters(lane.layout.network);
    const lost = isIntact ? [] : lane.membersUsing(({ states }) => states.length > 0);
    // A group has no members if a merge was cut short.
    if (lost.length > 0 || lane.layout.groups.some((group) => !roster.groupsIn(id).has(group.id)))
      await failures.repair(client, lane, { profiles: lost, cause: 'crash', from: lane.at });
    scheduler.add(lane);
  }
  if (isIntact) return;
  await db.deleteFrom('argus_private.builds').execute();
  await db.deleteFrom('argus_private.intact').execute();
  await db
    .insertInto('argus_private.intact')
    .values({ written: sql`pg_current_xact_id()::xid` })
    .execute();
}
