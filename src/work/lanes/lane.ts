// A lane is a part of the network with a position of its own. The scheduler steps it in one transaction at a time.
import { remember } from '../../../common/collections.js';
import { Program } from '../../../rete/delta/program.js';
import { contextKey } from '../../catalog/definitions.js';
import type { Client, Context } from '../../database/database.js';
import { type Failure, isValueError, LOCK_NOT_AVAILABLE, LOG_HAS_GAP } from '../../database/failures.js';
import { lockedSources } from '../../database/locks.js';
import type { Pool } from '../../database/pool.js';
import { call, queries } from '../../database/queries.js';
import { Overrun } from '../../database/statements.js';
import type { Moment } from '../../log/timeline.js';
import { Patience } from '../../scheduler/patience.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { Timers } from '../../scheduler/timers.js';
import type { Capacity, Decision, Replay, Turn, Worker } from '../../scheduler/worker.js';
import type { Dispatchers } from '../matching/dispatchers.js';
import { SharedFeatures } from '../matching/shared-features.js';
import { bodyOf, defineProgram, prepareDispatchers } from './lane-program.js';
import type { Layout } from './layout.js';
import { withdraw } from './members.js';
import { QuietSteps } from './quiet-steps.js';
import { setApart } from './set-apart.js';
import { takeStep } from './step.js';

/** How many slow lanes may step beside the quick ones. */
export const SLOW_LANES = 4;
/** The patience of each attempt at a step. One may end before a culprit has had time to stand out. */
const LOOKS = [1, 2, Infinity];
const TICK_MS = 250;
const REFRESH_MS = 60_000;
/** For how long the readers of a locked table may hold up the rest of their lane. */
const LOCK_PATIENCE_MS = 1000;

/** For each engine, by the lanes' settings. */
const sharedFeatures = new WeakMap<Runtime, Map<string, SharedFeatures>>();

export class Lane implements Worker, Replay {
  readonly kind = 'lane';
  readonly readsLog = true;
  readonly replay = this;
  readonly #timers: Timers;
  readonly #patience = new Patience();
  readonly #quiet: QuietSteps;
  readonly #shared: SharedFeatures;
  #defined: { readonly layout: Layout; readonly program: Program; readonly sql: string } | undefined;
  #stuckSince: number | undefined;
  #refreshedAt: number;

  constructor(
    readonly runtime: Runtime,
    readonly id: number,
    readonly context: Context,
    public layout: Layout,
    public at: Moment,
    readonly dispatchers: Dispatchers,
  ) {
    this.#timers = new Timers(runtime);
    this.#quiet = new QuietSteps(runtime.resources.timeline);
    const byContext = remember(sharedFeatures, runtime, () => new Map<string, SharedFeatures>());
    this.#shared = remember(byContext, contextKey(context), () => new SharedFeatures());
    this.#refreshedAt = runtime.clock.now();
  }

  get capacity(): Capacity {
    const { connections } = this.runtime.resources;
    return { quick: connections, total: connections + SLOW_LANES };
  }

  get pool(): Pool {
    return this.runtime.resources.fast;
  }

  get sources(): readonly number[] {
    return this.layout.sources;
  }

  get isEmpty(): boolean {
    return this.layout.parts.group.size === 0;
  }

  get size(): number {
    return this.dispatchers.members.size;
  }

  get usesClock(): boolean {
    return this.layout.network.usesClock;
  }

  /** Its profiles have held others up, so it merges with no other lane. */
  get isApart(): boolean {
    return [...this.runtime.roster.apart].some((id) => this.has(id));
  }

  has(profile: number): boolean {
    return this.runtime.roster.get(profile)?.lane === this.id;
  }

  /** The members of the groups whose own part of the network passes a test. */
  membersUsing(test: Parameters<Layout['groupsUsing']>[0]): number[] {
    return this.runtime.roster.membersOf(this.id, this.layout.groupsUsing(test));
  }

  readersOf(sources: readonly number[]): number[] {
    return this.membersUsing((network) => network.sources.some(({ source }) => sources.includes(source)));
  }

