// Puts a family together: one plan from its skeleton, with matches where its members' own filters go.
import { remember, sortBy, split, sum, uniqueBy } from '../../common/collections.js';
import { builtIn, TIMESTAMPTZ } from '../core/types.js';
import { binary, column, columnsOf, constant, type Expr, keyOf, nullOf, rewriteColumns, within } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import { estimateRows, sampleShare } from '../lowering/lower-select.js';
import type { Compilation } from '../plan/compilation.js';
import {
  type AggregateCall,
  exprsOf,
  type Gate,
  inputsOf,
  type Match,
  outputsOf,
  type Plan,
  select,
} from '../plan/plan.js';
import { itemsOf, mapItems } from '../plan/spine.js';
import { distinctValues } from '../rules/join-order.js';
import { callOf, gateFor, type Measure, slotsOf } from '../rules/share-aggregates.js';
import { filtersFirst } from '../rules/share-joins.js';
import { expiryOf, isInside, type SlidingWindow } from '../rules/share-windows.js';
import type { Anatomy, Skeleton } from './anatomy.js';

/** What one member gives a match. */
export interface OwnFilter {
  readonly conditions: readonly Expr[];
  readonly values: readonly Expr[];
}

export interface Assembled {
  readonly plan: Plan;
  /** In the order of the anatomies. */
  readonly members: readonly {
    readonly tag: number;
    /** By the names of the matches. */
    readonly filters: ReadonlyMap<string, OwnFilter>;
    readonly conditions: readonly Expr[];
    readonly key: Expr;
    readonly data: Expr;
  }[];
}

/** Once the filters give this many rows for each that they read, a copy of the unfiltered rows costs less. */
const DENSE = 2;
const UNKNOWN_ROWS = 1000;

/** A member while its conditions are being put in their places. */
interface Member {
  readonly anatomy: Anatomy;
  readonly slots: ReadonlyMap<string, Measure>;
  readonly tag: number;
  readonly filters: Map<string, OwnFilter>;
  unplaced: readonly Expr[];
}

function allExprs(plan: Plan): Expr[] {
  return [...exprsOf(plan), ...inputsOf(plan).flatMap(allExprs)];
}

/** Whether what a member has yet to compute for each row can raise an error, so that its guards must come first. */
function canFail({ unplaced, anatomy }: Member): boolean {
  return ![...unplaced, ...anatomy.measures.flatMap(({ argument }) => argument ?? [])].every(isSafe);
}

/** Members whose rows are the same all the way up have one tag. */
function tagged(anatomies: readonly Anatomy[]): Member[] {
  const tags = new Map<string, number>();
  return anatomies.map((anatomy) => {
    const slots = slotsOf(anatomy.measures);
    const values = [...slots].flatMap(([name, { argument }]) => (argument ? [`${name} ${keyOf(argument)}`] : []));
    const rows = JSON.stringify([anatomy.filter.map(keyOf), anatomy.window?.seconds, values.sort()]);
    const tag = remember(tags, rows, () => tags.size + 1);
    return { anatomy, slots, tag, filters: new Map(), unplaced: anatomy.filter };
  });
}

class Assembler {
  readonly #skeleton: Skeleton;
  readonly #members: readonly Member[];
  /** One for each tag. */
  readonly #distinct: readonly Member[];
  /** The columns that anything but the members' filters reads. */
  readonly #readAbove: ReadonlySet<number>;
  /** The column that holds the tag, once a match has given one. */
  #tag: Expr | undefined;
  /** The rows that the members' filters are expected to give between them, for each row of the spine. */
  #density = 0;

