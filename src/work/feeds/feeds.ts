// Builds feeds, and reads them back when an engine starts.
// New profiles get a feed of their own, so that no running one waits for them. Feeds on one input are merged later.
import { sql } from 'kysely';
import { type Input, mergeInputs } from '../../../patterns/plan/input.js';
import { rerunReason } from '../../../patterns/plan/plan.js';
import { groupBy } from '../../../common/collections.js';
import { type Client, transaction } from '../../database/database.js';
import type { Allowance } from '../../database/failures.js';
import { call, milliseconds, queries } from '../../database/queries.js';
import type { Moment } from '../../log/timeline.js';
import { activate, sendBack } from '../../scheduler/lifecycle.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { requireUnchanged, type Start } from '../../scheduler/start.js';
import { FeedWorker } from './feed-worker.js';
import { PatternSession } from './matching/session.js';
import type { FeedMember } from './member.js';
import { Stepper } from './stepper.js';

/** Raised whenever stored plans or checkpoints would no longer mean the same. */
export const FORMAT = '1';

type Stored = Moment & { id: number; format: string; input: Input; arrivals: number; members: FeedMember[] };

function storedFeeds(client: Client): Promise<Stored[]> {
  return queries(client)
    .selectFrom('argus_private.feeds as f')
    .select((eb) => [
      'id',
      'format',
      'input',
      'step',
      'arrivals',
      eb.fn<number>('ceil', [milliseconds(eb.ref('clock'))]).as('clock'),
      sql<
        FeedMember[]
      >`ARRAY${eb.selectFrom('argus_private.feed_members').select('plan').whereRef('feed', '=', 'f.id')}`.as('members'),
    ])
    .$narrowType<{ input: Input }>()
    .execute();
}

export function stepperFor(runtime: Runtime, members: readonly FeedMember[]): Stepper {
  return new Stepper(0, mergeInputs(members.map(({ plan }) => plan.clauses[0].input)), members, runtime.roster.apart);
}

export async function storeMembers(client: Client, { id, members }: Stepper): Promise<void> {
  const plans = JSON.stringify([...members.values()]);
  await queries(client)
    .insertInto('argus_private.feed_members')
    .columns(['profile', 'feed', 'plan'])
    .expression(sql`SELECT (plan ->> 'id')::bigint, ${id}, plan FROM json_array_elements(${plans}) AS plan`)
    .onConflict((conflict) => conflict.column('profile').doUpdateSet({ feed: id }))
    .execute();
}

export async function loadFeeds(runtime: Runtime, client: Client): Promise<void> {
  for (const { id, format, input, step, clock, arrivals, members } of await storedFeeds(client)) {
    if (format === FORMAT && members.length > 0) {
      const stepper = new Stepper(id, input, members, runtime.roster.apart);
      stepper.matcher.arrivals = arrivals;
      runtime.scheduler.add(new FeedWorker(runtime, stepper, { step, clock }));
      continue;
    }
    const repair = { profiles: members.map((member) => member.id), cause: 'upgrade', from: { step, clock } } as const;
    runtime.failures.report(repair);
    await transaction(client, async () => {
      await sendBack(client, repair, step);
      await call(client, 'leave_feed', repair.profiles);
      await call(client, 'drop_feeds', [id]);
    });
    await runtime.roster.reload(client, repair.profiles);
  }
}

/** Builds a feed for some claimed profiles, and makes them active. */
export async function buildFeed(
  runtime: Runtime,
  client: Client,
  members: readonly FeedMember[],
  start: Start,
  allowance: Allowance,
): Promise<FeedWorker> {
  const [stepper, ids] = [stepperFor(runtime, members), members.map(({ id }) => id)];
  const isPointless = (): boolean => {
    const revised = runtime.revised();
    return runtime.ended.aborted || ids.every((id) => revised.has(id));
  };
  const session = new PatternSession(client, allowance, undefined, isPointless);
  const build = async (): Promise<void> => {
    await requireUnchanged(client, ids, start);
    const results = await stepper.build(session, FORMAT, start, runtime.settings.maxMatches);
    const pastClock = runtime.resources.timeline.fixedClock ? undefined : start.clock;
    await stepper.publish(session, results, start.step, { moment: start.position, isWhole: true, pastClock });
    for (const alike of groupBy(members, ({ plan }) => JSON.stringify([plan.key, plan.outlet.obstacle])).values()) {
      const [[{ plan }], some] = [alike, alike.map(({ id }) => id)];
      stepper.remove(await activate(client, some, plan.key, rerunReason(plan)));
    }
    await storeMembers(client, stepper);
    if (stepper.members.size === 0) await call(client, 'drop_feeds', [stepper.id]);
  };
  await transaction(client, build, await stepper.begin(client, allowance.milliseconds, true));
  return new FeedWorker(runtime, stepper, { step: start.step, clock: start.clock });
}
