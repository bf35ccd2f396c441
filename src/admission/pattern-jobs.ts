// A round's work on row patterns: those that share an input are built as one feed.
import { groupBy } from '../../common/collections.js';
import type { Definition } from '../catalog/definitions.js';
import type { Client } from '../database/database.js';
import { judge } from '../database/failures.js';
import type { Start } from '../scheduler/start.js';
import { buildFeed } from '../work/feeds/build.js';
import { feedKey, type FeedMember } from '../work/feeds/member.js';
import { planPattern } from '../work/feeds/whole.js';
import { divide, idsOf } from './divide.js';
import { findStarts } from './late-starts.js';
import { computeFrom } from './plan-b.js';
import { rerunJob } from './rerun-job.js';
import type { Job, Round } from './round.js';

function buildJob(round: Round, members: readonly FeedMember[]): Job {
  const { runtime, readings } = round.parts;
  const [ids, sources] = [idsOf(members), members.flatMap((member) => member.sources)];
  const attempt = async (client: Client, start: Start, beforeRunning: () => Promise<void>): Promise<Job[]> => {
    if (start.position > start.step && (await findStarts(runtime, client, ids, sources))) return [];
    const started = runtime.clock.now();
    const outcome = await computeFrom(round, client, start, {
      ids,
      sources,
      compute: (from, allowance) => buildFeed(runtime, client, members, from, allowance),
    });
    const { failure } = outcome;
    if (failure && failure.kind !== 'passing' && members.length > 1)
      return divide(members, failure.profiles).map((some) => buildJob(round, some));
    if (failure) {
      await runtime.failures.afterComputing(client, ids, failure, started);
      return [];
    }
    await beforeRunning();
    await runtime.roster.reload(client, ids);
    if (outcome.worker) runtime.scheduler.add(outcome.worker);
    runtime.failures.succeeded(ids);
    return [];
  };
  const run = (): Promise<Job[]> => {
    const start = round.startOf(sources);
    return readings.during({ step: start.step, sources }, round.isRetryOf(start), (beforeRunning) =>
      runtime.resources.slow.use((client) => attempt(client, start, beforeRunning)),
    );
  };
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
      if (plan.obstacle) jobs.push(rerunJob(round, profile, plan.obstacle, false));
      else members.push({ id, context, clock, plan, sources: runtime.roster.get(id)?.sources ?? [] });
    } catch (error) {
      await runtime.failures.afterComputing(client, [profile.id], await judge(client, error), started);
    }
  }
  return [...[...groupBy(members, feedKey).values()].map((alike) => buildJob(round, alike)), ...jobs];
}
