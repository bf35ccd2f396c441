import { remember, sum } from '../../rete/collections.js';
import { blame } from './blame.js';
import { type Client, type Context, timestampSql, transaction, valueOf } from './database.js';
import { diagnose } from './failures.js';
import { defineProgram, type Run, runProgram } from './lane-program.js';
import type { Layout } from './layout.js';
import { withdraw } from './members.js';
import type { Term } from './term.js';
import type { Moment, Revision, Step } from './timeline.js';

const MAX_STEP_ROWS = 50_000;
const TICK_MS = 250;
const REFRESH_MS = 60_000;
const RETRY_MS = 200;
/** In a replay, the clock is brought up to a step on its own if it is this far behind. */
const REPLAY_PAUSE_MS = 1000;

type Action = (client: Client) => Promise<void>;

/** A part of the network with a position of its own. Whoever changes it, or its members' results, must hold it. */
export class Lane {
  held = false;
  /** How many tasks are waiting to hold it. */
  wanted = 0;
  /** The last demand for which timer profiles and clock-dependent data were brought up to date. */
  served = 0;
  #defined: Layout | undefined;
  #notBefore = 0;
  #refreshedAt = Date.now();
  readonly #reportedAt = new Map<number, number>();

  constructor(readonly term: Term, readonly id: number, readonly context: Context, public layout: Layout, public at: Moment) {}

  get isEmpty(): boolean {
    return this.layout.parts.group.size === 0;
  }

  hasReached({ step, clock }: Moment): boolean {
    return this.isEmpty || (this.at.step >= step && this.at.clock >= clock);
  }

