import { remember } from '../../../common/collections.js';
import { Program } from '../../../rete/delta/program.js';
import type { Client, Context } from '../../database/database.js';
import { CANCELLED, type Failure, judge, LOCK_NOT_AVAILABLE, LOG_HAS_GAP } from '../../database/failures.js';
import { lockedSources } from '../../database/locks.js';
import { nextStride } from '../../log/strides.js';
import type { Moment } from '../../log/timeline.js';
import { Cost } from '../../scheduler/cost.js';
import type { Runtime } from '../../scheduler/runtime.js';
import type { Dispatchers } from '../matching/dispatchers.js';
import { eject, revise } from './departures.js';
import { defineProgram, prepareDispatchers, runProgram } from './lane-program.js';
import type { Layout } from './layout.js';

const TICK_MS = 250;
const REFRESH_MS = 60_000;
const RETRY_MS = 100;
/** For how long the readers of a locked table may hold up the rest of their lane. */
const PATIENCE_MS = 1000;

type Action = (client: Client) => Promise<unknown>;

/** A part of the network with a position of its own. Whoever changes it, or its members' results, must hold it. */
export class Lane {
  held = false;
  /** How many tasks are waiting to hold it. */
  wanted = 0;
  /** The last demand for which timer profiles and clock-dependent data were brought up to date. */
  served = 0;
  #defined: { readonly layout: Layout; readonly program: Program; readonly sql: string } | undefined;
  #notBefore = 0;
  #stuckSince: number | undefined;
  #hasJustStepped = false;
  #refreshedAt = Date.now();
  readonly cost = new Cost();
  readonly #reportedAt = new Map<number, number>();

  constructor(
    readonly runtime: Runtime,
    readonly id: number,
    readonly context: Context,
    public layout: Layout,
    public at: Moment,
    readonly dispatchers: Dispatchers,
  ) {}

  get isEmpty(): boolean {
    return this.layout.parts.group.size === 0;
  }

  hasReached({ step, clock }: Moment): boolean {
    return this.isEmpty || (this.at.step >= step && this.at.clock >= clock);
  }

  /** The members of the groups whose own part of the network passes a test. */
  membersUsing(test: Parameters<Layout['groupsUsing']>[0]): number[] {
    return this.runtime.roster.membersOf(this.id, this.layout.groupsUsing(test));
  }

  /** What to do next on the way to `target`. Moves that need no SQL are made at once. With `exactly`, no tick is too small. */
  nextAction(target: Moment, exactly = false): Action | undefined {
    const {
      roster,
      resources: { timeline },
    } = this.runtime;
    while (!this.isEmpty && Date.now() >= this.#notBefore) {
      const revisions = timeline.revisions.filter(({ profile }) => roster.get(profile)?.lane === this.id);
      const due = revisions.filter(({ step }) => step <= this.at.step);
      if (due.length > 0) return (client) => this.#attempt(client, () => revise(this, client, due));
      if (this.dispatchers.unprepared.length > 0) return (client) => this.#prepare(client);
      const upto = revisions.reduce((least, { step }) => Math.min(least, step), target.step);
      if (this.at.step >= upto) return this.#report(target, exactly);

      // Under steady writes a lane never draws level, so syncs and timers get their turn between its steps.
      const report = this.#hasJustStepped ? this.#report(this.at, false) : undefined;
      this.#hasJustStepped = false;
      if (report) return report;

      const stride = nextStride(this.layout, this.at, timeline.between(this.at.step, upto), upto, target);
      if ('gaps' in stride)
        return (client) =>
          this.#attempt(client, () =>
            eject(
              this,
              client,
              this.membersUsing(({ sources }) => sources.some(({ source }) => stride.gaps.includes(source))),
            ),
          );
      if (stride.hasChanges || this.layout.network.usesClock)
        return async (client) => (this.#hasJustStepped = await this.#run(client, stride.to, stride.hasChanges));
      this.at = stride.to;
    }
    return undefined;
  }

