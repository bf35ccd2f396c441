// Merges the feeds on one input. One feed is built for all their profiles while they run on, and then takes them over.
// A merge that fails changes nothing.
import type { Results } from '../../../patterns/feed/feed.js';
import { groupBy, sortBy, sum } from '../../../common/collections.js';
import { type Client, transaction } from '../../database/database.js';
import { judge, TooSlowToShare } from '../../database/failures.js';
import { call } from '../../database/queries.js';
import type { Moment } from '../../log/timeline.js';
import { Chore } from '../../scheduler/chore.js';
import { keepApart } from '../../scheduler/lifecycle.js';
import { isWorthMerging } from '../../scheduler/merging.js';
import type { Runtime, Service } from '../../scheduler/runtime.js';
import { FeedWorker } from './feed-worker.js';
import { FORMAT, stepperFor, storeMembers } from './feeds.js';
import { PatternSession } from './matching/session.js';
import type { Stepper } from './stepper.js';

/** While new feeds come more often than this, only a crowd of them is merged. */
const QUIET_MS = 300;
const CROWD = 8;
const RETRY_MS = 3000;
/** Merging takes at most one part in this many of the time. */
const DUTY = 4;

const sizeOf = ({ size }: FeedWorker): number => size;

export class FeedMerger implements Service {
  readonly #chore: Chore;
  #newest = { id: 0, seenAt: 0 };
  /** Where the merge in progress reads the logs from. */
  #reading: { readonly at: Moment } | undefined;

  constructor(readonly runtime: Runtime) {
    this.#chore = new Chore(runtime);
  }

  get stepsInUse(): number[] {
    return this.#reading ? [this.#reading.at.step] : [];
  }

  pump(): void {
    const { clock } = this.runtime;
    const parts = this.#chore.isDue ? this.#mergeable() : undefined;
    if (!parts) return;
    this.#chore.start(async () => {
      const started = clock.now();
      const hasMerged = await this.#merge(parts);
      this.#reading = undefined;
      return (hasMerged ? 0 : RETRY_MS) + DUTY * (clock.now() - started);
    });
  }

  #mergeable(): FeedWorker[] | undefined {
    const { scheduler, roster, clock } = this.runtime;
    const feeds = scheduler.all('feed') as FeedWorker[];
    if (feeds.length < 2) return undefined;
    const newest = Math.max(...feeds.map(({ id }) => id));
    if (newest > this.#newest.id) this.#newest = { id: newest, seenAt: clock.now() };
    const sharing = feeds.filter((feed) => ![...roster.apart].some((id) => feed.has(id)));
    for (const alike of groupBy(sharing, ({ stepper }) => stepper.key).values()) {
      const chosen: FeedWorker[] = [];
      for (const feed of sortBy(alike, sizeOf))
        if (chosen.length === 0 || isWorthMerging(sizeOf(feed), sum(chosen.map(sizeOf)))) chosen.push(feed);
      if (chosen.length >= (clock.now() - this.#newest.seenAt > QUIET_MS ? 2 : CROWD)) return chosen;
    }
    return undefined;
  }

  /** Returns undefined if the work failed. */
  #try<T>(work: (client: Client) => Promise<T>): Promise<T | undefined> {
    const { runtime } = this;
    const allowance = runtime.allowance('build');
    return runtime.resources.slow.use((client) =>
      work(client).catch(async (error: unknown) => {
        if (runtime.ended.aborted) return undefined;
        const { message } = (await judge(client, error, allowance)).error;
        runtime.resources.log.info({ cause: message }, 'some feeds could not be merged yet');
        return undefined;
      }),
    );
  }

  async #build(client: Client, stepper: Stepper, at: Moment): Promise<Results> {
    const { runtime } = this;
    const allowance = runtime.allowance('build');
    const session = new PatternSession(client, allowance, undefined, () => runtime.ended.aborted);
    const begin = await stepper.begin(client, allowance.milliseconds, true);
    return transaction(client, () => stepper.build(session, FORMAT, at, runtime.settings.maxMatches), begin);
  }

  async #merge(parts: readonly FeedWorker[]): Promise<boolean> {
    const { runtime } = this;
    const stepper = stepperFor(
      runtime,
      parts.flatMap((part) => [...part.stepper.members.values()]),
    );
    const at = runtime.resources.timeline.horizon;
    this.#reading = { at };
    const results = await this.#try((client) => this.#build(client, stepper, at));
    if (!results) return false;
    const whole = new FeedWorker(runtime, stepper, at, results);
    this.#reading = whole;
    const handOver = async (): Promise<boolean> =>
      (await this.#try((client) => this.#handOver(client, parts, whole, results))) ?? false;
    const hasMerged = await runtime.scheduler.meet(whole, parts, handOver);
    const unused = (hasMerged ? parts : [whole]).map(({ id }) => id);
    await this.#try((client) => call(client, 'drop_feeds', unused));
    return hasMerged;
  }

  async #handOver(client: Client, parts: readonly FeedWorker[], whole: FeedWorker, results: Results): Promise<boolean> {
    const { stepper, at } = whole;
    const present = new Set(parts.flatMap(({ profiles }) => profiles));
    stepper.remove(whole.profiles.filter((id) => !present.has(id)));
    if (stepper.members.size < present.size) return false;
    const takeOver = async (session: PatternSession): Promise<void> => {
      // Rows that tie may be in another order now.
      await stepper.publish(session, results, at.step, { moment: at.step, isWhole: true });
      await storeMembers(client, stepper);
    };
    try {
      await whole.transact(client, 0, takeOver);
    } catch (error) {
      if (!(error instanceof TooSlowToShare)) throw error;
      await keepApart(client, error.profiles);
      await this.runtime.roster.reload(client, error.profiles);
      return false;
    }
    for (const part of parts) part.stepper.remove(part.profiles);
    whole.withheld = undefined;
    this.runtime.scheduler.add(whole);
    return true;
  }
}
