// Runs the feeds. New profiles get a feed of their own, so that no running one waits for them; feeds on one input are merged later.
import { groupBy, sortBy, sum } from '../../../common/collections.js';
import type { Results } from '../../../patterns/feed/feed.js';
import { type Input, mergeInputs } from '../../../patterns/plan/input.js';
import { rerunReason } from '../../../patterns/plan/plan.js';
import { type Client, rowsOf, transaction } from '../../database/database.js';
import { type Allowance, judge } from '../../database/failures.js';
import type { Moment } from '../../log/timeline.js';
import { idsOf } from '../../scheduler/divide.js';
import { activate, sendBack } from '../../scheduler/outcomes.js';
import type { Demand, Runtime, Worker } from '../../scheduler/runtime.js';
import { Slots } from '../../scheduler/slots.js';
import { requireUnchanged, type Start } from '../../scheduler/start.js';
import { Driver } from './driver.js';
import { PatternSession } from './matching/session.js';
import { feedKey, type FeedMember } from './member.js';
import { Stepper } from './stepper.js';

/** Raised whenever stored plans or checkpoints would no longer mean the same. */
const FORMAT = '1';
/** Feeds are merged as the digits of a counter carry, so an input has few of them and a profile is moved few times. */
const ALWAYS_MERGED = 64;
const GROWTH = 8;
const QUIET_MS = 300;
const CROWD = 8;
/** Merging takes at most one part in this many of the time. */
const DUTY = 4;

const STORED = `
  SELECT f.id, f.format, f.input, f.step::float8, ceil(extract(epoch FROM f.clock) * 1000)::float8 AS clock, f.arrivals::float8,
         ARRAY(SELECT m.plan FROM argus_private.feed_members m WHERE m.feed = f.id) AS members
  FROM argus_private.feeds f`;

const ADD_MEMBERS = `
  INSERT INTO argus_private.feed_members SELECT (s ->> 'id')::bigint, $1, s FROM json_array_elements($2) AS s
  ON CONFLICT (profile) DO UPDATE SET feed = excluded.feed`;

export class Patterns implements Worker {
  readonly #drivers = new Map<Driver, string>();
  readonly #slots = new Slots(2, 4);
  #isLoaded: boolean | undefined;
  #admittedAt = 0;
  #mergesFrom = 0;
  /** Where a merge reads the logs from. */
  #merging: { at: Moment } | undefined;
  readonly #wanted = new Set<Driver>();
  /** Profiles that have held up a feed, and so keep one to themselves. */
  readonly #loners = new Set<number>();

  constructor(readonly runtime: Runtime) {}

