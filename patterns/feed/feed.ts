// One input, read once for all the rules on it. It turns changes to the input into changes to each rule's output.
import { remember } from '../../common/collections.js';
import { digest } from '../../common/text.js';
import { canBeLong } from '../../values/size.js';
import { encode, type Value } from '../../values/value.js';
import { CompiledRule, environmentOf } from '../automaton/compiled-rule.js';
import { Inquiry } from '../automaton/inquiry.js';
import { type Output, report, type Reporter } from '../automaton/report.js';
import type { Row } from '../automaton/sequence.js';
import { HoldsUpOthers, PatternError } from '../core/errors.js';
import type { ClausePlan } from '../plan/clause.js';
import { ARRIVAL } from '../plan/field-names.js';
import type { Input } from '../plan/input.js';
import { type FeedRules, tooManyMatches } from './partition-run.js';
import type { PartitionStore } from './partition-store.js';
import { elementRule, tokenReporter } from './regroup.js';
import { type Order, rematch } from './rematch.js';
import { runAll } from './schedule.js';
import type { Changes, Ordering } from './splice.js';
import { Wakers } from './wakers.js';

/** Rows of the input, each followed by its weight. */
export interface Delivery {
  readonly rows: readonly Row[];
  /** In microseconds: the clock that the present results hold for, and the one that the new ones are to. */
  readonly ended: number;
  readonly ends: number;
  /** Partitions whose results the clock changes. */
  readonly due?: readonly string[];
  /** The last row's partition goes on in the next delivery, so its matches are not yet taken to end. */
  readonly continues?: boolean;
}

/** For each profile, the weights of its output rows. A row is the JSON text of its key and its values. */
export type Results = Map<number, Map<string, number>>;

const LONGEST_KEY = 200;
const ELEMENTS = 0;
/** A rule may do this much more work than the least busy one: about a second's, and more for each row. */
const SHARE = { least: 10_000_000, perRow: 100, times: 8 };

export class Feed {
  readonly inquiry = new Inquiry();
  /** The count of rows that have arrived, where that is what breaks ties. */
  arrivals = 0;
  readonly hasLongValues: boolean;
  readonly #names: readonly string[];
  readonly #plans = new Map<number, ClausePlan>();
  readonly #members = new Map<number, CompiledRule>();
  #wakers: Wakers | undefined;
  #unfinished: string | undefined;
  #delivered = 0;

  constructor(readonly input: Input) {
    this.#names = input.fields.map(({ name }) => name);
    this.hasLongValues = input.fields.some(({ type }) => canBeLong(type));
  }

  /** A rule must be added before any row is. */
  add(id: number, plan: ClausePlan): void {
    try {
      this.#members.set(id, new CompiledRule(id, plan.rule, environmentOf(this.inquiry, this.#names)));
    } catch (error) {
      throw error instanceof PatternError ? new PatternError(error.message, id) : error;
    }
    this.#plans.set(id, plan);
    this.#wakers = undefined;
  }

  /** How many rules it has. */
  get size(): number {
    return this.#members.size;
  }

