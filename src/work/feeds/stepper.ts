// A feed's work in the database: building it, taking a step, and handing its results to its profiles.
// Each is part of the caller's transaction.
import { HoldsUpOthers } from '../../../patterns/core/errors.js';
import type { Results } from '../../../patterns/feed/feed.js';
import type { Input } from '../../../patterns/plan/input.js';
import { answers } from '../../../patterns/plan/outlet.js';
import { type Changed, inOrder, inputChanges, wholeInput } from '../../../patterns/plan/reading.js';
import type { Range } from '../../../rete/delta/reader.js';
import { KnownFacts } from '../../catalog/facts.js';
import type { Client, Context } from '../../database/database.js';
import { prepared, queries } from '../../database/queries.js';
import { beginReading, changesToUndo, laterChanges, type Past, tablesOf } from '../../log/past.js';
import type { Moment } from '../../log/timeline.js';
import { FeedMatcher } from './matching/matcher.js';
import { ONE_PAGE } from './matching/pages.js';
import type { PatternSession } from './matching/session.js';
import { feedKey, type FeedMember, needsAll } from './member.js';
import { publish, republish, storeOutputs } from './publish.js';

function addResults(totals: Results, changes: Results): void {
  for (const [profile, rows] of changes) {
    const known = totals.get(profile);
    if (!known) totals.set(profile, rows);
    else
      for (const [row, weight] of rows) {
        const total = (known.get(row) ?? 0) + weight;
        if (total === 0) known.delete(row);
        else known.set(row, total);
      }
  }
}

export class Stepper {
  readonly members = new Map<number, FeedMember>();
  readonly matcher: FeedMatcher;
  readonly context: Context;
  /** Equal for feeds that can be merged. */
  readonly key: string;
  readonly needsAll: boolean;
  readonly timesOut: boolean;
  readonly inputSources: readonly number[];
  sources: readonly number[];
  /** When the clock next changes a result, in microseconds. It is never later than the truth. */
  nextDue = 0;
  readonly #facts: KnownFacts;

  /** `id` is 0 until it is built. A profile that holds up the others is added to `apart`. */
  constructor(
    public id: number,
    input: Input,
    members: readonly FeedMember[],
    readonly apart: Set<number>,
  ) {
    this.matcher = new FeedMatcher(
      input,
      members.map(({ id, plan }) => [id, plan.clauses[0]]),
    );
    for (const member of members) this.members.set(member.id, member);
    this.context = members[0].context;
    this.key = feedKey(members[0]);
    this.needsAll = needsAll(members[0]);
    this.timesOut = this.matcher.timesOut;
    this.inputSources = [...new Set(input.source.tables.map(({ source }) => source))];
    this.sources = this.sourcesWithout([]);
    this.#facts = new KnownFacts(this.context);
  }

  /** The logs that it reads, once some profiles have left. */
  sourcesWithout(ids: readonly number[]): number[] {
    const leaving = new Set(ids);
    return [
      ...new Set([
        ...this.inputSources,
        ...[...this.members.values()].flatMap(({ id, sources }) => (leaving.has(id) ? [] : sources)),
      ]),
    ];
  }

