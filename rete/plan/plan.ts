// The logical plan. Columns have ids that are unique in the query, and expressions are evaluated where they are used,
// so there is no projection: all but `union`, `aggregate` and the right side of `lookup` pass their inputs' columns on.
import { remember } from '../../common/collections.js';
import type { Table } from '../core/facts.js';
import { columnsOf, type Expr, leaves } from '../expr/expr.js';

export interface Definition {
  readonly id: number;
  readonly value: Expr;
}

export interface Sort {
  readonly value: Expr;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface AggregateCall extends Definition {
  readonly filter?: Expr;
}

/**
 * How far from a row a window function looks, in rows or in units of the first sort key's coordinate.
 * A prefix is all the way back.
 */
export type Reach =
  { readonly by: 'rows' | 'range'; readonly span: number } | { readonly by: 'prefix' } | { readonly by: 'partition' };

export interface Source {
  readonly op: 'source';
  readonly table: Table;
  /** One for each of the table's columns. */
  readonly columns: readonly number[];
}

/** One row of values that depend on nothing but the time. */
export interface Clock {
  readonly op: 'clock';
  readonly values: readonly Definition[];
}

/** An inner join of any number of inputs. With one it is a filter, and with none a single empty row. */
export interface Select {
  readonly op: 'select';
  readonly inputs: readonly Plan[];
  readonly where: readonly Expr[];
}

/** A lateral join to a FROM item that reads no table. With `outer`, a left join on those conditions. */
export interface Expand {
  readonly op: 'expand';
  readonly input: Plan;
  readonly from: Expr;
  readonly columns: readonly number[];
  readonly outer?: readonly Expr[];
}

export interface Union {
  readonly op: 'union';
  readonly branches: readonly { readonly input: Plan; readonly values: readonly Expr[] }[];
  readonly columns: readonly number[];
  /** For grouping sets, the columns that identify a group. */
  readonly identity?: readonly number[];
  /** For a full join, its sides as written, and what became of their columns. Only the choice of a key reads this. */
  readonly fullJoin?: { readonly sides: readonly Plan[]; readonly origins: readonly Definition[] };
}

export interface Aggregate {
  readonly op: 'aggregate';
  readonly input: Plan;
  readonly keys: readonly Definition[];
  readonly calls: readonly AggregateCall[];
  /** It has no keys, and gives one row even for no input. */
  readonly total: boolean;
  /** The keys that the user grouped by. */
  readonly identity?: readonly number[];
}

export interface Window {
  readonly op: 'window';
  readonly input: Plan;
  readonly partition: readonly Expr[];
  readonly order: readonly Sort[];
  readonly calls: readonly Definition[];
  readonly reach: Reach;
}

export interface Cut {
  readonly order: readonly Sort[];
  readonly count: number | null;
  readonly offset: number;
  readonly ties: boolean;
}

/** The first rows of each partition. */
export interface Limit {
  readonly op: 'limit';
  readonly input: Plan;
  readonly partition: readonly Expr[];
  readonly cut: Cut;
}

/** For each left row, values from the right rows that match it, or NULLs if there are none. */
export interface Lookup {
  readonly op: 'lookup';
  readonly left: Plan;
  readonly right: Plan;
  readonly on: readonly Expr[];
  readonly values: readonly AggregateCall[];
  /** Take every match, aggregate them (`values` are then aggregate calls), or take the first few. */
  readonly take: 'all' | 'aggregate' | Cut;
  /** The right side is grouped by the keys of the search, and each value reads the result that has its position. */
  readonly readsOneGroup?: boolean;
}

/**
 * Adds a column with the result of comparing each row with a one-row input that moves, such as the clock.
 * The result can change only for rows whose `position` lies within `slack` of the path that `bound` travelled.
 */
export interface Crossing {
  readonly op: 'crossing';
  readonly input: Plan;
  readonly mover: Plan;
  readonly test: Definition;
  readonly position: Expr;
  readonly bound: Expr;
  readonly slack: number;
  /** If the bound never falls back by more than this, rows that it has left behind can be forgotten. */
  readonly maxRetreat?: number;
}

/**
 * Each input row once for each member's filter that it passes. The filters are in the members' productions.
 * `columns` are the filter's tag, then the values that it computes.
 */
export interface Match {
  readonly op: 'match';
  readonly input: Plan;
  /** No other match has this name. */
  readonly name: string;
  /** The input's columns that the filters read, and those that anything above reads. */
  readonly reads: readonly number[];
  readonly keeps: readonly number[];
  readonly columns: readonly number[];
  /** The estimated rows for each input row. */
  readonly fanOut: number;
  /** A time after which nothing that it gives for a row counts any more. */
  readonly until?: Expr;
}

/** The rows of the groups that have `enough` rows, or whose rows pass a test of aggregates. It may let more through. */
export interface Gate {
  readonly op: 'gate';
  readonly input: Plan;
  readonly keys: readonly Expr[];
  readonly enough: number;
  /** It must hold for any set of rows that has a subset for which it holds. */
  readonly test: Expr;
}

/** The rows whose time `at` is after `now()`. */
export interface Expiry {
  readonly op: 'expiry';
  readonly input: Plan;
  readonly at: Expr;
}

export type Plan =
  Source | Clock | Select | Expand | Union | Aggregate | Window | Limit | Lookup | Crossing | Match | Gate | Expiry;

export const UNIT: Select = { op: 'select', inputs: [], where: [] };

/** An inner join, flattened. */
export function select(inputs: readonly Plan[], where: readonly Expr[] = []): Plan {
  const flat = inputs.flatMap((input) => (input.op === 'select' ? input.inputs : [input]));
  const all = [...inputs.flatMap((input) => (input.op === 'select' ? input.where : [])), ...where];
  return flat.length === 1 && all.length === 0 ? flat[0] : { op: 'select', inputs: flat, where: all };
}

export function asSelect(plan: Plan): Select {
  return plan.op === 'select' ? plan : { op: 'select', inputs: [plan], where: [] };
}

export function direction({ descending, nullsFirst }: Sort): string {
  return `${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
}

export function primaryKeyOf({ table, columns }: Source): number[] {
  return table.primaryKey.map((name) => columns[table.columns.findIndex((each) => each.name === name)]);
}

export function idsOf(definitions: readonly Definition[]): number[] {
  return definitions.map(({ id }) => id);
}

function outputList(plan: Plan): readonly number[] {
  switch (plan.op) {
    case 'source':
    case 'union':
      return plan.columns;
    case 'clock':
      return idsOf(plan.values);
    case 'select':
      return plan.inputs.flatMap((input) => [...outputsOf(input)]);
    case 'expand':
    case 'match':
      return [...outputsOf(plan.input), ...plan.columns];
    case 'aggregate':
      return idsOf([...plan.keys, ...plan.calls]);
    case 'window':
      return [...outputsOf(plan.input), ...idsOf(plan.calls)];
    case 'limit':
    case 'gate':
    case 'expiry':
      return [...outputsOf(plan.input)];
    case 'lookup':
      return [...outputsOf(plan.left), ...idsOf(plan.values)];
    case 'crossing':
      return [...outputsOf(plan.input), plan.test.id];
  }
}

const outputCache = new WeakMap<Plan, ReadonlySet<number>>();

export function outputsOf(plan: Plan): ReadonlySet<number> {
  return remember(outputCache, plan, () => new Set(outputList(plan)));
}

export function mapInputs(plan: Plan, map: (input: Plan) => Plan): Plan {
  switch (plan.op) {
    case 'source':
    case 'clock':
      return plan;
    case 'select':
      return { ...plan, inputs: plan.inputs.map(map) };
    case 'union':
      return { ...plan, branches: plan.branches.map((branch) => ({ ...branch, input: map(branch.input) })) };
    case 'lookup':
      return { ...plan, left: map(plan.left), right: map(plan.right) };
    case 'crossing':
      return { ...plan, input: map(plan.input), mover: map(plan.mover) };
    default:
      return { ...plan, input: map(plan.input) };
  }
}

export function mapSorts(order: readonly Sort[], map: (expr: Expr) => Expr): Sort[] {
  return order.map((sort) => ({ ...sort, value: map(sort.value) }));
}

export function mapDefinitions(definitions: readonly AggregateCall[], map: (expr: Expr) => Expr): AggregateCall[] {
  return definitions.map(({ id, value, filter }) => ({ id, value: map(value), filter: filter && map(filter) }));
}

/** Maps the operator's own expressions, not its inputs'. */
export function mapExprs(plan: Plan, each: (expr: Expr) => Expr): Plan {
  const map = (expr: Expr): Expr => each(expr);
  const mapCut = (cut: Cut): Cut => ({ ...cut, order: mapSorts(cut.order, map) });
  switch (plan.op) {
    case 'source':
    case 'match':
      return plan;
    case 'gate':
      return { ...plan, keys: plan.keys.map(map), test: map(plan.test) };
    case 'expiry':
      return { ...plan, at: map(plan.at) };
    case 'clock':
      return { ...plan, values: mapDefinitions(plan.values, map) };
    case 'select':
      return { ...plan, where: plan.where.map(map) };
    case 'expand':
      return { ...plan, from: map(plan.from), outer: plan.outer?.map(map) };
    case 'union':
      return { ...plan, branches: plan.branches.map((branch) => ({ ...branch, values: branch.values.map(map) })) };
    case 'aggregate':
      return { ...plan, keys: mapDefinitions(plan.keys, map), calls: mapDefinitions(plan.calls, map) };
    case 'window':
      return {
        ...plan,
        partition: plan.partition.map(map),
        order: mapSorts(plan.order, map),
        calls: mapDefinitions(plan.calls, map),
      };
    case 'limit':
      return { ...plan, partition: plan.partition.map(map), cut: mapCut(plan.cut) };
    case 'lookup':
      return {
        ...plan,
        on: plan.on.map(map),
        values: mapDefinitions(plan.values, map),
        take: typeof plan.take === 'string' ? plan.take : mapCut(plan.take),
      };
    case 'crossing':
      return {
        ...plan,
        test: mapDefinitions([plan.test], map)[0],
        position: map(plan.position),
        bound: map(plan.bound),
      };
  }
}

function gather<T>(plan: Plan, mapper: (plan: Plan, map: (part: T) => T) => Plan): T[] {
  const parts: T[] = [];
  mapper(plan, (part) => {
    parts.push(part);
    return part;
  });
  return parts;
}

export function inputsOf(plan: Plan): Plan[] {
  return gather(plan, mapInputs);
}

export function exprsOf(plan: Plan): Expr[] {
  return gather(plan, mapExprs);
}

/** Rebuilds a plan from the leaves up. A part that occurs twice is visited once. */
export function transform(plan: Plan, visit: (part: Plan) => Plan): Plan {
  const done = new Map<Plan, Plan>();
  const walk = (part: Plan): Plan => remember(done, part, () => visit(mapInputs(part, walk)));
  return walk(plan);
}

const freeCache = new WeakMap<Plan, Expr[]>();

/** The parameters in a plan, and the columns that it takes from an enclosing query. */
export function freeLeaves(plan: Plan): Expr[] {
  return remember(freeCache, plan, () => {
    const inputs = inputsOf(plan);
    const isBound = (id: number): boolean =>
      outputsOf(plan).has(id) || inputs.some((input) => outputsOf(input).has(id));
    const own = leaves(...exprsOf(plan)).filter(
      (leaf) => leaf.kind === 'param' || (leaf.kind === 'column' && !isBound(leaf.id)),
    );
    return leaves(...own, ...inputs.flatMap(freeLeaves));
  });
}

export function dependsOn(plan: Plan, ids: ReadonlySet<number>): boolean {
  return columnsOf(...freeLeaves(plan)).some((id) => ids.has(id));
}

export function isOneRow(plan: Plan): boolean {
  return plan.op === 'clock' || (plan.op === 'aggregate' && plan.total);
}
