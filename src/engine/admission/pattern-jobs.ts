// A round's work on row patterns: those that share an input are built as one feed.
import { groupBy } from '../../../rete/collections.js';
import type { Client } from '../connection/database.js';
import { judge } from '../connection/failures.js';
import { feedKey, type Seat } from '../patterns/seat.js';
import { planPattern } from '../patterns/whole.js';
import type { Definition } from './definitions.js';
import { divide, idsOf } from './divide.js';
import type { Job, Round } from './round.js';

function buildJob(round: Round, seats: readonly Seat[]): Job {
  const { patterns, starts, attempts, interruptions } = round.shop;
  const ids = idsOf(seats);
  const run = (): Promise<Job[]> =>
    patterns.term.resources.slow.use(async (client) => {
      const [start, allowance] = [round.startOf(seats.flatMap(({ sources }) => sources)), round.allowance(ids)];
      starts.add(start);
      try {
        await interruptions.allow(client, ids, round.isRetry, () => patterns.admit(client, seats, start, allowance));
        for (const id of ids) attempts.succeeded(id);
      } catch (error) {
        const failure = await judge(client, error, allowance);
        if (failure.kind !== 'passing' && seats.length > 1)
          return divide(
            seats,
            ids.filter((id) => id === failure.profile),
          ).map((some) => buildJob(round, some));
        await attempts.record(client, ids, failure, allowance.started);
      } finally {
        starts.delete(start);
      }
      return [];
    });
  return { round, ids, run };
}

export async function planPatterns(round: Round, client: Client, profiles: readonly Definition[]): Promise<Job[]> {
  const {
    attempts,
    patterns: { term },
  } = round.shop;
  const [jobs, seats, known]: [Job[], Seat[], Parameters<typeof planPattern>[2]] = [[], [], new Map()];
  for (const profile of profiles) {
    const started = Date.now();
    try {
      const { plan } = await planPattern(client, profile, known);
      const { id, context, clock } = profile;
      if (plan.obstacle) jobs.push(round.rerun(profile, plan.obstacle, false));
      else seats.push({ id, context, clock, plan, sources: term.roster.get(id)?.sources ?? [] });
    } catch (error) {
      await attempts.record(client, [profile.id], await judge(client, error), started);
    }
  }
  return [...[...groupBy(seats, feedKey).values()].map((alike) => buildJob(round, alike)), ...jobs];
}
