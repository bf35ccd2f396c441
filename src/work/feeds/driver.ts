// Takes one feed through the steps, in order, and lets its profiles leave it. Whoever calls it must hold it.
import { remember, sum } from '../../../common/collections.js';
import type { Results } from '../../../patterns/feed/feed.js';
import { type Client, transaction, valueOf } from '../../database/database.js';
import { judge, LOG_HAS_GAP } from '../../database/failures.js';
import { nextStride } from '../../log/strides.js';
import type { Moment } from '../../log/timeline.js';
import { sendBack } from '../../scheduler/outcomes.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { PatternSession } from './matching/session.js';
import type { FeedMember } from './member.js';
import type { Stepper } from './stepper.js';

type Action = (client: Client) => Promise<unknown>;

const RETRY_MS = 100;
const CLOCK_MS = 1000;

export class Driver {
  held = false;
  /** The last demand for which timers and the clock were brought up to date. */
  served = 0;
  #notBefore = 0;
  #hasJustStepped = false;
  /** Until it has first caught up, a profile's start may lie ahead, so no timer puts anything off. */
  #isNew = true;
  readonly #reportedAt = new Map<number, number>();
  /** The members whose surrounding query has changes to see. */
  readonly #stale: Set<FeedMember>;

  /** While it has `withheld`, its profiles are still another feed's, and it only adds to their whole results there. */
  constructor(
    readonly runtime: Runtime,
    readonly stepper: Stepper,
    public at: Moment,
    public withheld?: Results,
  ) {
    this.#stale = new Set(stepper.needsAll ? stepper.members.values() : []);
  }

  get ids(): number[] {
    return [...this.stepper.members.keys()];
  }

  hasReached({ step, clock }: Moment): boolean {
    return this.stepper.members.size === 0 || (this.at.step >= step && this.at.clock >= clock);
  }

