// A feed's work in the database: building it, taking a step, and handing its results to its profiles. Each is part of the caller's transaction.
import { PatternError } from '../../../patterns/errors.js';
import { Feed, type Results } from '../../../patterns/feed/feed.js';
import type { Shelf } from '../../../patterns/feed/shelf.js';
import type { Input } from '../../../patterns/plan/input.js';
import { answers } from '../../../patterns/plan/outlet.js';
import { type Changed, inOrder, inputChanges, wholeInput } from '../../../patterns/plan/reading.js';
import { KnownFacts } from '../admission/facts.js';
import { beginReading, laterChanges, tablesOf } from '../admission/past.js';
import { type Client, type Context, timestampSql, valueOf } from '../connection/database.js';
import type { Moment } from '../timeline.js';
import { ONE_PAGE } from './pages.js';
import { publish, republish, storeOutputs } from './publish.js';
import { blameSlowest, scan } from './scan.js';
import { needsAll, type Seat } from './seat.js';
import type { Session } from './session.js';
import { Store } from './store.js';

export class Stepper {
  readonly seats = new Map<number, Seat>();
  readonly feed: Feed;
  readonly context: Context;
  readonly needsAll: boolean;
  readonly timesOut: boolean;
  readonly inputSources: readonly number[];
  sources: readonly number[];
  store: Store;
  /** When the clock next changes a result, in microseconds. It is never later than the truth. */
  nextDue = 0;
  readonly #facts: KnownFacts;

  /** `id` is 0 until it is built. A profile that holds up the others is added to `loners`. */
  constructor(
    public id: number,
    input: Input,
    seats: readonly Seat[],
    readonly loners: Set<number>,
  ) {
    this.feed = new Feed(input);
    for (const seat of seats) {
      this.seats.set(seat.id, seat);
      this.feed.add(seat.id, seat.plan.clauses[0]);
    }
    this.context = seats[0].context;
    this.needsAll = needsAll(seats[0]);
    this.timesOut = seats.some(({ plan }) => plan.clauses[0].rule.due);
    this.inputSources = [...new Set(input.source.tables.map(({ source }) => source))];
    this.sources = this.sourcesWithout([]);
    this.store = new Store(id, this.feed.hasLongValues);
    this.#facts = new KnownFacts(this.context);
  }

  /** The logs that it reads, once some profiles have left. */
  sourcesWithout(ids: readonly number[]): number[] {
    const leaving = new Set(ids);
    return [
      ...new Set([
        ...this.inputSources,
        ...[...this.seats.values()].flatMap(({ id, sources }) => (leaving.has(id) ? [] : sources)),
      ]),
    ];
  }

  #shelf(session: Session): Shelf {
    const pause = (): Promise<void> => {
      const { hog } = this.feed;
      if (hog === undefined) return session.pause();
      this.loners.add(hog);
      throw new PatternError('it holds up the patterns that share its input', hog);
    };
    return { ...this.store.shelf(session), pause };
  }

  remove(ids: readonly number[]): void {
    this.sources = this.sourcesWithout(ids);
    for (const id of ids) {
      this.seats.delete(id);
      this.feed.remove(id);
    }
  }

  /** The text that begins its transaction. A step of a feed on one table reads only the log. */
  async begin(client: Client, timeLimit: number, isBuild: boolean): Promise<string> {
    for (const { plan } of this.needsAll ? this.seats.values() : [])
      await this.#facts.compile(client, (facts) => answers(facts, plan.outlet, () => undefined));
    const readsTables = isBuild || this.needsAll || this.feed.input.source.tables.length > 1;
    return beginReading(readsTables ? await tablesOf(client, this.sources) : [], this.context, timeLimit, [
      'synchronize_seqscans = off',
      'cursor_tuple_fraction = 1',
    ]);
  }

  async build(session: Session, format: string, { step, clock }: Moment, limit: number): Promise<Results> {
    const { client } = session;
    this.id = await valueOf<number>(
      client,
      `
      INSERT INTO argus_private.feeds (format, input, context, sources, step, clock) VALUES ($1, $2, $3, $4, $5, ${timestampSql(clock)}) RETURNING id`,
      [format, JSON.stringify(this.feed.input), this.context, this.sources, step],
    );
    this.store = new Store(this.id, this.feed.hasLongValues);
    const sql = wholeInput(this.feed.input, await laterChanges(client, this.inputSources, step));
    const results = await scan(session, this.feed, this.#shelf(session), sql, clock, limit);
    await this.#stand(client, { step, clock });
    return results;
  }

  /** Adds the changes in its output to `results`. `rows` is how many the logs hold for it. */
  async step(session: Session, from: Moment, to: Moment, rows: number, results: Results, limit: number): Promise<void> {
    const [{ client }, { feed, inputSources }] = [session, this];
    const isJoin = feed.input.source.tables.length > 1;
    const since = async (step: number): Promise<Changed> =>
      isJoin && rows > 0 ? laterChanges(client, inputSources, step) : new Map();
    const sql = inputChanges(
      feed.input,
      rows > 0 ? await laterChanges(client, inputSources, from.step, to.step) : new Map(),
      await since(from.step),
      await since(to.step),
    );
    const [shelf, ends, count] = [this.#shelf(session), to.clock * 1000, isJoin ? Infinity : rows];
    blameSlowest(session, feed);
    for await (const page of sql
      ? session.pages(count > ONE_PAGE ? inOrder(feed.input, sql) : sql, feed.input.fields, count)
      : [{ rows: [], isLast: true }]) {
      // The clock moves once all the rows are in.
      const due =
        page.isLast && this.timesOut
          ? await valueOf<string[]>(
              client,
              'SELECT ARRAY(SELECT part FROM argus_private.feed_alarms WHERE feed = $1 AND due < $2)',
              [this.id, ends],
            )
          : [];
      await feed.apply(
        shelf,
        { rows: page.rows, ended: from.clock * 1000, ends: page.isLast ? ends : from.clock * 1000, due },
        results,
        limit,
      );
    }
    await this.#stand(client, to);
  }

  async #stand(client: Client, { step, clock }: Moment): Promise<void> {
    await client.query({
      name: 'feed',
      text: 'UPDATE argus_private.feeds SET step = $2, clock = $3, arrivals = $4 WHERE id = $1',
      values: [this.id, step, new Date(clock), this.feed.arrivals],
    });
    if (this.timesOut)
      this.nextDue =
        (await valueOf<number | null>(client, 'SELECT min(due) FROM argus_private.feed_alarms WHERE feed = $1', [
          this.id,
        ])) ?? Infinity;
  }

  /** Where the queries around the patterns need all their output, those of `again` are run. `pastClock` is for a result that is not the present's. */
  async publish(
    client: Client,
    results: Results,
    step: number,
    options: { moment: number | null; isWhole: boolean; again?: readonly Seat[]; pastClock?: number },
  ): Promise<void> {
    const seats = [...this.seats.values()];
    const { moment, isWhole, again = seats, pastClock } = options;
    if (!this.needsAll) return publish(client, seats, results, moment, isWhole);
    await storeOutputs(client, seats, results, isWhole);
    const later = again.length > 0 ? await laterChanges(client, this.sources, step) : new Map();
    for (const seat of again) await republish(client, seat, this.#facts, later, moment, pastClock);
  }
}
