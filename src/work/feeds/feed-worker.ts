// A feed as the scheduler sees it: the patterns on one input, and their position.
import type { Results } from '../../../patterns/feed/feed.js';
import { type Client, transaction } from '../../database/database.js';
import { type Failure, LOG_HAS_GAP } from '../../database/failures.js';
import type { Pool } from '../../database/pool.js';
import { call, queries } from '../../database/queries.js';
import type { Moment } from '../../log/timeline.js';
import { Patience } from '../../scheduler/patience.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { Timers } from '../../scheduler/timers.js';
import type { Decision, Replay, Turn, Worker } from '../../scheduler/worker.js';
import { Fairness } from './matching/fairness.js';
import { PatternSession } from './matching/session.js';
import type { FeedMember } from './member.js';
import type { Stepper } from './stepper.js';

/** How often a surrounding query that reads the clock is run. */
const CLOCK_MS = 1000;

export class FeedWorker implements Worker, Replay {
  readonly kind = 'feed';
  readonly readsLog = true;
  readonly capacity = { quick: 2, total: 4 };
  readonly replay = this;
  readonly #timers: Timers;
  readonly #patience = new Patience();
  /** The members whose surrounding query has changes to see. */
  readonly #stale: Set<FeedMember>;
  /** Up to this step a profile's start may lie ahead, so no timer puts anything off. */
  readonly #newUntil: number;

  /** While it has `withheld`, its profiles are still another feed's, and it only adds to their whole results there. */
  constructor(
    readonly runtime: Runtime,
    readonly stepper: Stepper,
    public at: Moment,
    public withheld?: Results,
  ) {
    this.#timers = new Timers(runtime);
    this.#stale = new Set(stepper.needsAll ? stepper.members.values() : []);
    this.#newUntil = runtime.resources.timeline.horizon.step;
  }

  get id(): number {
    return this.stepper.id;
  }

  get pool(): Pool {
    return this.runtime.resources.slow;
  }

  get profiles(): number[] {
    return [...this.stepper.members.keys()];
  }

  get sources(): readonly number[] {
    return this.stepper.sources;
  }

  get size(): number {
    return this.stepper.members.size;
  }

  get isEmpty(): boolean {
    return this.size === 0;
  }

  get usesClock(): boolean {
    return this.stepper.timesOut;
  }

  has(profile: number): boolean {
    return !this.withheld && this.stepper.members.has(profile);
  }

  readersOf(): number[] {
    return this.#suspects(this.profiles);
  }