  keepOnly(ids: ReadonlySet<number>): void {
    for (const known of [this.#members, this.#plans]) for (const id of known.keys()) if (!ids.has(id)) known.delete(id);
    this.#wakers = undefined;
  }

  #workOf(id: number): number {
    return this.inquiry.spent.get(id) ?? 0;
  }

  /** The rule that has done the most work in the present delivery, if any has done some. */
  get slowest(): number | undefined {
    let [slowest, most]: [number | undefined, number] = [undefined, 0];
    for (const [id, work] of this.inquiry.spent) if (work > most && this.#members.has(id)) [slowest, most] = [id, work];
    return slowest;
  }

  /** Throws if one rule keeps the others waiting in the present delivery. */
  requireFairShares(): void {
    const { slowest } = this;
    if (slowest === undefined) return;
    const excess = this.#workOf(slowest) - SHARE.least - SHARE.perRow * this.#delivered;
    if (excess > 0 && [...this.#members.keys()].some((id) => excess > SHARE.times * this.#workOf(id)))
      throw new HoldsUpOthers(slowest);
  }

  #indexes(names: readonly string[]): number[] {
    return names.map((name) => this.#names.indexOf(name));
  }

  /** Sorts rows into their partitions. The prefix keeps the partitions of the two stages apart. */
  #sorter(
    indexes: readonly number[],
    prefix: string,
    into: Map<string, Changes>,
  ): (row: Row, weight: number) => string {
    const known = new Map<Value, { key: string; changes: Changes }>();
    return (row, weight) => {
      const value = indexes.length === 1 ? row[indexes[0]] : JSON.stringify(indexes.map((index) => row[index]));
      let found = known.get(value);
      if (!found) {
        const text = indexes.length === 1 ? JSON.stringify(value) : String(value);
        const key = prefix + (text.length > LONGEST_KEY ? `#${digest(text)}${digest([text])}` : text);
        known.set(value, (found = { key, changes: remember(into, key, () => ({ added: [], removed: [] })) }));
      }
      (weight > 0 ? found.changes.added : found.changes.removed).push(row);
      return found.key;
    };
  }

  async #run(
    partitionStore: PartitionStore,
    changes: ReadonlyMap<string, Changes>,
    orderFor: (key: string) => Order,
  ): Promise<void> {
    const partitions = await partitionStore.open([...changes.keys()]);
    await runAll(
      this.inquiry,
      partitionStore,
      partitions.map((partition) => rematch(orderFor(partition.key), partition, changes.get(partition.key) as Changes)),
    );
    await partitionStore.save(partitions);
  }

  /** Without a primary key, a row is known by its place in the order, or failing that by its values. */
  #collector(results: Results, partition: readonly number[], limit: number): Order['emit'] {
    const { source, order } = this.input;
    const identity =
      source.kind === 'number'
        ? [0]
        : source.kind === 'row' && order.length > 0
          ? this.#indexes(order.map(({ name }) => name))
          : [1];
    return ({ id }: CompiledRule, { values, first, own }: Output, weight: number) => {
      const key = [
        ...partition.map((index) => first[index]),
        ...identity.map((index) => first[index]),
        ...(own ? identity.map((index) => own[index]) : []),
      ];
      const { columns } = this.#plans.get(id) as ClausePlan;
      const rows = remember(results, id, () => new Map<string, number>());
      const row = JSON.stringify([key, values.map((value, i) => encode(value, columns[i].type))]);
      const total = (rows.get(row) ?? 0) + weight;
      if (total === 0) rows.delete(row);
      else rows.set(row, total);
      if (rows.size > 2 * limit) throw tooManyMatches(limit, id);
    };
  }

  /** Adds to `results`. `limit` is the most matches that a rule may have. */
  async apply(
    partitionStore: PartitionStore,
    { rows, ended, ends, due = [], continues }: Delivery,
    results: Results,
    limit: number,
  ): Promise<void> {
    const {
      input: { regroup, order, fields },
      inquiry,
      hasLongValues,
    } = this;
    const environment = environmentOf(inquiry, this.#names);
    const teamOf = (
      members: ReadonlyMap<number, CompiledRule>,
      wakers = new Wakers(members.values(), environment),
    ): FeedRules => ({ inquiry, members, wakers, limit });
    const feedRules = teamOf(this.#members, this.#wakers);
    this.#wakers = feedRules.wakers;
    const keys = order.map(({ name, ...direction }) => ({
      ...direction,
      index: this.#names.indexOf(name),
      type: fields[this.#names.indexOf(name)].type,
    }));
    const ordering: Ordering = { keys, hasLongValues, identity: fields[0].name === ARRIVAL ? 1 : undefined };
    const partition = this.#indexes(this.input.partition);

    const [first, second] = [new Map<string, Changes>(), new Map<string, Changes>()];
    const [sort, resumed] = [this.#sorter(partition, regroup ? '/' : '', first), this.#unfinished];
    let last: string | undefined;
    for (const row of rows) {
      if (ordering.identity) row[0] = ++this.arrivals;
      last = sort(row, row.pop() as number);
    }
    this.#unfinished = continues ? last : undefined;
    if (resumed !== undefined) remember(first, resumed, () => ({ added: [], removed: [] }));
    for (const key of due) remember(regroup ? second : first, key, () => ({ added: [], removed: [] }));
    const stage =
      (reporter: Reporter, emit: Order['emit'], partitionRun = feedRules) =>
      (key: string): Order => ({
        feedRules: partitionRun,
        ordering,
        reporter,
        emit,
        ended: key === resumed ? undefined : ended,
        ends: key === this.#unfinished ? undefined : ends,
      });

    inquiry.reset();
    this.#delivered = rows.length;
    if (!regroup) return this.#run(partitionStore, first, stage(report, this.#collector(results, partition, limit)));
    const inner = [...partition, fields.length];
    const sortToken = this.#sorter(inner, '', second);
    const elements = teamOf(new Map([[ELEMENTS, new CompiledRule(ELEMENTS, elementRule(regroup), environment)]]));
    await this.#run(
      partitionStore,
      first,
      stage(tokenReporter(regroup, this.#names), (_member, { values }, weight) => sortToken(values, weight), {
        ...elements,
        limit: Infinity,
      }),
    );
    await this.#run(partitionStore, second, (key) => ({
      ...stage(report, this.#collector(results, inner, limit))(key),
      ordering: { keys, hasLongValues },
    }));
  }
}
