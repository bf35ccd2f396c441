// Takes pending profiles, and failed ones that are due for a retry, through checking, planning and building.
import { groupBy, split } from '../../rete/collections.js';
import type { Attempts } from './attempts.js';
import { build, type Start } from './build.js';
import type { Client, Context } from './database.js';
import { contextKey, type Definition, loadDefinitions } from './definitions.js';
import { diagnose, type Failure } from './failures.js';
import type { Lanes } from './lanes.js';
import { settleIn } from './merge.js';
import { isPlainFilter, type Plan, Planner, type Refusal } from './planner.js';
import type { Reruns } from './reruns.js';
import type { Entry } from './roster.js';
import type { Demand, Term, Worker } from './term.js';
import type { Moment } from './timeline.js';
import type { Watchman } from './watchman.js';

/** Work on some claimed profiles. It may hand them on to further jobs. */
interface Job {
  readonly ids: readonly number[];
  readonly isRetry: boolean;
  run(): Promise<Job[]>;
}

/** What the profiles of one round have in common. */
interface Round {
  readonly planner: Planner;
  readonly from: Moment | null;
  readonly isRetry: boolean;
}

const CONCURRENT = 3;
const MAX_ROUND = 20_000;

/**
 * Profiles that start at different steps can still be built together. New ones without backfill start from the earliest,
 * and stay silent until their own; new ones with backfill start from the latest.
 */
function roundOf({ from, fresh, backfill }: Entry): string {
  return from ? (fresh ? `new ${backfill}` : String(from.step)) : 'present';
}

export class Admissions implements Worker {
  readonly #queue: Job[] = [];
  readonly #running = new Set<Job>();
  readonly #starts = new Set<Start>();
  /** Profiles that are rerun only because their plan raised an error. They get another chance. */
  readonly #fallen = new Set<number>();
  readonly term: Term;

  constructor(readonly lanes: Lanes, readonly reruns: Reruns, readonly attempts: Attempts, readonly watchman: Watchman) {
    this.term = lanes.term;
  }