  async #notingSlow(matching: Promise<Results>): Promise<Results> {
    try {
      return await matching;
    } catch (error) {
      if (error instanceof HoldsUpOthers) this.apart.add(error.profile);
      throw error;
    }
  }

  remove(ids: readonly number[]): void {
    this.sources = this.sourcesWithout(ids);
    for (const id of ids) {
      this.members.delete(id);
      this.matcher.remove(id);
    }
  }

  /** The text that begins its transaction. A step of a feed on one table reads only the log. */
  async begin(client: Client, timeLimit: number, isBuild: boolean): Promise<string> {
    for (const { plan } of this.needsAll ? this.members.values() : [])
      await this.#facts.compile(client, (facts) => answers(facts, plan.outlet, () => undefined));
    const readsTables = isBuild || this.needsAll || this.matcher.input.source.tables.length > 1;
    return beginReading(readsTables ? await tablesOf(client, this.sources) : [], this.context, timeLimit, [
      'synchronize_seqscans = off',
      'cursor_tuple_fraction = 1',
    ]);
  }

  /** Matches its input as of a start, or the partitions in some buckets, and stores them. Gives all their output. */
  async scan(session: PatternSession, start: Moment & Past, limit: number, buckets?: Range): Promise<Results> {
    const later = await changesToUndo(session.client, this.inputSources, start);
    const scan = { sql: wholeInput(this.matcher.input, later, buckets), clock: start.clock, limit };
    return this.#notingSlow(this.matcher.build(session, this.id, scan));
  }

  /** Makes the feed. If it has an id already, its partitions have been stored under that. */
  async create(client: Client, format: string, { step, clock }: Moment): Promise<void> {
    const [input, context] = [JSON.stringify(this.matcher.input), JSON.stringify(this.context)];
    const row = { format, input, context, sources: [...this.sources], step, clock: new Date(clock) };
    const { id } = await queries(client)
      .insertInto('argus_private.feeds')
      .values({ ...row, id: this.id || undefined, arrivals: this.matcher.arrivals })
      .returning('id')
      .executeTakeFirstOrThrow();
    this.id = id;
  }

  async build(session: PatternSession, format: string, start: Moment & Past, limit: number): Promise<Results> {
    await this.create(session.client, format, start);
    const results = await this.scan(session, start, limit);
    await this.#stand(session.client, start);
    return results;
  }

  /** Adds the changes in its output to `results`. `rows` is how many the logs hold for it. */
  async step(
    session: PatternSession,
    from: Moment,
    to: Moment,
    rows: number,
    results: Results,
    limit: number,
  ): Promise<void> {
    const [{ client }, { matcher, inputSources }] = [session, this];
    const isJoin = matcher.input.source.tables.length > 1;
    const since = async (step: number): Promise<Changed> =>
      isJoin && rows > 0 ? laterChanges(client, inputSources, step) : new Map();
    const changes = inputChanges(
      matcher.input,
      rows > 0 ? await laterChanges(client, inputSources, from.step, to.step) : new Map(),
      await since(from.step),
      await since(to.step),
    );
    const count = isJoin ? Infinity : rows;
    const sql = changes && count > ONE_PAGE ? inOrder(matcher.input, changes) : changes;
    const step = { sql, count, from: from.clock, to: to.clock, limit };
    addResults(results, await this.#notingSlow(matcher.step(session, this.id, step)));
    await this.#stand(client, to);
  }

  async #stand(client: Client, { step, clock }: Moment): Promise<void> {
    await prepared(client)
      .updateTable('argus_private.feeds')
      .set({ step, clock: new Date(clock), arrivals: this.matcher.arrivals })
      .where('id', '=', this.id)
      .execute();
    if (!this.timesOut) return;
    const { due } = await queries(client)
      .selectFrom('argus_private.feed_alarms')
      .select((eb) => eb.fn.min<number | null>('due').as('due'))
      .where('feed', '=', this.id)
      .executeTakeFirstOrThrow();
    this.nextDue = due ?? Infinity;
  }

  /**
   * Where the queries around the patterns need all their output, those of `again` are run.
   * `pastClock` is for a result that is not the present's.
   */
  async publish(
    session: PatternSession,
    results: Results,
    step: number,
    options: { moment: number; isWhole: boolean; again?: readonly FeedMember[]; pastClock?: number },
  ): Promise<void> {
    const members = [...this.members.values()];
    const { moment, isWhole, again = members, pastClock } = options;
    if (!this.needsAll) return publish(session, members, results, moment, isWhole);
    await storeOutputs(session.client, members, results, isWhole);
    if (again.length === 0) return;
    const later = await laterChanges(session.client, this.sources, step);
    await republish(session, again, { facts: this.#facts, later, clock: pastClock }, moment);
  }
}