  constructor(
    readonly c: Compilation,
    readonly name: string,
    anatomies: readonly Anatomy[],
  ) {
    const [{ skeleton }] = anatomies;
    for (const info of skeleton.columns) c.newColumn(info);
    this.#skeleton = skeleton;
    this.#members = tagged(anatomies);
    this.#distinct = uniqueBy(this.#members, ({ tag }) => tag);
    const { spine, joining, timed, layers } = skeleton;
    this.#readAbove = new Set([
      ...columnsOf(...allExprs(spine), ...joining, ...timed),
      ...layers.flatMap(({ operator, where }) => columnsOf(...exprsOf(operator), ...where)),
      ...anatomies.flatMap(({ conditions, key, data }) => columnsOf(...conditions, key, data)),
    ]);
  }

  #rowsOf(item: Plan, where: readonly Expr[] = []): number {
    return item.op === 'source' ? estimateRows(this.c, item, where) : UNKNOWN_ROWS;
  }

  #isOwn({ tag }: Member): Expr[] {
    return this.#tag ? [binary('=', this.#tag, constant(tag, 'bigint'))] : [];
  }

  /** `alsoKept` are the columns that the members' later filters read. */
  #match(
    input: Plan,
    own: (member: Member) => OwnFilter,
    values: readonly Expr[],
    fanOut: number,
    alsoKept: readonly number[],
  ): Match {
    const name = `${this.name} ${this.#members[0].filters.size}`;
    for (const member of this.#members) member.filters.set(name, own(member));
    const reads = this.#members.flatMap(({ filters }) => {
      const { conditions = [], values: computed = [] } = filters.get(name) ?? {};
      return columnsOf(...conditions, ...computed);
    });
    const tag = this.c.newColumn({
      name: 'tag',
      like: builtIn('bigint'),
      notNull: true,
      distinct: this.#distinct.length,
    });
    const kept = new Set([...this.#readAbove, ...alsoKept]);
    const keeps = [...outputsOf(input)].filter((id) => kept.has(id));
    return { op: 'match', input, name, reads: [...new Set(reads)], keeps, columns: columnsOf(tag, ...values), fanOut };
  }

  /** The spine, with a match on each table that is worth filtering first. */
  #join(): Plan {
    const { spine, joining, timed } = this.#skeleton;
    // The conditions on the clock are tested after the join, and may be what guards another.
    const isTimed = timed.length > 0 || this.#widest !== undefined;
    const sameTags: Expr[] = [];
    const shares = new Map(this.#distinct.map((member) => [member, 1]));
    const filtered = mapItems(spine, (item) => {
      if (item.op !== 'source') return item;
      const local = ({ unplaced }: Member): [Expr[], Expr[]] =>
        split(unplaced, (condition) => within(condition, outputsOf(item)) && (!isTimed || isSafe(condition)));
      const pays = (own: readonly number[]): boolean =>
        filtersFirst(this.c, spine, joining, item, sum(own), (other) => this.#rowsOf(other));
      const filters = this.#distinct.map((member) => local(member)[0]);
      const estimated = filters.map((where) => this.#rowsOf(item, where) / this.#rowsOf(item));
      const own =
        item === spine || pays(estimated)
          ? estimated
          : filters.map((where, i) => sampleShare(this.c, item, where) ?? estimated[i]);
      this.#distinct.forEach((member, i) => shares.set(member, (shares.get(member) ?? 1) * own[i]));
      if (item === spine || !pays(own)) return item;
      const total = sum(own);
      const later = this.#members.flatMap((member) => {
        const { window, measures } = member.anatomy;
        const values = [window?.instant, ...measures.map(({ argument }) => argument)].filter(
          (each) => each !== undefined,
        );
        return columnsOf(...local(member)[1], ...values);
      });
      const match = this.#match(item, (member) => ({ conditions: local(member)[0], values: [] }), [], total, later);
      for (const member of this.#members) member.unplaced = local(member)[1];
      if (this.#tag) sameTags.push(binary('=', this.#tag, column(match.columns[0])));
      this.#tag ??= column(match.columns[0]);
      this.c.note('share-joins', `${item.table.name} is filtered first, since its filters keep few rows between them`);
      return match;
    });
    this.#density = sum([...shares.values()]);
    return select([filtered], [...joining, ...sameTags]);
  }

  /** The longest of the members' sliding windows. */
  get #widest(): SlidingWindow | undefined {
    const windows = this.#members.flatMap(({ anatomy }) => anatomy.window ?? []);
    return sortBy(windows, ({ seconds }) => -seconds).at(0);
  }

  /** A gate is of no use where the filters keep few rows, or where the usual group is larger than its threshold. */
  #gate(): Omit<Gate, 'input'> | undefined {
    const { spine, layers, timed } = this.#skeleton;
    const operator = layers.at(0)?.operator;
    const thresholds = this.#members.flatMap(({ anatomy }) => anatomy.thresholds ?? []);
    if (operator?.op !== 'aggregate' || thresholds.length === 0 || this.#tag || this.#density < DENSE) return undefined;
    const keys = operator.keys.map(({ value }) => value).filter((value) => columnsOf(value).length > 0);
    const gate = gateFor(thresholds);
    const groups = keys.reduce((all, key) => all * distinctValues(this.c, key), 1);
    const isKnown = keys.every((key) => key.kind === 'column' && this.c.info(key.id).distinct !== undefined);
    const recent = this.#widest ? [isInside(this.#widest), ...timed] : timed;
    const rowsOf = (item: Plan): number =>
      recent.every((condition) => within(condition, outputsOf(item))) ? this.#rowsOf(item, recent) : 0;
    if (isKnown && Math.max(...itemsOf(spine).map(rowsOf)) > groups * gate.enough) return undefined;
    this.c.note('share-aggregates', 'no filter is tested on a group that is too small for every threshold');
    return { op: 'gate', keys, ...gate };
  }

  /** Leaves out the rows that are too old for every member. */
  #recent(joined: Plan): Plan {
    const [{ spine, timed }, widest] = [this.#skeleton, this.#widest];
    if (!widest) return select([joined], timed);
    // A condition can move below a join, which then stores no old rows.
    if (spine.op !== 'source') return select([joined], [...timed, isInside(widest)]);
    return { op: 'expiry', input: select([joined], timed), at: expiryOf(widest) };
  }

  /** The rows that reach the layers, and the columns of the slots. */
  #filter(joined: Plan): { plan: Plan; slots: Map<string, Expr | undefined> } {
    const [{ spine, timed }, widest, gate] = [this.#skeleton, this.#widest, this.#gate()];
    // A join or a gate stores its input, so old rows must not reach it. Otherwise it is the matches that expire.
    const isGuarding = timed.length > 0 && this.#members.some(canFail);
    const expiresFirst =
      gate !== undefined || spine.op !== 'source' || isGuarding || (!widest && this.#density >= DENSE);
    const recent = expiresFirst ? this.#recent(joined) : joined;

    const measures = new Map(this.#members.flatMap(({ slots }) => [...slots]));
    const slots = new Map(
      [...measures].map(([name, { argument, type }], i) => [
        name,
        argument && this.c.newColumn({ name: `value${i + 1}`, like: type }),
      ]),
    );
    const hasLengths = this.#members.some(({ anatomy }) => anatomy.window?.seconds !== widest?.seconds);
    const expiresLast = widest && (hasLengths || !expiresFirst);
    const expiry = expiresLast ? [this.c.newColumn({ name: 'expiry', like: builtIn(TIMESTAMPTZ) })] : [];
    const filled = [...measures].filter(([, { argument }]) => argument);
    // A filter may read the clock here, because the expiry after it drops the very rows that this leaves out.
    const guard = (member: Member): Expr[] =>
      expiresLast && member.anatomy.window && canFail(member) ? [isInside(member.anatomy.window)] : [];
    const own = (member: Member): OwnFilter => ({
      conditions: [...this.#isOwn(member), ...guard(member), ...member.unplaced],
      values: [
        ...filled.map(([name, { type }]) => member.slots.get(name)?.argument ?? nullOf(type.name)),
        ...(expiresLast && member.anatomy.window ? [expiryOf(member.anatomy.window)] : []),
      ],
    });
    const values = [...[...slots.values()].filter((slot) => slot !== undefined), ...expiry];
    const after = expiresFirst ? [] : timed;
    const match = {
      ...this.#match(gate ? { ...gate, input: recent } : recent, own, values, this.#density, columnsOf(...after)),
      until: widest && !expiresFirst ? expiryOf(widest) : undefined,
    };
    for (const member of this.#members) member.unplaced = [];
    this.#tag = column(match.columns[0]);
    return { plan: select([expiresLast ? { op: 'expiry', input: match, at: expiry[0] } : match], after), slots };
  }

  /** Each layer keeps the tags apart. */
  #stack(input: Plan, calls: readonly AggregateCall[]): Plan {
    return this.#skeleton.layers.reduce((below, { operator, where }) => {
      const tag = this.#tag as Expr;
      if (operator.op !== 'aggregate')
        return select([{ ...operator, input: below, partition: [...operator.partition, tag] }], where);
      const held = (this.#tag = this.c.columnFor(tag));
      const keys = [...operator.keys, { id: held.id, value: tag }];
      return select([{ ...operator, input: below, keys, calls: [...operator.calls, ...calls], total: false }], where);
    }, input);
  }

  assemble(): Assembled {
    const { layers, timed } = this.#skeleton;
    let plan = this.#join();
    const calls = new Map<string, AggregateCall>();
    if (layers.length > 0 || timed.length > 0 || this.#members[0].anatomy.window) {
      const { plan: rows, slots } = this.#filter(plan);
      for (const [name, { op }] of this.#members.flatMap((member) => [...member.slots])) {
        const value = callOf(op, slots.get(name));
        remember(calls, name, () => ({ id: this.c.columnFor(value).id, value }));
      }
      plan = this.#stack(rows, [...calls.values()]);
    }
    const members = this.#members.map((member) => {
      const { anatomy, slots, tag, filters, unplaced } = member;
      const results = new Map([...slots].map(([name, { id }]) => [id, column(calls.get(name)?.id ?? id)]));
      const above = (expr: Expr): Expr => rewriteColumns(expr, (id) => results.get(id));
      const conditions = [...this.#isOwn(member), ...unplaced, ...anatomy.conditions.map(above)];
      return { tag, filters, conditions, key: above(anatomy.key), data: above(anatomy.data) };
    });
    return { plan, members };
  }
}

/** `c` must be new. `name` tells this family's matches from all others. */
export function assemble(c: Compilation, name: string, anatomies: readonly Anatomy[]): Assembled {
  return new Assembler(c, name, anatomies).assemble();
}