  get stepsInUse(): number[] {
    return this.#isLoaded
      ? [...this.#drivers.keys(), ...(this.#merging ? [this.#merging] : [])].map(({ at }) => at.step)
      : [-1];
  }

  hasReached(demand: Demand): boolean {
    return (
      this.#isLoaded === true &&
      [...this.#drivers.keys()].every(
        (driver) => driver.ids.length === 0 || (driver.hasReached(demand) && driver.served >= demand.number),
      )
    );
  }

  pump(): void {
    const { runtime } = this;
    const { slow, timeline } = runtime.resources;
    if (this.#isLoaded === undefined) {
      this.#isLoaded = false;
      runtime.spawn(() => slow.use((client) => this.#load(client)));
    }
    for (const [driver, key] of [...this.#drivers]) {
      if (driver.held || this.#wanted.has(driver)) continue;
      if (driver.stepper.members.size === 0) this.#drivers.delete(driver);
      const action = this.#slots.free > 0 ? driver.nextAction(timeline.horizon) : undefined;
      if (!action) continue;
      // It goes to the back of the queue.
      this.#drivers.delete(driver);
      this.#drivers.set(driver, key);
      driver.held = true;
      runtime.spawn(() => this.#slots.use(() => slow.use(action)).finally(() => (driver.held = false)));
    }
    const alike = this.#merging || Date.now() < this.#mergesFrom ? undefined : this.#mergeable();
    if (alike) runtime.spawn(() => this.#merge(alike));
  }

  #stepperFor(members: readonly FeedMember[]): Stepper {
    return new Stepper(0, mergeInputs(members.map(({ plan }) => plan.clauses[0].input)), members, this.#loners);
  }

  #add(driver: Driver): void {
    for (const member of [...driver.stepper.members.values()].slice(0, 1)) this.#drivers.set(driver, feedKey(member));
  }

  async #load(client: Client): Promise<void> {
    const stored = await rowsOf<
      Moment & { id: number; format: string; input: Input; arrivals: number; members: FeedMember[] }
    >(client, STORED);
    for (const { id, format, input, step, clock, arrivals, members } of stored) {
      if (format === FORMAT && members.length > 0) {
        const stepper = new Stepper(id, input, members, this.#loners);
        stepper.matcher.arrivals = arrivals;
        this.#add(new Driver(this.runtime, stepper, { step, clock }));
        continue;
      }
      await transaction(client, async () => {
        await sendBack(client, idsOf(members), { step, clock }, true);
        await client.query('SELECT argus_private.leave_feed($1, $2), argus_private.drop_feeds($3)', [
          idsOf(members),
          step,
          [id],
        ]);
      });
      await this.runtime.roster.reload(client, idsOf(members));
    }
    this.#isLoaded = true;
  }

  /** Builds a feed for some claimed profiles, and makes them active. */
  async admit(client: Client, members: readonly FeedMember[], start: Start, allowance: Allowance): Promise<void> {
    const { runtime } = this;
    await runtime.until(() => this.#isLoaded === true);
    const [stepper, ids] = [this.#stepperFor(members), idsOf(members)];
    const session = new PatternSession(
      client,
      allowance,
      undefined,
      () => runtime.ended.aborted || [runtime.revised()].some((revised) => ids.every((id) => revised.has(id))),
    );
    await transaction(
      client,
      async () => {
        await requireUnchanged(client, ids, start);
        const results = await stepper.build(session, FORMAT, start, runtime.settings.maxMatches);
        await stepper.publish(client, results, start.step, {
          moment: start.position,
          isWhole: true,
          pastClock: runtime.resources.timeline.fixedClock ? undefined : start.clock,
        });
        for (const alike of groupBy(members, ({ plan }) => JSON.stringify([plan.key, plan.outlet.obstacle])).values()) {
          const [{ plan }] = alike;
          stepper.remove(await activate(client, idsOf(alike), plan.key, rerunReason(plan)));
        }
        await client.query(ADD_MEMBERS, [stepper.id, JSON.stringify([...stepper.members.values()])]);
        if (stepper.members.size === 0) await client.query('SELECT argus_private.drop_feeds($1)', [[stepper.id]]);
      },
      await stepper.begin(client, allowance.milliseconds, true),
    );
    await runtime.roster.reload(client, ids);
    this.#add(new Driver(runtime, stepper, { step: start.step, clock: start.clock }));
    this.#admittedAt = Date.now();
  }

  #mergeable(): Driver[] | undefined {
    for (const id of this.#loners) if (!this.runtime.roster.get(id)) this.#loners.delete(id);
    for (const alike of this.#drivers.size > 1
      ? groupBy(this.#drivers.keys(), (driver) => this.#drivers.get(driver)).values()
      : []) {
      const chosen: Driver[] = [];
      for (const driver of sortBy(alike, ({ stepper }) => stepper.members.size)) {
        const { size } = driver.stepper.members;
        if ([...this.#loners].some((id) => driver.stepper.members.has(id))) continue;
        if (
          size > 0 &&
          (chosen.length === 0 ||
            size <= Math.max(ALWAYS_MERGED, GROWTH * sum(chosen.map(({ stepper }) => stepper.members.size))))
        )
          chosen.push(driver);
      }
      if (chosen.length >= (Date.now() - this.#admittedAt > QUIET_MS ? 2 : CROWD)) return chosen;
    }
    return undefined;
  }

  /** Builds one feed for all their profiles while they run on, brings all to one step, and hands the profiles over. A merge that fails changes nothing. */
  async #merge(parts: readonly Driver[]): Promise<void> {
    const { runtime } = this;
    const { slow, timeline, log } = runtime.resources;
    const [stepper, at, allowance] = [
      this.#stepperFor(parts.flatMap((part) => [...part.stepper.members.values()])),
      timeline.horizon,
      runtime.allowance('build'),
    ];
    this.#merging = { at };
    let hasMerged = false;
    await slow.use(async (client) => {
      try {
        const session = new PatternSession(client, allowance, undefined, () => runtime.ended.aborted);
        const results = await transaction(
          client,
          () => stepper.build(session, FORMAT, at, runtime.settings.maxMatches),
          await stepper.begin(client, allowance.milliseconds, true),
        );
        const whole = (this.#merging = new Driver(runtime, stepper, at, results));
        await whole.advance(client, timeline.horizon);
        hasMerged = await this.#holding(parts, () => this.#handOver(client, parts, whole, results));
      } catch (error) {
        if (runtime.ended.aborted) return;
        log.info(
          { cause: (await judge(client, error, allowance)).error.message },
          'some feeds could not be merged yet',
        );
      }
      await client.query('SELECT argus_private.drop_feeds($1)', [
        hasMerged ? parts.map((part) => part.stepper.id) : [stepper.id],
      ]);
    });
    [this.#merging, this.#mergesFrom] = [
      undefined,
      Date.now() + (hasMerged ? 0 : 10 * QUIET_MS) + DUTY * (Date.now() - allowance.started),
    ];
  }

  async #holding<T>(drivers: readonly Driver[], work: () => Promise<T>): Promise<T> {
    for (const driver of drivers) this.#wanted.add(driver);
    try {
      await this.runtime.until(() => drivers.every(({ held }) => !held));
      return await work();
    } finally {
      this.#wanted.clear();
      this.runtime.changed();
    }
  }

  async #handOver(client: Client, parts: readonly Driver[], whole: Driver, results: Results): Promise<boolean> {
    const [{ horizon }, { stepper }] = [this.runtime.resources.timeline, whole];
    for (const driver of [...parts, whole]) await driver.advance(client, horizon);
    const present = new Set(parts.flatMap(({ ids }) => ids));
    stepper.remove(whole.ids.filter((id) => !present.has(id)));
    if (
      present.size === 0 ||
      stepper.members.size < present.size ||
      ![...parts, whole].every((driver) => driver.hasReached(horizon))
    )
      return false;
    await transaction(
      client,
      async () => {
        // Rows that tie may be in another order now.
        await stepper.publish(client, results, horizon.step, { moment: horizon.step, isWhole: true });
        await client.query(ADD_MEMBERS, [stepper.id, JSON.stringify([...stepper.members.values()])]);
      },
      await stepper.begin(client, this.runtime.settings.maxStepMs, false),
    );
    for (const part of parts) this.#drivers.delete(part);
    whole.withheld = undefined;
    this.#add(whole);
    return true;
  }
}
