// A round's work on row patterns: those that share an input are built as one feed.
import { groupBy } from '../../common/collections.js';
import type { Definition } from '../catalog/definitions.js';
import type { Client } from '../database/database.js';
import { judge } from '../database/failures.js';
import { buildFeed } from '../work/feeds/feeds.js';
import { feedKey, type FeedMember } from '../work/feeds/member.js';
import { planPattern } from '../work/feeds/whole.js';
import { divide, idsOf } from './divide.js';
import type { Job, Round } from './round.js';

function buildJob(round: Round, members: readonly FeedMember[]): Job {
  const { runtime, starts } = round.parts;
  const ids = idsOf(members);
  const run = (): Promise<Job[]> =>
    runtime.resources.slow.use(async (client) => {
      const [start, allowance] = [round.startOf(members.flatMap(({ sources }) => sources)), round.allowance(ids)];
      const started = runtime.clock.now();
      starts.add(start);
      try {
        await runtime.interruptions.allow(client, ids, round.isRetry, () =>
          buildFeed(runtime, client, members, start, allowance),
        );
        runtime.failures.succeeded(ids);
      } catch (error) {
        const failure = await judge(client, error, allowance);
        if (failure.kind !== 'passing' && members.length > 1)
          return divide(members, failure.profiles).map((some) => buildJob(round, some));
        await runtime.failures.afterComputing(client, ids, failure, started);
      } finally {
        starts.delete(start);
      }
      return [];
    });
  return { round, ids, run };
}

export async function planPatterns(round: Round, client: Client, profiles: readonly Definition[]): Promise<Job[]> {
  const { runtime } = round.parts;
  const [jobs, members, known]: [Job[], FeedMember[], Parameters<typeof planPattern>[2]] = [[], [], new Map()];
  for (const profile of profiles) {
    const started = runtime.clock.now();
    try {
      const { plan } = await planPattern(client, profile, known);
      const { id, context, clock } = profile;
      if (plan.obstacle) jobs.push(round.rerun(profile, plan.obstacle, false));
      else members.push({ id, context, clock, plan, sources: runtime.roster.get(id)?.sources ?? [] });
    } catch (error) {
      await runtime.failures.afterComputing(client, [profile.id], await judge(client, error), started);
    }
  }
  return [...[...groupBy(members, feedKey).values()].map((alike) => buildJob(round, alike)), ...jobs];
}