  #own(ids: Iterable<number>): number[] {
    return [...ids].filter((id) => this.term.roster.get(id)?.lane === this.id);
  }

  #rowsIn({ batches }: Step): number {
    return sum(batches.filter(({ source }) => this.layout.sources.includes(source)).map(({ rows }) => rows));
  }

  #gapsIn({ batches }: Step): number[] {
    return batches.filter(({ source, gap }) => gap && this.layout.sources.includes(source)).map(({ source }) => source);
  }

  /** The steps to take as one. */
  #nextSteps(upto: number): Step[] {
    const steps = this.term.resources.timeline.between(this.at.step, upto);
    let rows = 0;
    const end = steps.findIndex((step, i) => {
      rows += this.#rowsIn(step);
      return i > 0 && (steps[i - 1].cut || rows > MAX_STEP_ROWS || this.#gapsIn(step).length > 0);
    });
    return end < 0 ? steps : steps.slice(0, end);
  }

  /** What to do next on the way to `target`. Moves that need no SQL are made at once. With `exactly`, no tick is too small. */
  nextAction(target: Moment, exactly = false): Action | undefined {
    const { roster, resources: { timeline } } = this.term;
    while (!this.isEmpty && Date.now() >= this.#notBefore) {
      const revisions = timeline.revisions.filter(({ profile }) => roster.get(profile)?.lane === this.id);
      const due = revisions.filter(({ step }) => step <= this.at.step);
      if (due.length > 0) return (client) => this.#revise(client, due);
      const upto = revisions.reduce((least, { step }) => Math.min(least, step), target.step);
      if (this.at.step >= upto) return this.#idleAction(target, exactly);

      const steps = this.#nextSteps(upto);
      const [first, last] = [steps.at(0), steps.at(-1)];
      const gaps = first ? this.#gapsIn(first) : [];
      if (gaps.length > 0) return (client) => this.eject(client, roster.membersOf(this.id, this.layout.groupsUsing(({ sources }) => sources.some(({ source }) => gaps.includes(source)))));
      const { usesClock } = this.layout.network;
      if (usesClock && first?.cut && first.firstAt - this.at.clock > REPLAY_PAUSE_MS) return (client) => this.#run(client, { step: this.at.step, clock: first.firstAt }, false);
      const to = { step: last?.step ?? upto, clock: Math.max(this.at.clock, last && (last.cut || last.step < target.step) ? last.clock : target.clock) };
      const hasChanges = steps.some((step) => this.#rowsIn(step) > 0);
      if (hasChanges || usesClock) return (client) => this.#run(client, to, hasChanges);
      this.at = to;
    }
    return undefined;
  }

  #idleAction(target: Moment, exactly: boolean): Action | undefined {
    const { roster, demand } = this.term;
    const { usesClock, showsClock } = this.layout.network;
    const isAsked = this.served < demand.number && this.at.step >= demand.step && target.clock >= demand.clock;
    const to = { step: this.at.step, clock: Math.max(this.at.clock, target.clock) };
    const refresh = showsClock && (isAsked || Date.now() - this.#refreshedAt > REFRESH_MS);
    const ticks = usesClock && to.clock > this.at.clock && (exactly || isAsked || to.clock - this.at.clock >= TICK_MS);
    const timers = this.#own(roster.timers);
    const due = timers.filter((id) => isAsked || Date.now() - remember(this.#reportedAt, id, Date.now) >= (roster.get(id)?.everyMs ?? 0));
    if (!usesClock) this.at = to;
    if (!ticks && !refresh && due.length === 0) {
      if (isAsked) this.served = demand.number;
      return undefined;
    }
    return async (client) => {
      if (ticks || refresh) await this.#run(client, to, false, refresh);
      if (this.at !== to && (ticks || refresh)) return;
      if (due.length > 0 && !(await this.#attempt(client, () => client.query('SELECT argus_private.settle_deferred($1)', [due])))) return;
      for (const id of due) this.#reportedAt.set(id, Date.now());
      if (isAsked) this.served = demand.number;
    };
  }

  async advance(target: Moment, exactly = false): Promise<void> {
    for (let action = this.nextAction(target, exactly); action && !this.term.ended.aborted; action = this.nextAction(target, exactly)) {
      await this.term.resources.fast.use(action);
    }
  }

  async #run(client: Client, to: Moment, hasChanges: boolean, refresh = false): Promise<void> {
    const { roster, settings } = this.term;
    const members = sum([...roster.groupsIn(this.id).values()].map(({ size }) => size));
    const run: Run = { from: this.at, to, hasChanges, refresh, members, timeLimit: settings.maxStepMs };
    const succeeded = await this.#attempt(client, async () => {
      if (this.#defined !== this.layout) await defineProgram(client, this.id, this.context, this.layout);
      this.#defined = this.layout;
      await runProgram(client, this.id, this.layout, run);
    }, run);
    if (succeeded) this.at = to;
    if (succeeded && refresh) this.#refreshedAt = Date.now();
  }

  /** If the work fails, the lane waits a moment or ejects the profiles to blame. */
  async #attempt(client: Client, work: () => Promise<unknown>, run?: Run): Promise<boolean> {
    const { roster, settings, resources: { log } } = this.term;
    const allowance = { started: Date.now(), milliseconds: settings.maxStepMs, setting: 'max_step_time' };
    try {
      await work();
      return true;
    } catch (error) {
      const failure = diagnose(error, allowance);
      if (failure.kind === 'passing' && (error as { code?: string }).code !== 'AR003') {
        log.debug({ lane: this.id, err: error }, 'a step will be tried again');
        this.#notBefore = Date.now() + RETRY_MS;
        return false;
      }
      const culprits = failure.kind === 'passing' ? roster.membersOf(this.id, this.layout.groupsUsing(({ directSources }) => directSources.length > 0)) : await blame(failure, {
        layout: this.layout,
        membersOf: (groups) => roster.membersOf(this.id, groups),
        failingBlock: async (trial) => run && runProgram(client, this.id, this.layout, { ...run, trial }).then(() => undefined, (again: unknown) => (diagnose(again).error as { hint?: string }).hint),
      });
      log.warn({ lane: this.id, profiles: culprits.length, code: (error as { code?: string }).code, cause: failure.error.message }, 'a step failed; these profiles will be computed afresh');
      await this.eject(client, culprits);
      return false;
    }
  }

  async #revise(client: Client, revisions: readonly Revision[]): Promise<void> {
    const ids = revisions.map(({ profile }) => profile);
    await this.#attempt(client, async () => {
      await this.#remove(client, ids, () => client.query('SELECT argus_private.apply_revisions($1)', [revisions.map(({ id }) => id)]));
      this.term.resources.timeline.applied(revisions);
    });
  }

  /** Sends profiles back to be computed afresh: from this lane's position if `replay`, else from the present. */
  async eject(client: Client, ids: readonly number[], replay = false): Promise<void> {
    await this.#remove(client, ids, () => client.query(
      `UPDATE argus_private.runs SET state = 'pending', from_step = $2, from_clock = ${timestampSql(this.at.clock)} WHERE id = ANY ($1)`,
      [ids, replay ? this.at.step : null],
    ));
  }

  /** Makes a change to some profiles, and takes out those that it leaves no longer active, with all that only they used. */
  async #remove(client: Client, ids: readonly number[], change: () => Promise<unknown>): Promise<void> {
    const { roster } = this.term;
    const layout = await transaction(client, async () => {
      await change();
      const leaving = new Set(await valueOf<number[]>(
        client, `SELECT ARRAY(SELECT id::float8 FROM unnest($1::bigint[]) AS id WHERE NOT EXISTS (SELECT FROM argus_private.runs r WHERE r.id = id.id AND r.state = 'active'))`, [ids],
      ));
      await withdraw(client, [...leaving]);
      const kept = this.layout.keeping(({ id }) => roster.membersOf(this.id, [id]).some((member) => !leaving.has(member)));
      return kept.parts.group.size === this.layout.parts.group.size ? this.layout : this.store(client, kept);
    });
    await roster.reload(client, ids);
    this.layout = layout;
    this.term.hasLeftovers = true;
  }

  /** Stores a new layout in the caller's transaction. The caller adopts it after the commit. */
  async store(client: Client, layout: Layout): Promise<Layout> {
    if (layout.parts.group.size === 0) await client.query('DELETE FROM argus_private.lanes WHERE id = $1', [this.id]);
    else await layout.save(client, this.id, this.layout);
    return layout;
  }
}
