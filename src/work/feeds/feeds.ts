// Stores feeds' members, and reads feeds back when an engine starts.
// New profiles get a feed of their own, so that no running one waits for them. Feeds on one input are merged later.
import { sql } from 'kysely';
import { type Input, mergeInputs } from '../../../patterns/plan/input.js';
import { type Client, transaction } from '../../database/database.js';
import { call, milliseconds, queries } from '../../database/queries.js';
import type { Moment } from '../../log/timeline.js';
import { sendBack } from '../../scheduler/lifecycle.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { FeedWorker } from './feed-worker.js';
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
