// When to strike. A fault that hits an idle engine proves little, so each waits until the engine is seen at some work.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../support/database.js';
import type { Random } from '../tools/random.js';
import type { Outputs } from './outputs.js';
import type { RuleBook } from './rule-book.js';
import type { Writers } from './writers.js';

const DECK = [
  'raising alerts',
  'raising alerts',
  'matching a pattern',
  'running a stream',
  'delivering',
  'draining a flood',
  'building in pieces',
  'starting again',
  'starting again',
] as const;

type Moment = (typeof DECK)[number];

/** A hang, even on a crowded machine. */
const LIMIT_MS = 90_000;
const [QUICK_MS, SLOW_MS] = [10, 100];

/** Output that the writers bring about. The clock alone changes none of these. */
const ALERTS = `SELECT seq FROM argus.alert_events WHERE profile = 'turnover' ORDER BY seq DESC LIMIT 1`;
const PATTERN = 'SELECT max(step) FROM argus_private.feeds';
const STREAM = 'SELECT max(seq) FROM argus_streams.totals';

const FLOOD = `
  SELECT EXISTS (SELECT FROM argus_private.queued WHERE name = 'flooded') AS "isUnderWay",
         EXISTS (SELECT FROM argus.alerts WHERE profile = 'flooded' AND resolved_at IS NULL
                 AND data = (SELECT jsonb_build_object('id', max(id)) FROM parcels)) AS "isOver"`;
const BUILD = `
  SELECT progress IS NOT NULL AS "isUnderWay", state = 'active' AS "isOver"
  FROM argus.profile_status WHERE name = 'shelves'`;
const LEADER = `
  SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND (classid, objid) = (1095911251, 1)`;

export class Moments {
  #deck: Moment[] = [];

  constructor(
    private readonly db: Database,
    private readonly random: Random,
    private readonly writers: Writers,
    private readonly outputs: Outputs,
    private readonly ruleBook: RuleBook,
  ) {}

  /** Returns at a moment to strike, and names it. */
  async awaitOne(followsFault: boolean): Promise<Moment> {
    // Dealt like cards, so that a short run has every kind.
    if (this.#deck.length === 0) this.#deck = this.random.shuffle(DECK);
    const moment = this.#deck.pop()!;
    if (moment === 'starting again' && !followsFault) return this.awaitOne(followsFault);
    await this.#await(moment);
    return moment;
  }

  async #await(moment: Moment): Promise<void> {
    switch (moment) {
      case 'raising alerts':
        return this.#awaitWork(moment, () => this.#ask(ALERTS));
      case 'matching a pattern':
        return this.#awaitWork(moment, () => this.#ask(PATTERN));
      case 'running a stream':
        return this.#awaitWork(moment, () => this.#ask(STREAM));
      case 'delivering':
        return this.#awaitWork(moment, async () => this.outputs.deliveries);
      case 'draining a flood':
        return this.#awaitTask(moment, () => this.ruleBook.flood(), FLOOD);
      case 'building in pieces':
        return this.#awaitTask(moment, () => this.ruleBook.build(), BUILD);
      case 'starting again':
        await this.#until(moment, SLOW_MS / 2, async () => (await this.db.sql(LEADER)).length > 0);
        return this.#burst(150);
    }
  }

  async #awaitWork(moment: Moment, newest: () => Promise<unknown>): Promise<void> {
    await this.#awaitOutput(moment, newest);
    await this.#burst(60);
  }

  /** New output shows that this part of the engine has got over the last fault. */
  async #awaitOutput(moment: Moment, newest: () => Promise<unknown>): Promise<void> {
    let before: unknown;
    await this.#until(moment, SLOW_MS, async () => {
      const now = await newest();
      return now !== (before ??= now);
    });
  }

  /** A task that ends between two looks is set again. */
  async #awaitTask(moment: Moment, begin: () => Promise<void>, state: string): Promise<void> {
    await this.#awaitOutput(moment, () => this.#ask(ALERTS));
    await begin();
    await this.#until(moment, QUICK_MS, async () => {
      const [{ isUnderWay, isOver }] = await this.db.sql<{ isUnderWay: boolean; isOver: boolean }>(state);
      if (isOver && !isUnderWay) await begin();
      return isUnderWay;
    });
    void this.writers.burst();
  }

  /**
   * Returns up to `longest` milliseconds after a commit, while the engine deals with it and others are on their way.
   */
  async #burst(longest: number): Promise<void> {
    await this.writers.burst();
    await sleep(this.random.between(0, longest));
  }

  async #ask(query: string): Promise<string> {
    return JSON.stringify(await this.db.sql(query));
  }

  /** Looks less often the longer it waits. An error counts as no, since the last fault may have cut the connection. */
  async #until(moment: Moment, pause: number, isTime: () => Promise<boolean>): Promise<void> {
    let cause: unknown;
    for (const started = Date.now(); !(await isTime().catch((error: unknown) => void (cause = error)));) {
      const waited = Date.now() - started;
      if (waited > LIMIT_MS)
        throw new Error(`The engine was not seen ${moment} within ${LIMIT_MS / 1000} s.`, { cause });
      await sleep(pause + waited / 30);
    }
  }
}