  /** A feed that is still being merged is given up instead. Its profiles go on in their own. */
  #suspects(profiles: number[]): number[] {
    if (!this.withheld) return profiles;
    this.stepper.remove(this.profiles);
    return [];
  }

  #moves({ to, hasChanges }: Turn): boolean {
    return hasChanges || (this.stepper.timesOut && this.stepper.nextDue < to.clock * 1000);
  }

  /** The timer profiles that are to report, or the surrounding queries that are to run. */
  #dueMembers({ demand }: Turn): FeedMember[] {
    const { members, needsAll } = this.stepper;
    if (this.withheld) return [];
    const isDue = (id: number, usualMs = 0): boolean => demand !== undefined || this.#timers.isDue(id, usualMs);
    if (!needsAll)
      return [...this.runtime.roster.timers].flatMap((id) => members.get(id) ?? []).filter(({ id }) => isDue(id));
    return [...members.values()].filter((member) =>
      this.#stale.has(member) ? isDue(member.id) : member.clock && isDue(member.id, CLOCK_MS),
    );
  }

  decide(turn: Turn): Decision {
    return this.#moves(turn) || this.#dueMembers(turn).length > 0 ? 'step' : 'skip';
  }

  skip(to: Moment): void {
    this.at = to;
  }

  async step(client: Client, turn: Turn): Promise<boolean> {
    const { stepper } = this;
    const { step } = turn.to;
    const published = this.#moves(turn) ? await this.#match(client, turn.to) : [];
    this.at = turn.to;
    const due = this.#dueMembers(turn).filter((member) => !published.includes(member));
    if (due.length === 0) return true;
    if (stepper.needsAll)
      await this.transact(client, 0, (session) =>
        stepper.publish(session, new Map(), step, { moment: step, isWhole: false, again: due }),
      );
    else
      await call(
        client,
        'settle_deferred',
        due.map(({ id }) => id),
      );
    this.#reported(due);
    return true;
  }

  #reported(members: readonly FeedMember[]): void {
    for (const member of members) this.#stale.delete(member);
    this.#timers.reset(members.map(({ id }) => id));
  }

  /**
   * Runs a transaction of the feed, for which the logs hold some `rows`.
   * If its members are waiting for it, it throws `TooSlowToShare` for those whose SQL holds up the others.
   */
  async transact(
    client: Client,
    rows: number,
    work: (session: PatternSession) => Promise<void>,
    isAwaited = true,
  ): Promise<void> {
    const { runtime, size } = this;
    const begin = await this.stepper.begin(client, runtime.settings.maxStepMs, false);
    const [session, started] = [new PatternSession(client, runtime.allowance('step')), runtime.clock.now()];
    if (isAwaited && size > 1) session.fairness = new Fairness(runtime, client, size, this.#patience, rows);
    await transaction(client, () => work(session), begin);
    this.#patience.noteStep(rows, runtime.clock.now() - started);
  }

  /** Returns the members whose surrounding queries it ran. */
  async #match(client: Client, to: Moment): Promise<FeedMember[]> {
    const { stepper, runtime } = this;
    const rowsOn = (sources: readonly number[]): number =>
      runtime.resources.timeline.rowsBetween(sources, this.at.step, to.step);
    const results = this.withheld ?? new Map<number, Map<string, number>>();
    let again: FeedMember[] = [];
    const rows = rowsOn(stepper.inputSources);
    const match = async (session: PatternSession): Promise<void> => {
      await stepper.step(session, this.at, to, rows, results, runtime.settings.maxMatches);
      if (this.withheld) return;
      for (const member of stepper.needsAll ? stepper.members.values() : []) {
        if (results.get(member.id)?.size || rowsOn(member.plan.outerSources) > 0) this.#stale.add(member);
      }
      const isNew = to.step <= this.#newUntil;
      again = [...this.#stale].filter(({ id }) => stepper.members.has(id) && (isNew || this.#timers.isDue(id)));
      await stepper.publish(session, results, to.step, { moment: to.step, isWhole: false, again });
    };
    await this.transact(client, rows, match, !this.withheld);
    this.#reported(again);
    return again;
  }

  blame(_client: Client, failure: Failure): Promise<readonly number[]> {
    const { stepper } = this;
    // What the matcher holds in memory may be ahead of what was committed.
    stepper.matcher.forget();
    stepper.nextDue = 0;
    if (failure.kind === 'passing')
      return Promise.resolve(this.#suspects(failure.error.code === LOG_HAS_GAP ? this.profiles : []));
    const named = failure.profiles?.filter((id) => stepper.members.has(id)) ?? [];
    return Promise.resolve(this.#suspects(named.length > 0 ? named : this.profiles));
  }

  async remove(client: Client, profiles: readonly number[]): Promise<() => void> {
    const { stepper } = this;
    const sources = stepper.sourcesWithout(profiles);
    await call(client, 'leave_feed', profiles);
    if (profiles.length === this.size) await call(client, 'drop_feeds', [this.id]);
    else
      await queries(client)
        .updateTable('argus_private.feeds')
        .set({ sources })
        .where((eb) => eb.and([eb('id', '=', this.id), eb('sources', '<>', eb.val(sources))]))
        .execute();
    return () => stepper.remove(profiles);
  }
}