  /** What to do next on the way to `target`. Moves that need no SQL are made at once. */
  nextAction(target: Moment): Action | undefined {
    const {
      stepper,
      runtime: {
        resources: { timeline },
      },
    } = this;
    while (stepper.members.size > 0 && Date.now() >= this.#notBefore) {
      const revisions = this.withheld ? [] : timeline.revisions.filter(({ profile }) => stepper.members.has(profile));
      const due = revisions.filter(({ step }) => step <= this.at.step);
      if (due.length > 0) {
        return (client) =>
          this.#attempt(client, async () => {
            await this.#part(
              client,
              due.map(({ profile }) => profile),
              () => client.query('SELECT argus_private.apply_revisions($1)', [due.map(({ id }) => id)]),
            );
            timeline.applied(due);
          });
      }
      const upto = revisions.reduce((least, { step }) => Math.min(least, step), target.step);
      if (this.at.step >= upto) return this.#report(target, true);
      const report = this.#hasJustStepped ? this.#report(this.at, false) : undefined;
      this.#hasJustStepped = false;
      if (report) return report;

      const stride = nextStride(
        { sources: stepper.sources, network: { usesClock: stepper.timesOut } },
        this.at,
        timeline.between(this.at.step, upto),
        upto,
        target,
      );
      if ('gaps' in stride) return (client) => this.#attempt(client, () => this.#eject(client, this.ids));
      if (stride.hasChanges || this.#ringsBy(stride.to))
        return (client) => this.#attempt(client, () => this.#step(client, stride.to));
      this.at = stride.to;
    }
    return undefined;
  }

  async advance(client: Client, target: Moment): Promise<void> {
    for (let action = this.nextAction(target); action && !this.runtime.ended.aborted; action = this.nextAction(target))
      await action(client);
  }

  #ringsBy({ clock }: Moment): boolean {
    return this.stepper.timesOut && this.stepper.nextDue < clock * 1000;
  }

  #hasWaited(id: number, usual: number): boolean {
    return Date.now() - remember(this.#reportedAt, id, Date.now) >= (this.runtime.roster.get(id)?.everyMs ?? usual);
  }

  /** What is due at the present step: timeouts, timer profiles, and surrounding queries that read the clock. */
  #report(target: Moment, isLevel: boolean): Action | undefined {
    const {
      stepper,
      runtime: { demand, roster },
    } = this;
    const to = { step: this.at.step, clock: Math.max(this.at.clock, target.clock) };
    if (this.#ringsBy(to)) return (client) => this.#attempt(client, () => this.#step(client, to));
    this.at = to;
    this.#isNew &&= !isLevel;
    if (this.withheld) return undefined;
    const isAsked = this.served < demand.number && this.hasReached(demand);
    const members = stepper.needsAll
      ? [...stepper.members.values()].filter(
          (member) =>
            (this.#stale.has(member) || member.clock) &&
            (isAsked || this.#hasWaited(member.id, this.#stale.has(member) ? 0 : CLOCK_MS)),
        )
      : [...roster.feedTimers].flatMap((id) =>
          stepper.members.has(id) && (isAsked || this.#hasWaited(id, 0)) ? (stepper.members.get(id) ?? []) : [],
        );
    if (members.length === 0) {
      if (isAsked) this.served = demand.number;
      return undefined;
    }
    return (client) =>
      this.#attempt(client, async () => {
        if (stepper.needsAll)
          await this.#transact(client, () =>
            stepper.publish(client, new Map(), to.step, { moment: to.step, isWhole: false, again: members }),
          );
        else await client.query('SELECT argus_private.settle_deferred($1)', [members.map(({ id }) => id)]);
        this.#reported(members);
        if (isAsked) this.served = demand.number;
      });
  }

  #reported(members: readonly FeedMember[]): void {
    for (const member of members) {
      this.#stale.delete(member);
      this.#reportedAt.set(member.id, Date.now());
    }
  }

  async #transact(client: Client, work: () => Promise<void>): Promise<void> {
    await transaction(client, work, await this.stepper.begin(client, this.runtime.settings.maxStepMs, false));
  }

  async #step(client: Client, to: Moment): Promise<void> {
    const { stepper, runtime } = this;
    const batches = runtime.resources.timeline.between(this.at.step, to.step).flatMap((step) => step.batches);
    const rows = sum(batches.map(({ source, rows: count }) => (stepper.inputSources.includes(source) ? count : 0)));
    const results = this.withheld ?? new Map<number, Map<string, number>>();
    let again: FeedMember[] = [];
    await this.#transact(client, async () => {
      await stepper.step(
        new PatternSession(client, runtime.allowance('step')),
        this.at,
        to,
        rows,
        results,
        runtime.settings.maxMatches,
      );
      if (this.withheld) return;
      for (const member of stepper.needsAll ? stepper.members.values() : []) {
        if (results.get(member.id)?.size || batches.some(({ source }) => member.plan.outerSources.includes(source)))
          this.#stale.add(member);
      }
      again = [...this.#stale].filter(({ id }) => stepper.members.has(id) && (this.#isNew || this.#hasWaited(id, 0)));
      await stepper.publish(client, results, to.step, { moment: to.step, isWhole: false, again });
    });
    this.#reported(again);
    [this.at, this.#hasJustStepped] = [to, true];
  }

  /** If the work fails, the feed waits a moment, or sends the profiles to blame back to be computed afresh. */
  async #attempt(client: Client, work: () => Promise<unknown>): Promise<void> {
    const { stepper, runtime } = this;
    const allowance = runtime.allowance('step');
    try {
      await work();
    } catch (error) {
      const failure = await judge(client, error, allowance);
      stepper.matcher.forget();
      stepper.nextDue = 0;
      if (this.withheld) return stepper.remove(this.ids);
      if (failure.kind === 'passing' && failure.error.code !== LOG_HAS_GAP) {
        runtime.resources.log.debug({ feed: stepper.id, err: error }, 'a step will be tried again');
        this.#notBefore = Date.now() + RETRY_MS;
        return;
      }
      const culprits =
        failure.kind !== 'passing' && failure.profile !== undefined && stepper.members.has(failure.profile)
          ? [failure.profile]
          : this.ids;
      runtime.resources.log.warn(
        { feed: stepper.id, profiles: culprits.length, cause: failure.error.message },
        'a step failed; these profiles will be computed afresh',
      );
      await this.#eject(client, culprits);
      if (Date.now() - allowance.started > allowance.milliseconds)
        for (const id of culprits) runtime.roster.overran.add(id);
    }
  }

  async #eject(client: Client, ids: readonly number[]): Promise<void> {
    if (this.withheld) return this.stepper.remove(ids);
    await this.#part(client, ids, () => sendBack(client, ids, this.at, false));
  }

  /** Makes a change to some profiles, and takes out those that it leaves no longer active. */
  async #part(client: Client, ids: readonly number[], change: () => Promise<unknown>): Promise<void> {
    const { stepper, runtime } = this;
    const leaving = await transaction(client, async () => {
      await change();
      const gone = await valueOf<number[]>(client, 'SELECT argus_private.leave_feed($1, $2)::float8[]', [
        ids,
        this.at.step,
      ]);
      if (gone.length === stepper.members.size)
        await client.query('SELECT argus_private.drop_feeds($1)', [[stepper.id]]);
      else
        await client.query('UPDATE argus_private.feeds SET sources = $2 WHERE id = $1 AND sources <> $2', [
          stepper.id,
          stepper.sourcesWithout(gone),
        ]);
      return gone;
    });
    // In this order, or a sync would find them neither here nor pending.
    await runtime.roster.reload(client, ids);
    stepper.remove(leaving);
    runtime.hasLeftovers = true;
  }
}