  /** What is due at the lane's present step: a tick of the clock, data that shows the clock, and timer profiles. */
  #report(target: Moment, exactly: boolean): Action | undefined {
    const { roster, demand } = this.runtime;
    const { usesClock, showsClock } = this.layout.network;
    const isAsked = this.served < demand.number && this.at.step >= demand.step && target.clock >= demand.clock;
    const to = { step: this.at.step, clock: Math.max(this.at.clock, target.clock) };
    const refresh = showsClock && (isAsked || Date.now() - this.#refreshedAt > REFRESH_MS);
    const runs =
      refresh || (usesClock && to.clock > this.at.clock && (exactly || isAsked || to.clock - this.at.clock >= TICK_MS));
    const timers = roster
      .entries(roster.timers)
      .filter(
        ({ id, lane, everyMs }) =>
          lane === this.id && (isAsked || Date.now() - remember(this.#reportedAt, id, Date.now) >= (everyMs ?? 0)),
      )
      .map(({ id }) => id);
    if (!usesClock) this.at = to;
    if (!runs && timers.length === 0) {
      if (isAsked) this.served = demand.number;
      return undefined;
    }
    return async (client) => {
      if (runs && !(await this.#run(client, to, false, refresh))) return;
      if (
        timers.length > 0 &&
        !(await this.#attempt(client, () => client.query('SELECT argus_private.settle_deferred($1)', [timers])))
      )
        return;
      for (const id of timers) this.#reportedAt.set(id, Date.now());
      if (isAsked) this.served = demand.number;
    };
  }

  async advance(target: Moment, exactly = false): Promise<void> {
    for (
      let action = this.nextAction(target, exactly);
      action && !this.runtime.ended.aborted;
      action = this.nextAction(target, exactly)
    ) {
      await this.runtime.resources.fast.use(action);
    }
  }

  /** Most changes of layout only add or remove members, and leave the function as it is. */
  async #program(client: Client): Promise<Program> {
    const { layout } = this;
    if (this.#defined?.layout === layout) return this.#defined.program;
    const program = new Program(layout.network, (state) => layout.table(state));
    const { sql } = program;
    if (sql !== this.#defined?.sql) await defineProgram(client, this.id, sql);
    this.dispatchers.takeFilters(layout.network);
    this.#defined = { layout, program, sql };
    return program;
  }

  #prepare(client: Client): Promise<boolean> {
    const { context, dispatchers } = this;
    const timeLimit = this.runtime.settings.maxBuildMs;
    return this.#attempt(client, () => prepareDispatchers(client, { context, dispatchers, timeLimit }));
  }

  #run(client: Client, to: Moment, hasChanges: boolean, refresh = false): Promise<boolean> {
    const { id: lane, context, dispatchers, at: from } = this;
    return this.#attempt(client, async () => {
      const program = await this.#program(client);
      const [started, timeLimit, spent] = [performance.now(), this.runtime.settings.maxStepMs, this.cost.milliseconds];
      await runProgram(client, {
        lane,
        context,
        program,
        dispatchers,
        from,
        to,
        hasChanges,
        refresh,
        timeLimit,
        spent,
      });
      this.cost.add(performance.now() - started);
      [this.at, this.#stuckSince] = [to, undefined];
      if (refresh) this.#refreshedAt = Date.now();
    });
  }

  /** If the work fails, the lane waits a moment or ejects the profiles to blame. */
  async #attempt(client: Client, work: () => Promise<unknown>): Promise<boolean> {
    const allowance = this.runtime.allowance('step');
    try {
      await work();
      return true;
    } catch (error) {
      const failure = await judge(client, error, allowance);
      const { code, message } = failure.error;
      const culprits = await this.#culprits(client, failure);
      if (culprits.length === 0 && failure.kind === 'passing') {
        this.runtime.resources.log.debug({ lane: this.id, err: error }, 'a step will be tried again');
        this.#notBefore = Date.now() + RETRY_MS;
      } else {
        this.runtime.resources.log.warn(
          { lane: this.id, profiles: culprits.length, code, cause: message },
          'a step failed; these profiles will be computed afresh',
        );
        await eject(this, client, culprits, code === LOCK_NOT_AVAILABLE);
        if (code === CANCELLED) for (const id of culprits) this.runtime.roster.overran.add(id);
      }
      return false;
    }
  }

  /** They are computed afresh away from the others, so blaming too many costs time and nothing else. */
  #blame({ error, profile }: Exclude<Failure, { kind: 'passing' }>): number[] {
    if (profile !== undefined) return [profile];
    const suspects =
      this.dispatchers.blamedFor(error) ?? this.membersUsing(({ nodes }) => nodes.some(({ id }) => id === error.hint));
    return suspects.length > 0 ? suspects : this.runtime.roster.membersOf(this.id);
  }

  async #culprits(client: Client, failure: Failure): Promise<number[]> {
    if (failure.kind !== 'passing') return this.#blame(failure);
    if (failure.error.code === LOG_HAS_GAP) return this.membersUsing(({ directSources }) => directSources.length > 0);
    if (failure.error.code !== LOCK_NOT_AVAILABLE || Date.now() - (this.#stuckSince ??= Date.now()) < PATIENCE_MS)
      return [];
    const locked = await lockedSources(client, this.layout.sources);
    const readers = this.membersUsing(({ directSources }) =>
      directSources.some(({ source }) => locked.includes(source)),
    );
    return readers.length < this.dispatchers.members.size ? readers : [];
  }

  /** Stores a new layout in the caller's transaction. The caller adopts it after the commit. */
  async store(client: Client, layout: Layout): Promise<Layout> {
    if (layout.parts.group.size === 0) await client.query('DELETE FROM argus_private.lanes WHERE id = $1', [this.id]);
    else if (layout !== this.layout) await layout.save(client, this.id, this.layout);
    return layout;
  }
}
