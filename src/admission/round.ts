// Takes some profiles through screening, planning and building, as a series of jobs.
import { isDeepStrictEqual } from 'node:util';
import { groupBy, split } from '../../common/collections.js';
import { contextKey, type Definition } from '../catalog/definitions.js';
import type { Client, Context } from '../database/database.js';
import { type Allowance, type Failure, judge } from '../database/failures.js';
import type { Moment } from '../log/timeline.js';
import type { DriftWatcher } from '../scheduler/drift.js';
import type { Runtime, Settings } from '../scheduler/runtime.js';
import type { Start } from '../scheduler/start.js';
import { blamedInBuild, build } from '../work/lanes/build.js';
import type { Lane } from '../work/lanes/lane.js';
import { settleIn } from '../work/lanes/merge.js';
import type { GroupPlan } from '../work/lanes/plan.js';
import type { Reruns } from '../work/reruns/reruns.js';
import { divide, idsOf } from './divide.js';
import { Families } from './families.js';
import { planPatterns } from './pattern-jobs.js';
import { planB } from './plan-b.js';
import { isPlainFilter, Planner, type Refusal } from './planner.js';
import type { Readings } from './readings.js';
import { screen } from './screening.js';
import { translateAll } from './translations.js';
import { noteUnseen } from './unseen.js';

/** Work on some claimed profiles. It may hand them on to further jobs. */
export interface Job {
  readonly round: Round;
  readonly ids: readonly number[];
  run(): Promise<Job[]>;
}

/** What all rounds share. */
export interface AdmissionParts {
  readonly runtime: Runtime;
  readonly reruns: Reruns;
  readonly driftWatcher: DriftWatcher;
  readonly readings: Readings;
  /** Profiles that are rerun only because their plan raised an error. They get another chance. */
  readonly fallen: Set<number>;
  /** New lanes that could not be merged into a running one yet. */
  readonly unsettled: Set<Lane>;
  /** The shapes whose shared plans are being built, and since when. */
  readonly building: Map<string, number>;
}

const SECOND_CHANCE_MS = 30_000;
/**
 * In a round of this many, profiles wait a while for a build of their own shape, so as to share its plan.
 * Smaller rounds never wait, or a stream of them could starve one.
 */
const BULK = 2000;
const SHARING_PATIENCE_MS = 10_000;

export class Round {
  readonly #runtime: Runtime;
  readonly #planner: Planner;

  /** With no `from`, it starts from the present. */
  constructor(
    readonly parts: AdmissionParts,
    readonly from: Moment | null,
    readonly isRetry: boolean,
  ) {
    this.#runtime = parts.runtime;
    this.#planner = new Planner(parts.runtime);
  }

