// A round's work on some plans: they are built as one lane, which then settles in among the running ones.
import type { Definition } from '../catalog/definitions.js';
import type { Client, Context } from '../database/database.js';
import type { Allowance, Failure } from '../database/failures.js';
import type { Start } from '../scheduler/start.js';
import { blamedInBuild, build } from '../work/lanes/build.js';
import type { Lane } from '../work/lanes/lane.js';
import { settleIn } from '../work/lanes/merge.js';
import type { GroupPlan } from '../work/lanes/plan.js';
import { divide, idsOf } from './divide.js';
import { findStarts } from './late-starts.js';
import { computeFrom } from './plan-b.js';
import { rerunJob } from './rerun-job.js';
import type { Job, Round } from './round.js';

interface LaneOrder {
  readonly plans: readonly GroupPlan[];
  readonly context: Context;
  /** Plans some of the newcomers by themselves, after the build has failed. */
  readonly planAgain: (profiles: readonly Definition[]) => Job;
}

/** If one profile's plan raises an error, its query gets the last word. */
async function afterFailure(
  round: Round,
  client: Client,
  { plans, planAgain }: LaneOrder,
  failure: Failure,
  started: number,
): Promise<Job[]> {
  const { runtime } = round.parts;
  const profiles = plans.flatMap(({ newcomers }) => newcomers);
  if (failure.kind !== 'passing' && profiles.length > 0) {
    if (profiles.length > 1 || plans.some(({ movers }) => movers.length > 0))
      return divide(profiles, blamedInBuild(failure)).map(planAgain);
    if (failure.kind === 'query') {
      runtime.resources.log.warn(
        { profile: runtime.roster.namesOf(idsOf(profiles))[0], cause: failure.message },
        'a plan raised an error; the query itself will be tried',
      );
      return [
        rerunJob(
          round,
          profiles[0],
          `its incremental plan raises an error (${failure.error.code ?? ''}) that the query does not`,
          true,
        ),
      ];
    }
  }
  await runtime.failures.afterComputing(client, idsOf(profiles), failure, started);
  return [];
}

export function laneJob(round: Round, order: LaneOrder): Job {
  const { plans, context } = order;
  const { runtime, readings, building, unsettled } = round.parts;
  const ids = plans.flatMap(({ newcomers }) => idsOf(newcomers));
  const nodes = plans.flatMap(({ compiled }) => compiled.nodes);
  const sources = nodes.flatMap((node) => (node.op === 'source' ? [node.source] : []));
  const attempt = async (client: Client, start: Start, beforeRunning: () => Promise<void>): Promise<Lane | Job[]> => {
    if (start.position > start.step && (await findStarts(runtime, client, ids, sources))) return [];
    const started = runtime.clock.now();
    const compute = (from: Start, allowance: Allowance): Promise<Lane | undefined> =>
      build(runtime, client, plans, context, from, allowance);
    const outcome = await computeFrom(round, client, start, { ids, sources, nodes, compute });
    if (outcome.failure) return afterFailure(round, client, order, outcome.failure, started);
    const built = outcome.worker;
    await beforeRunning();
    await runtime.roster.reload(client, ids);
    if (built) runtime.scheduler.add(built);
    runtime.failures.succeeded(ids);
    return built ?? [];
  };
  const run = async (): Promise<Job[]> => {
    const start = round.startOf(sources);
    const outcome = await readings.during({ step: start.step, sources }, round.isRetryOf(start), (beforeRunning) =>
      runtime.resources.slow.use((client) => attempt(client, start, beforeRunning)),
    );
    if (Array.isArray(outcome)) return outcome;
    if (!(await settleIn(outcome, plans))) unsettled.add(outcome);
    return [];
  };
  return { round, ids, run: () => run().finally(() => plans.forEach(({ shape }) => building.delete(shape))) };
}