  /** The steps from which a build is reading the logs, or is about to. */
  get stepsInUse(): number[] {
    return [...[...this.#starts].map(({ step }) => step), ...this.term.roster.entries(this.term.roster.pending).flatMap(({ from }) => from?.step ?? [])];
  }

  hasReached({ step }: Demand): boolean {
    const isOwed = ({ fresh, from }: Entry): boolean => !fresh || !from || from.step <= step;
    const { roster } = this.term;
    return !roster.entries(roster.pending).some(isOwed) && [...this.#running].every(({ isRetry, ids }) => isRetry || !roster.entries(ids).some((entry) => entry.state === 'active'));
  }

  #enqueue(job: Job): void {
    for (const id of job.ids) this.term.roster.busy.add(id);
    this.#queue.push(job);
  }

  pump(): void {
    while (this.#running.size < CONCURRENT) {
      // Retries keep to one connection, so that a runaway query never holds up a new profile.
      const mayRetry = ![...this.#running].some(({ isRetry }) => isRetry);
      if (this.#queue.every(({ isRetry }) => isRetry)) this.#startRound(mayRetry && this.#queue.length === 0);
      const at = this.#queue.findIndex(({ isRetry }) => mayRetry || !isRetry);
      if (at < 0) return;
      const [job] = this.#queue.splice(at, 1);
      this.#running.add(job);
      this.term.spawn(async () => {
        const next = await job.run();
        for (const id of job.ids) this.term.roster.busy.delete(id);
        next.forEach((each) => this.#enqueue(each));
        this.#running.delete(job);
      });
    }
  }

  #startRound(mayRetry: boolean): void {
    const { roster, resources: { timeline } } = this.term;
    if (roster.pending.size + roster.failed.size + this.#fallen.size === 0) return;
    for (const id of this.#fallen) if (!roster.reruns.has(id)) this.#fallen.delete(id);
    const revised = new Set(timeline.revisions.map(({ profile }) => profile));
    const free = (ids: Iterable<number>): Entry[] => roster.entries([...ids].filter((id) => !roster.busy.has(id) && !revised.has(id) && this.attempts.mayTry(id)));
    const [pending] = [...groupBy(free(roster.pending), roundOf).values(), []];
    const retries = mayRetry && pending.length === 0 ? free([...roster.failed, ...this.#fallen]).filter((entry) => this.attempts.isRetryDue(entry)) : [];
    const entries = [...pending, ...retries].slice(0, MAX_ROUND);
    if (entries.length === 0) return;
    const from = entries.map((entry) => entry.from).reduce((a, b) => (a && b && a.step < b.step === entries[0].backfill ? b : a));
    const round = { planner: new Planner(this.lanes), from, isRetry: pending.length === 0 };
    const ids = entries.map(({ id }) => id);
    this.#enqueue(this.#job(round, ids, async (client) => this.#plan(client, round, await this.#check(client, ids), false), () => this.watchman.track(ids)));
  }

  #job({ isRetry }: Round, ids: readonly number[], work: (client: Client) => Promise<Job[]>, before?: () => Promise<void>): Job {
    const run = async (): Promise<Job[]> => {
      await before?.();
      return this.term.resources.slow.use(async (client) => {
        const started = Date.now();
        return work(client).catch(async (error: unknown) => {
          await this.attempts.record(client, ids, diagnose(error), started);
          return [];
        });
      });
    };
    return { ids, isRetry, run };
  }

  /** A table or a right may have changed since registration. One profile of each shape and owner shows whether it has. */
  async #check(client: Client, ids: readonly number[]): Promise<Definition[]> {
    const { roster } = this.term;
    const loaded = await loadDefinitions(client, ids);
    const started = Date.now();
    const faults: { id: number; failure: Failure }[] = [];
    const isUnchanged = (id: number): Promise<boolean> =>
      client.query<{ same: boolean }>('SELECT analysis = argus_private.reanalyze(id) AS same FROM argus.profiles WHERE id = $1', [id]).then(
        ({ rows }) => rows.at(0)?.same === true,
        (error: unknown) => faults.push({ id, failure: diagnose(error) }) < 0,
      );
    const changed = new Set<number>();
    for (const [first, ...others] of groupBy(loaded, ({ shape, owner, stale, id }) => (stale || roster.failed.has(id) ? id : `${shape} ${owner}`)).values()) {
      if (await isUnchanged(first.id)) continue;
      changed.add(first.id);
      for (const { id } of others) if (!(await isUnchanged(id))) changed.add(id);
    }
    for (const alike of groupBy(faults, ({ failure }) => failure.error.message).values()) await this.attempts.record(client, alike.map(({ id }) => id), alike[0].failure, started);
    const [known, faulty] = [new Set(loaded.map(({ id }) => id)), new Set(faults.map(({ id }) => id))];
    // Those that are edited or redefined come round again, once their new tables are being followed.
    this.attempts.postpone(ids.filter((id) => !known.has(id)));
    await roster.reload(client, [...changed].filter((id) => !faulty.has(id)));
    return loaded.filter(({ id }) => !changed.has(id));
  }

  async #plan(client: Client, round: Round, profiles: readonly Definition[], alone: boolean): Promise<Job[]> {
    const outcomes: (Plan | Refusal)[] = [];
    for (const alike of groupBy(profiles, ({ shape }) => shape).values()) outcomes.push(...(await round.planner.plan(client, alike, alone)));
    const [filters, others] = split(outcomes.filter((outcome) => 'compiled' in outcome), ({ compiled }) => isPlainFilter(compiled));
    const together = groupBy(filters, ({ compiled, newcomers }) => `${compiled.production.root} ${contextKey(newcomers[0].context)}`);
    return [
      ...[...together.values(), ...others.map((plan) => [plan])].map((plans) => this.#buildJob(round, plans, plans[0].newcomers[0].context)),
      ...outcomes.filter((outcome) => 'reason' in outcome).flatMap(({ reason, profiles: refused }) => refused.map((profile) => this.#rerunJob(round, profile, reason, false))),
    ];
  }

  #rerunJob(round: Round, profile: Definition, reason: string, hasFallen: boolean): Job {
    return this.#job(round, [profile.id], async (client) => {
      const started = Date.now();
      this.#fallen.delete(profile.id);
      if ((await this.reruns.run(client, profile, undefined, reason)) && hasFallen) {
        this.#fallen.add(profile.id);
        this.attempts.noteSetback([profile.id], started);
      }
      return [];
    });
  }

  #startOf({ from }: Round, plans: readonly Plan[]): Start {
    const { timeline } = this.term.resources;
    const sources = plans.flatMap(({ compiled }) => compiled.nodes.flatMap((node) => (node.op === 'source' ? [node.source] : [])));
    return from && timeline.reachesBack(sources, from.step) ? { ...from, position: from.step } : { ...timeline.horizon, position: timeline.horizon.step + 1 };
  }

  /** A failure is narrowed down by halves. If one profile's plan raises an error, its query gets the last word. */
  async #recover(client: Client, round: Round, plans: readonly Plan[], failure: Failure, started: number): Promise<Job[]> {
    const profiles = plans.flatMap(({ newcomers }) => newcomers);
    const ids = profiles.map(({ id }) => id);
    const again = (some: readonly Definition[]): Job => this.#job(round, some.map(({ id }) => id), (next) => this.#plan(next, round, some, true));
    if (failure.kind === 'passing' || profiles.length === 0) {
      await this.attempts.record(client, ids, failure, started);
      return [];
    }
    if (profiles.length > 1 || plans.some(({ movers }) => movers.length > 0)) {
      const middle = ids.toSorted((a, b) => a - b)[ids.length >> 1];
      return split(profiles, ({ id }) => (failure.profile === undefined ? id < middle : id === failure.profile)).filter(({ length }) => length > 0).map(again);
    }
    if (failure.kind === 'limit') {
      await this.attempts.record(client, ids, failure, started);
      return [];
    }
    this.term.resources.log.info({ profile: ids[0], cause: failure.message }, 'a plan raised an error; the query itself will be tried');
    return [this.#rerunJob(round, profiles[0], `its incremental plan raises an error (${failure.error.code ?? ''}) that the query does not`, true)];
  }

  #buildJob(round: Round, plans: readonly Plan[], context: Context): Job {
    const { roster, settings, resources: { slow } } = this.term;
    const ids = plans.flatMap(({ newcomers }) => newcomers.map(({ id }) => id));
    const run = async (): Promise<Job[]> => {
      const start = this.#startOf(round, plans);
      this.#starts.add(start);
      const outcome = await slow.use(async (client) => {
        const started = Date.now();
        try {
          const lane = await build(this.term, client, plans, context, start);
          await roster.reload(client, ids);
          this.lanes.add(lane);
          return lane;
        } catch (error) {
          return this.#recover(client, round, plans, diagnose(error, { started, milliseconds: settings.maxBuildMs, setting: 'max_build_time' }), started);
        }
      });
      this.#starts.delete(start);
      if (Array.isArray(outcome)) return outcome;
      await settleIn(this.lanes, outcome, plans);
      return [];
    };
    return { ids, isRetry: round.isRetry, run };
  }

  /** Moves a running group to a new plan. */
  replan(plan: Plan, context: Context): void {
    this.#enqueue(this.#buildJob({ planner: new Planner(this.lanes), from: null, isRetry: true }, [plan], context));
  }
}