  open(ids: readonly number[]): Job {
    const { runtime, driftWatcher } = this.parts;
    const run = async (): Promise<Job[]> => {
      const unavailable = await driftWatcher.track(ids);
      const [waiting, ready] = split(this.#runtime.roster.entries(ids), ({ sources }) =>
        sources.some((source) => unavailable.has(source)),
      );
      runtime.failures.postpone(idsOf(waiting));
      if (ready.length === 0) return [];
      return this.#divisible(
        ready,
        (some) => this.open(idsOf(some)),
        async (client) => {
          const profiles = await screen(runtime, client, await translateAll(runtime, client, idsOf(ready)));
          await noteUnseen(this.#runtime, client, idsOf(profiles));
          const [patterns, plain] = split(profiles, ({ pattern }) => pattern !== null);
          return [
            ...(await planPatterns(this, client, patterns)),
            ...(await this.#plan(client, plain, ready[0].apart)),
          ];
        },
      ).run();
    };
    return { round: this, ids, run };
  }

  /**
   * An error in work on several profiles is narrowed down by halves, so that none fails for another's sake or is shown
   * its message.
   */
  #divisible<T extends { id: number }>(
    profiles: readonly T[],
    again: (some: readonly T[]) => Job,
    work: (client: Client) => Promise<Job[]>,
  ): Job {
    const ids = idsOf(profiles);
    const run = (): Promise<Job[]> =>
      this.#runtime.resources.slow.use(async (client) => {
        const started = this.#runtime.clock.now();
        try {
          return await work(client);
        } catch (error) {
          const failure = await judge(client, error);
          if (failure.kind !== 'passing' && ids.length > 1) return divide(profiles).map(again);
          await this.#runtime.failures.afterComputing(client, ids, failure, started);
          return [];
        }
      });
    return { round: this, ids, run };
  }

  #planAlone(profiles: readonly Definition[]): Job {
    return this.#divisible(
      profiles,
      (some) => this.#planAlone(some),
      (client) => this.#plan(client, profiles, true),
    );
  }

  /** The shape counts as being built from now on, since other rounds are being planned meanwhile. */
  async #planShape(client: Client, profiles: readonly Definition[], alone: boolean): Promise<(GroupPlan | Refusal)[]> {
    const { building } = this.parts;
    const [{ shape }] = profiles;
    if (!this.isRetry) building.set(shape, this.#runtime.clock.now());
    let outcomes: (GroupPlan | Refusal)[] = [];
    try {
      return (outcomes = await this.#planner.plan(client, profiles, alone));
    } finally {
      if (outcomes.every((outcome) => 'reason' in outcome || isPlainFilter(outcome.compiled))) building.delete(shape);
    }
  }

  async #plan(client: Client, profiles: readonly Definition[], alone: boolean): Promise<Job[]> {
    const families = await new Families(this.#planner).form(client, profiles);
    const inFamily = new Set(families.flat().flatMap(({ newcomers }) => idsOf(newcomers)));
    const outcomes: (GroupPlan | Refusal)[] = [];
    const rest = profiles.filter(({ id }) => !inFamily.has(id));
    for (const [shape, alike] of groupBy(rest, (profile) => profile.shape)) {
      if (
        !alone &&
        profiles.length >= BULK &&
        this.#runtime.clock.now() - (this.parts.building.get(shape) ?? -Infinity) < SHARING_PATIENCE_MS
      )
        this.#runtime.failures.postpone(idsOf(alike));
      else outcomes.push(...(await this.#planShape(client, alike, alone)));
    }
    const [filters, others] = split(
      outcomes.filter((outcome) => 'compiled' in outcome),
      ({ compiled }) => isPlainFilter(compiled) && !this.#runtime.resources.disabled.has('share-scans'),
    );
    const together = groupBy(
      filters,
      ({ compiled, newcomers }) => `${compiled.production.root} ${contextKey(newcomers[0].context)}`,
    );
    return [
      ...[...together.values(), ...families, ...others.map((plan) => [plan])].map((plans) =>
        this.build(plans, plans[0].newcomers[0].context),
      ),
      ...outcomes
        .filter((outcome) => 'reason' in outcome)
        .flatMap(({ reason, profiles: refused }) => refused.map((profile) => this.rerun(profile, reason, false))),
    ];
  }

  rerun(profile: Definition, reason: string, hasFallen: boolean): Job {
    const { runtime, reruns, fallen } = this.parts;
    const run = (): Promise<Job[]> =>
      runtime.resources.slow.use(async (client) => {
        const [allowance, started] = [runtime.allowance('build'), runtime.clock.now()];
        fallen.delete(profile.id);
        try {
          await reruns.admit(client, profile, reason);
          if (!hasFallen) return [];
          fallen.add(profile.id);
          runtime.failures.backOff([profile.id], started);
        } catch (error) {
          await runtime.failures.afterComputing(client, [profile.id], await judge(client, error, allowance), started);
        }
        return [];
      });
    return { round: this, ids: [profile.id], run };
  }

  startOf(sources: readonly number[]): Start {
    const { from } = this;
    const { timeline } = this.#runtime.resources;
    return from && timeline.reachesBack(sources, from.step)
      ? { ...from, position: from.step }
      : { ...timeline.horizon, position: timeline.horizon.step + 1 };
  }

  /** If one profile's plan raises an error, its query gets the last word. */
  async #recover(client: Client, plans: readonly GroupPlan[], failure: Failure, started: number): Promise<Job[]> {
    const profiles = plans.flatMap(({ newcomers }) => newcomers);
    if (failure.kind !== 'passing' && profiles.length > 0) {
      if (profiles.length > 1 || plans.some(({ movers }) => movers.length > 0))
        return divide(profiles, blamedInBuild(failure)).map((some) => this.#planAlone(some));
      if (failure.kind === 'query') {
        this.#runtime.resources.log.warn(
          { profile: this.#runtime.roster.namesOf(idsOf(profiles))[0], cause: failure.message },
          'a plan raised an error; the query itself will be tried',
        );
        return [
          this.rerun(
            profiles[0],
            `its incremental plan raises an error (${failure.error.code ?? ''}) that the query does not`,
            true,
          ),
        ];
      }
    }
    await this.#runtime.failures.afterComputing(client, idsOf(profiles), failure, started);
    return [];
  }

  /**
   * Every sync waits for a rebuild. So what has already overrun a step gets less time, and the full time only once it
   * has failed.
   */
  allowance(ids: readonly number[]): Allowance {
    const [full, step] = [this.#runtime.allowance('build'), this.#runtime.allowance('step')];
    const milliseconds = Math.max(SECOND_CHANCE_MS, step.milliseconds);
    return ids.some((id) => this.#runtime.roster.overran.has(id)) && milliseconds < full.milliseconds
      ? { ...step, milliseconds }
      : full;
  }

  /** The same work from the present. */
  get inThePresent(): Round {
    return new Round(this.parts, null, this.isRetry);
  }

  /** If a limit has been changed since an attempt failed, that attempt is worth more than any other. */
  unlessLimitsChange(before: Settings, job: Job): Job {
    const run = (): Promise<Job[]> =>
      isDeepStrictEqual(before, this.#runtime.settings) ? job.run() : Promise.resolve([]);
    return { ...job, run };
  }

  build(plans: readonly GroupPlan[], context: Context, survivorsOnly = false): Job {
    const runtime = this.#runtime;
    const { readings, building, unsettled } = this.parts;
    const ids = plans.flatMap(({ newcomers }) => idsOf(newcomers));
    const nodes = plans.flatMap(({ compiled }) => compiled.nodes);
    const sources = nodes.flatMap((node) => (node.op === 'source' ? [node.source] : []));
    const attempt = async (client: Client, start: Start, beforeRunning: () => Promise<void>): Promise<Lane | Job[]> => {
      const [allowance, started, { settings }] = [this.allowance(ids), runtime.clock.now(), runtime];
      const recover = async (error: unknown): Promise<Job[]> => {
        const failure = await judge(client, error, allowance);
        const next =
          failure.kind !== 'passing' &&
          ids.length === 1 &&
          planB(runtime, { id: ids[0], start, sources, nodes }, failure);
        if (!next) return this.#recover(client, plans, failure, started);
        const job = next === 'present' ? this.inThePresent.build(plans, context) : this.build(plans, context, true);
        return [this.unlessLimitsChange(settings, job)];
      };
      const built = await runtime.interruptions
        .allow(client, ids, this.isRetry, () => build(runtime, client, plans, context, start, allowance))
        .catch(recover);
      if (Array.isArray(built)) return built;
      await beforeRunning();
      await runtime.roster.reload(client, ids);
      if (built) runtime.scheduler.add(built);
      runtime.failures.succeeded(ids);
      return built ?? [];
    };
    const run = async (): Promise<Job[]> => {
      const start = this.startOf(sources);
      const outcome = await readings.during({ step: start.step, sources }, this.isRetryOf(start), (beforeRunning) =>
        runtime.resources.slow.use((client) =>
          attempt(client, { ...start, survivorsOnly: survivorsOnly && start.position === start.step }, beforeRunning),
        ),
      );
      if (Array.isArray(outcome)) return outcome;
      if (!(await settleIn(outcome, plans))) unsettled.add(outcome);
      return [];
    };
    return { round: this, ids, run: () => run().finally(() => plans.forEach(({ shape }) => building.delete(shape))) };
  }

  /** Whether it goes back to the start of profiles that have failed. */
  isRetryOf({ position, step }: Start): boolean {
    return this.isRetry && position === step;
  }
}
