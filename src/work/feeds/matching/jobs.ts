// A thread's work on jobs. What it keeps between them is only a cache, so any thread can take any job.
import type { Row } from '../../../../patterns/automaton/sequence.js';
import type { Formula } from '../../../../patterns/core/rule.js';
import { Feed, type Results } from '../../../../patterns/feed/feed.js';
import { memoryStore } from '../../../../patterns/feed/partition-store.js';
import { decodePage } from '../../../../values/rows.js';
import type { SqlType } from '../../../../values/value.js';
import { type Host, type MatchJob, type Outcome, SLOWEST } from './messages.js';
import { Store } from './store.js';

interface Kept {
  readonly feed: Feed;
  readonly types: readonly SqlType[];
  store?: Store;
  /** Of the last job. */
  number: number;
  endedAt: number;
}

const KEEP_PARTITIONS_MS = 30_000;
const KEEP_RULES_MS = 300_000;

/** A scan starts with the rows to leave out, which have a negative weight. This takes them out of each page. */
function omitter(): (rows: Row[]) => Row[] {
  const omitted = new Map<string, number>();
  const isKept = (row: Row): boolean => {
    const [spelling, isOmission] = [JSON.stringify(row.slice(0, -1)), Number(row.at(-1)) < 0];
    const copies = omitted.get(spelling) ?? 0;
    if (isOmission || copies > 1) omitted.set(spelling, copies + (isOmission ? 1 : -1));
    else omitted.delete(spelling);
    return !isOmission && copies === 0;
  };
  return (rows) => (omitted.size > 0 || Number(rows.at(0)?.at(-1)) < 0 ? rows.filter(isKept) : rows);
}

export class Jobs {
  readonly #kept = new Map<number, Kept>();

  constructor(
    readonly signs: Float64Array,
    readonly host: Host,
  ) {
    setInterval(() => this.#sweep(), KEEP_PARTITIONS_MS / 3);
  }

  #sweep(): void {
    for (const [matcher, kept] of this.#kept) {
      if (Date.now() - kept.endedAt > KEEP_PARTITIONS_MS) kept.store = undefined;
      if (Date.now() - kept.endedAt > KEEP_RULES_MS) this.#kept.delete(matcher);
    }
  }

  async #compile(): Promise<Kept> {
    const { input, types, rules } = await this.host.describe();
    const feed = new Feed(input);
    for (const [id, clause] of rules) feed.add(id, clause);
    feed.inquiry.watch = () => this.#watch(feed);
    return { feed, types, number: 0, endedAt: 0 };
  }

  #watch(feed: Feed): void {
    this.signs[SLOWEST] = feed.slowest ?? 0;
    feed.requireFairShares();
  }

  async run(job: MatchJob): Promise<Outcome> {
    this.signs[SLOWEST] = 0;
    const kept = this.#kept.get(job.matcher) ?? (await this.#compile());
    const { feed } = kept;
    // Rules may leave a matcher, but none joins it.
    if (feed.size !== job.ruleCount) feed.keepOnly(await this.host.ruleIds());
    feed.arrivals = job.arrivals;
    // It is out of the sweep's reach while it is in use.
    this.#kept.delete(job.matcher);
    if (job.feed === undefined) return this.#match(job, kept);
    if (!kept.store || kept.number !== job.number - 1) kept.store = new Store(this.host, job.feed, feed.hasLongValues);
    try {
      return await this.#match(job, kept);
    } finally {
      this.#kept.set(job.matcher, Object.assign(kept, { number: job.number, endedAt: Date.now() }));
    }
  }

  async #match({ run, firstPage, limit }: MatchJob, { feed, types, store }: Kept): Promise<Outcome> {
    const services = {
      attempt: (sql: string, formula: Formula) => {
        this.signs[SLOWEST] = feed.slowest ?? 0;
        return this.host.attempt({ sql, formula });
      },
      pause: () => Promise.resolve(this.#watch(feed)),
    };
    const partitionStore = store?.partitionStore(services) ?? memoryStore(services, feed.input.regroup !== undefined);
    const results: Results = new Map();
    const omit = omitter();
    for (let page = firstPage; ; page = await this.host.nextPage()) {
      const [rows, { isLast }] = [decodePage(page, types), page];
      if (run.kind === 'scan') {
        const delivery = { rows: omit(rows), ended: run.clock, ends: run.clock, continues: !isLast };
        await feed.apply(partitionStore, delivery, results, limit);
      } else {
        // The clock moves once all the rows are in.
        const due = isLast && run.timesOut ? await store?.dueBefore(run.to) : [];
        await feed.apply(
          partitionStore,
          { rows, ended: run.from, ends: isLast ? run.to : run.from, due },
          results,
          limit,
        );
      }
      if (isLast) return { results, arrivals: feed.arrivals };
    }
  }
}
