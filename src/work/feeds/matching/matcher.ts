// Matches some rules on one input, off the main thread. Each method is part of the transaction of its session.
import type { Formula } from '../../../../patterns/core/rule.js';
import type { Results } from '../../../../patterns/feed/feed.js';
import type { ClausePlan } from '../../../../patterns/plan/clause.js';
import type { Input } from '../../../../patterns/plan/input.js';
import type { Page } from '../../../../values/rows.js';
import { converse } from './conversation.js';
import type { Run } from './messages.js';
import { type PatternSession, rowTypes } from './session.js';
import { giveBack, type MatchingThread, takeThread } from './threads.js';

export interface Scan {
  /** As `wholeInput` gives it. */
  readonly sql: string;
  /** In milliseconds. */
  readonly clock: number;
  /** The most matches that a rule may have. */
  readonly limit: number;
}

export interface MatchStep {
  /** The changes to the input, unless only the clock moves. `count` is their number, or Infinity if it is not known. */
  readonly sql: string | undefined;
  readonly count: number;
  /** The clock before and after, in milliseconds. */
  readonly from: number;
  readonly to: number;
  readonly limit: number;
}

const NO_ROWS: Page = { columns: [], isLast: true };

let matchers = 0;

export class FeedMatcher {
  /** The count of rows that have arrived, where that is what breaks ties. The caller stores it. */
  arrivals = 0;
  readonly timesOut: boolean;
  readonly #id = ++matchers;
  readonly #rules: Map<number, ClausePlan>;
  #jobs = 0;
  #thread: MatchingThread | undefined;

  /** `rules` are by profile. */
  constructor(
    readonly input: Input,
    rules: Iterable<readonly [number, ClausePlan]>,
  ) {
    this.#rules = new Map(rules);
    this.timesOut = [...this.#rules.values()].some(({ rule }) => rule.due);
  }

  /** Matches the whole input, and stores its partitions under a feed. Gives all the output. */
  build(session: PatternSession, feed: number, { sql, clock, limit }: Scan): Promise<Results> {
    const pages = session.rawPages(sql, this.input.fields);
    return this.#run(session, pages, { feed, limit, run: { kind: 'scan', clock: clock * 1000 } });
  }

  /** Applies some changes to a feed's stored partitions. Gives the changes in the output. */
  step(session: PatternSession, feed: number, { sql, count, from, to, limit }: MatchStep): Promise<Results> {
    const pages = sql ? session.rawPages(sql, this.input.fields, count) : [NO_ROWS].values();
    const run = { kind: 'step', from: from * 1000, to: to * 1000, timesOut: this.timesOut } as const;
    return this.#run(session, pages, { feed, limit, run });
  }

  /** As `build`, but it stores nothing. `rewrite` is applied to the SQL of the expressions that PostgreSQL computes. */
  whole(session: PatternSession, { sql, clock, limit }: Scan, rewrite?: (sql: string) => string): Promise<Results> {
    const pages = session.rawPages(sql, this.input.fields);
    return this.#run(session, pages, { feed: undefined, limit, run: { kind: 'scan', clock: clock * 1000 } }, rewrite);
  }

  remove(profile: number): void {
    this.#rules.delete(profile);
  }

  /** To be called when the transaction of a step has failed, since a thread may have kept what it wrote. */
  forget(): void {
    this.#jobs++;
  }

  #usersOf(formula: Formula): number[] {
    const text = JSON.stringify(formula);
    return [...this.#rules].filter(([, { rule }]) => JSON.stringify(rule).includes(text)).map(([profile]) => profile);
  }

  async #run(
    session: PatternSession,
    pages: AsyncIterator<Page, void> | Iterator<Page, void>,
    work: { feed: number | undefined; limit: number; run: Run },
    rewrite = (sql: string): string => sql,
  ): Promise<Results> {
    const { input } = this;
    session.usersOf = (formula) => this.#usersOf(formula);
    const firstPage = (await pages.next()).value as Page;
    const thread = (this.#thread = await takeThread(this.#thread, session));
    const state = { matcher: this.#id, number: ++this.#jobs, ruleCount: this.#rules.size, arrivals: this.arrivals };
    try {
      const { results, arrivals } = await converse(thread, session, { ...state, ...work, firstPage }, pages, {
        describe: () => Promise.resolve({ input, types: rowTypes(input.fields), rules: this.#rules }),
        ruleIds: () => Promise.resolve(new Set(this.#rules.keys())),
        attempt: ({ sql, formula }) => session.attempt(rewrite(sql), formula),
        query: async (statement) => (await session.client.query<object>(statement)).rows,
      });
      this.arrivals = arrivals;
      return results;
    } finally {
      giveBack(thread);
    }
  }
}
