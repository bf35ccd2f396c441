// A round's first work: it screens the profiles, plans them, and hands them on to the jobs that compute them.
import { groupBy, split } from '../../common/collections.js';
import { contextKey, type Definition } from '../catalog/definitions.js';
import type { Client, Context } from '../database/database.js';
import { judge } from '../database/failures.js';
import type { GroupPlan } from '../work/lanes/plan.js';
import { divide, idsOf } from './divide.js';
import { Families } from './families.js';
import { laneJob } from './lane-job.js';
import { planPatterns } from './pattern-jobs.js';
import { isPlainFilter, type Refusal } from './planner.js';
import { rerunJob } from './rerun-job.js';
import type { Job, Round } from './round.js';
import { screen } from './screening.js';
import { translateAll } from './translations.js';
import { noteUnseen } from './unseen.js';

/**
 * In a round of this many, profiles wait a while for a build of their own shape, so as to share its plan.
 * Smaller rounds never wait, or a stream of them could starve one.
 */
const BULK = 2000;
const SHARING_PATIENCE_MS = 10_000;

/**
 * An error in work on several profiles is narrowed down by halves, so that none fails for another's sake or is shown
 * its message.
 */
function divisible<T extends { id: number }>(
  round: Round,
  profiles: readonly T[],
  again: (some: readonly T[]) => Job,
  work: (client: Client) => Promise<Job[]>,
): Job {
  const { runtime } = round.parts;
  const ids = idsOf(profiles);
  const run = (): Promise<Job[]> =>
    runtime.resources.slow.use(async (client) => {
      const started = runtime.clock.now();
      try {
        return await work(client);
      } catch (error) {
        const failure = await judge(client, error);
        if (failure.kind !== 'passing' && ids.length > 1) return divide(profiles).map(again);
        await runtime.failures.afterComputing(client, ids, failure, started);
        return [];
      }
    });
  return { round, ids, run };
}

function planAlone(round: Round, profiles: readonly Definition[]): Job {
  return divisible(
    round,
    profiles,
    (some) => planAlone(round, some),
    (client) => plan(round, client, profiles, true),
  );
}

export function buildingJob(round: Round, plans: readonly GroupPlan[], context: Context): Job {
  return laneJob(round, { plans, context, planAgain: (some) => planAlone(round, some) });
}

/** The shape counts as being built from now on, since other rounds are being planned meanwhile. */
async function planShape(
  round: Round,
  client: Client,
  profiles: readonly Definition[],
  alone: boolean,
): Promise<(GroupPlan | Refusal)[]> {
  const { runtime, building } = round.parts;
  const [{ shape }] = profiles;
  if (!round.isRetry) building.set(shape, runtime.clock.now());
  let outcomes: (GroupPlan | Refusal)[] = [];
  try {
    return (outcomes = await round.planner.plan(client, profiles, alone));
  } finally {
    if (outcomes.every((outcome) => 'reason' in outcome || isPlainFilter(outcome.compiled))) building.delete(shape);
  }
}

async function plan(round: Round, client: Client, profiles: readonly Definition[], alone: boolean): Promise<Job[]> {
  const { runtime, building } = round.parts;
  const families = await new Families(round.planner).form(client, profiles);
  const inFamily = new Set(families.flat().flatMap(({ newcomers }) => idsOf(newcomers)));
  const outcomes: (GroupPlan | Refusal)[] = [];
  const rest = profiles.filter(({ id }) => !inFamily.has(id));
  for (const [shape, alike] of groupBy(rest, (profile) => profile.shape)) {
    if (
      !alone &&
      profiles.length >= BULK &&
      runtime.clock.now() - (building.get(shape) ?? -Infinity) < SHARING_PATIENCE_MS
    )
      runtime.failures.postpone(idsOf(alike));
    else for (const outcome of await planShape(round, client, alike, alone)) outcomes.push(outcome);
  }
  const [filters, others] = split(
    outcomes.filter((outcome) => 'compiled' in outcome),
    ({ compiled }) => isPlainFilter(compiled) && !runtime.resources.disabled.has('share-scans'),
  );
  const together = groupBy(
    filters,
    ({ compiled, newcomers }) => `${compiled.production.root} ${contextKey(newcomers[0].context)}`,
  );
  return [
    ...[...together.values(), ...families, ...others.map((plan) => [plan])].map((plans) =>
      buildingJob(round, plans, plans[0].newcomers[0].context),
    ),
    ...outcomes
      .filter((outcome) => 'reason' in outcome)
      .flatMap(({ reason, profiles: refused }) => refused.map((profile) => rerunJob(round, profile, reason, false))),
  ];
}

export function openingJob(round: Round, ids: readonly number[]): Job {
  const { runtime, driftWatcher } = round.parts;
  const run = async (): Promise<Job[]> => {
    const unavailable = await driftWatcher.track(ids);
    const [waiting, ready] = split(runtime.roster.entries(ids), ({ sources }) =>
      sources.some((source) => unavailable.has(source)),
    );
    runtime.failures.postpone(idsOf(waiting));
    if (ready.length === 0) return [];
    return divisible(
      round,
      ready,
      (some) => openingJob(round, idsOf(some)),
      async (client) => {
        const profiles = await screen(runtime, client, await translateAll(runtime, client, idsOf(ready)));
        await noteUnseen(runtime, client, idsOf(profiles));
        const [patterns, plain] = split(profiles, ({ pattern }) => pattern !== null);
        return [
          ...(await planPatterns(round, client, patterns)),
          ...(await plan(round, client, plain, ready[0].apart)),
        ];
      },
    ).run();
  };
  return { round, ids, run };
}