  /** Whether the network must run. The clock alone makes it run only a few times a second. */
  #moves({ to, hasChanges, demand, isExact }: Turn): boolean {
    if (hasChanges || !this.usesClock) return hasChanges;
    const tick = to.clock - this.at.clock;
    return to.step > this.at.step || tick >= (isExact || this.at.clock < (demand?.clock ?? 0) ? 1 : TICK_MS);
  }

  /** Whether the alerts whose data shows the clock are to be brought up to date. */
  #refreshes({ demand }: Turn): boolean {
    const isOld = this.runtime.clock.now() - this.#refreshedAt > REFRESH_MS;
    return (demand !== undefined || isOld) && this.layout.network.showsClock;
  }

  #dueTimers({ demand }: Turn): number[] {
    return [...this.runtime.roster.timers].filter((id) => this.has(id) && (demand || this.#timers.isDue(id)));
  }

  decide(turn: Turn): Decision {
    const hasWork = this.#moves(turn) || this.#refreshes(turn) || this.#dueTimers(turn).length > 0;
    return hasWork || this.dispatchers.unprepared.length > 0 ? 'step' : 'skip';
  }

  skip(to: Moment): void {
    if (!this.usesClock) this.at = to;
  }

  async step(client: Client, turn: Turn): Promise<boolean> {
    const { context, dispatchers, runtime } = this;
    if (dispatchers.unprepared.length > 0)
      await prepareDispatchers(client, { context, dispatchers, timeLimit: runtime.settings.maxBuildMs });
    if (!this.#moves(turn)) this.skip(turn.to);
    else if (!(await this.#run(client, turn.to, turn.hasChanges, false))) return false;
    if (this.#refreshes(turn)) {
      if (!(await this.#run(client, turn.to, false, true))) return false;
      this.#refreshedAt = runtime.clock.now();
    }
    const timers = this.#dueTimers(turn);
    if (timers.length > 0) await call(client, 'settle_deferred', timers);
    this.#timers.reset(timers);
    return true;
  }

  /** Most changes of layout only add or remove members, and leave the function as it is. */
  async #program(client: Client, netsLogs: boolean): Promise<Program> {
    const { layout } = this;
    if (this.#defined?.layout === layout && this.#defined.program.netsLogs === netsLogs) return this.#defined.program;
    const program = new Program(layout.network, (state) => layout.table(state), netsLogs);
    const sql = bodyOf(program, this.context);
    if (sql !== this.#defined?.sql) await defineProgram(client, this.id, sql);
    this.dispatchers.takeFilters(layout.network);
    this.#defined = { layout, program, sql };
    return program;
  }

  /** Returns false if it stopped to set some slow profiles apart. */
  async #run(client: Client, to: Moment, hasChanges: boolean, refresh: boolean, netsLogs = false): Promise<boolean> {
    const { id: lane, context, dispatchers, at: from, runtime } = this;
    const program = await this.#program(client, netsLogs);
    const rows = runtime.resources.timeline.rowsBetween(this.sources, from.step, to.step);
    const shared = this.isApart ? undefined : this.#shared;
    const run = { lane, context, program, dispatchers, shared, from, to, hasChanges, refresh };
    const timeLimit = runtime.settings.maxStepMs;
    const patienceMs =
      dispatchers.members.size > 1 ? this.#patience.forStep(rows, runtime.scheduler.crowding) : Infinity;
    for (const factor of LOOKS) {
      const [started, isFirst] = [runtime.clock.now(), factor === LOOKS[0]];
      const bounded = { ...run, timeLimit, patienceMs: factor * patienceMs };
      try {
        if (netsLogs || !isFirst) await takeStep(client, bounded);
        else if (!(await this.#quiet.attempt(client, bounded, rows)))
          this.#quiet.note(await takeStep(client, bounded), rows);
      } catch (error) {
        // The value may be in a row that came and went within the step, which no query could have seen.
        if (!netsLogs && rows > 1 && isValueError(error)) return this.#run(client, to, hasChanges, refresh, true);
        if (!(error instanceof Overrun)) throw error;
        const slow = this.#slowMembers(error, bounded.patienceMs);
        if (slow.length === 0 || slow.length >= dispatchers.members.size) continue;
        this.#patience.noteCulprit();
        await setApart(client, this, slow);
        return false;
      }
      if (!isFirst) this.#patience.noteInnocent(rows, runtime.clock.now() - started);
      this.#patience.noteStep(rows, runtime.clock.now() - started);
      break;
    }
    [this.at, this.#stuckSince] = [to, undefined];
    return true;
  }

  #usersOf(node: string | undefined): number[] {
    return this.membersUsing(({ nodes }) => nodes.some(({ id }) => id === node));
  }

  /** A node that was cancelled is to blame only if it had taken most of the time. */
  #slowMembers(overrun: Overrun, patienceMs: number): number[] {
    const { table: node, column: milliseconds } = overrun.cause;
    return this.dispatchers.blamedFor(overrun) ?? (Number(milliseconds) > patienceMs / 2 ? this.#usersOf(node) : []);
  }

  async blame(client: Client, failure: Failure): Promise<readonly number[]> {
    const { error } = failure;
    if (failure.kind !== 'passing') {
      const suspects = failure.profiles ?? this.dispatchers.blamedFor(error) ?? this.#usersOf(error.table);
      return suspects.length > 0 ? suspects : this.runtime.roster.membersOf(this.id);
    }
    if (error.code === LOG_HAS_GAP) return this.membersUsing(({ directSources }) => directSources.length > 0);
    const now = this.runtime.clock.now();
    if (error.code !== LOCK_NOT_AVAILABLE || now - (this.#stuckSince ??= now) < LOCK_PATIENCE_MS) return [];
    const locked = await lockedSources(client, this.sources);
    const readers = this.membersUsing(({ directSources }) =>
      directSources.some(({ source }) => locked.includes(source)),
    );
    return readers.length < this.dispatchers.members.size ? readers : [];
  }

  /** The layout without the groups that have no members but these. */
  layoutWithout(profiles: ReadonlySet<number>): Layout {
    const { roster } = this.runtime;
    return this.layout.keeping(({ id }) => roster.membersOf(this.id, [id]).some((member) => !profiles.has(member)));
  }

  async remove(client: Client, profiles: readonly number[]): Promise<() => void> {
    await withdraw(client, profiles);
    const layout = this.layoutWithout(new Set(profiles));
    await this.store(client, layout);
    return () => {
      this.layout = layout;
      for (const id of profiles) this.dispatchers.delete(id);
    };
  }

  /** Stores a new layout in the caller's transaction. The caller adopts it after the commit. */
  async store(client: Client, layout: Layout): Promise<void> {
    if (layout.parts.group.size === 0)
      await queries(client).deleteFrom('argus_private.lanes').where('id', '=', this.id).execute();
    else if (layout !== this.layout) await layout.save(client, this.id, this.layout);
  }
}
