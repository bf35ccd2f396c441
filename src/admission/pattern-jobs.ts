// A round's work on row patterns: those that share an input are built as one feed.
import { groupBy } from '../../common/collections.js';
import type { Definition } from '../catalog/definitions.js';
import { type Client, LONGEST_TIMEOUT } from '../database/database.js';
import { judge } from '../database/failures.js';
import { scaleOf } from '../log/scale.js';
import type { Start } from '../scheduler/start.js';
import { buildFeed } from '../work/feeds/feeds.js';
import { feedKey, type FeedMember } from '../work/feeds/member.js';
import { planPattern } from '../work/feeds/whole.js';
import { divide, idsOf } from './divide.js';
import { planB } from './plan-b.js';
import { rerunJob } from './rerun-job.js';
import type { Job, Round } from './round.js';

function buildJob(round: Round, members: readonly FeedMember[]): Job {
  const { runtime, readings } = round.parts;
  const [ids, sources] = [idsOf(members), members.flatMap((member) => member.sources)];
  const attempt = async (client: Client, start: Start, beforeRunning: () => Promise<void>): Promise<Job[]> => {
    const [started, { settings }] = [runtime.clock.now(), runtime];
    let allowance = round.allowance(ids);
    try {
      const { time } = await scaleOf(client, sources);
      allowance = { ...allowance, milliseconds: Math.min(LONGEST_TIMEOUT, Math.round(allowance.milliseconds * time)) };
      const worker = await runtime.interruptions.allow(client, ids, round.isRetry, () =>
        buildFeed(runtime, client, members, start, allowance),
      );
      await beforeRunning();
      await runtime.roster.reload(client, ids);
      runtime.scheduler.add(worker);
      runtime.failures.succeeded(ids);
    } catch (error) {
      const failure = await judge(client, error, allowance);
      if (failure.kind !== 'passing' && members.length > 1)
        return divide(members, failure.profiles).map((some) => buildJob(round, some));
      if (failure.kind !== 'passing' && planB(runtime, { id: ids[0], start, sources }, failure))
        return [round.unlessLimitsChange(settings, buildJob(round.inThePresent, members))];
      await runtime.failures.afterComputing(client, ids, failure, started);
    }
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
