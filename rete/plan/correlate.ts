// Joins a subquery to the rows that it is correlated with. Every kind of subquery and outer join comes through here.
import { split } from '../../common/collections.js';
import { compare } from '../expr/comparison.js';
import {
  call,
  column,
  columnsOf,
  type Expr,
  isCall,
  isNotNull,
  keyOf,
  same,
  touches,
  TRUE,
  uniqueExprs,
  when,
  within,
} from '../expr/expr.js';
import { hasCoordinate } from '../expr/index-keys.js';
import { timesColumns } from '../expr/time.js';
import type { Compilation } from './compilation.js';
import { bindDomain } from './domain.js';
import { asKeyMatch, lift, type Lifted, type Lifting } from './lift.js';
import {
  type Aggregate,
  type AggregateCall,
  asSelect,
  type Cut,
  dependsOn,
  type Expand,
  exprsOf,
  freeLeaves,
  type Lookup,
  outputsOf,
  type Plan,
  select,
  UNIT,
} from './plan.js';
import { carriedFor, mustPostpone, resumer } from './postpone.js';
import { keyLinksOf } from './unique.js';

export interface Joined {
  readonly plan: Plan;
  readonly values: readonly Expr[];
}

const FIRST: Cut = { order: [], count: 1, offset: 0, ties: false };
const NULL_WHEN_EMPTY = ['sum', 'avg', 'min', 'max', 'bool_and', 'bool_or', 'every'];

function liftingOf(left: Plan): Lifting {
  const outer = outputsOf(left);
  return { isForeign: (leaf) => leaf.kind === 'column' && outer.has(leaf.id) };
}

/** Splits a subquery into a plan that does not read `left`, and the conditions that join the two. */
function separate(c: Compilation, left: Plan, subquery: Plan): Lifted {
  const outer = outputsOf(left);
  if (!dependsOn(subquery, outer)) return { plan: subquery, conditions: [] };
  const lifted = lift(c, liftingOf(left), subquery);
  // A comparison of the clock with both sides at once can be followed only where their pairs are stored, as they are
  // with a domain.
  const timesPairs = lifted.conditions.some((condition) => timesColumns(condition, [outer, outputsOf(lifted.plan)]));
  if (!dependsOn(lifted.plan, outer) && !timesPairs) return lifted;
  // All or nothing: an equality that was lifted would no longer narrow the join with the domain.
  const read = columnsOf(...freeLeaves(subquery))
    .filter((id) => outer.has(id))
    .map((id, at) => ({ leaf: column(id), at, ...c.image(column(id)) }));
  const instance = (): ReturnType<typeof bindDomain> => {
    const keys = read.map(({ image }) => ({ id: c.columnFor(image).id, value: image }));
    return {
      plan: { op: 'aggregate', input: left, keys, calls: [], total: false },
      columns: keys.map(({ id }) => column(id)),
    };
  };
  const { plan, columns } = bindDomain(c, { values: read, instance }, subquery);
  return { plan, conditions: read.map(({ image }, i) => same(image, columns[i])) };
}

/**
 * If the conditions only match keys, groups the right side by those keys, so that a key's rows are not read again and
 * again.
 */
function groupedByKeys(c: Compilation, left: Plan, right: Lifted, calls: readonly AggregateCall[]): Lifted | undefined {
  const own = outputsOf(right.plan);
  const [linking, leftOnly] = split(right.conditions, (condition) => touches(condition, own));
  const [inner, correlated] = split(linking, (condition) => within(condition, own));
  const matches = correlated.flatMap((condition) => asKeyMatch(c, liftingOf(left), right.plan, condition) ?? []);
  if (matches.length < correlated.length) return undefined;
  const keys = uniqueExprs(matches.map((match) => match.left)).map((value) => ({ id: c.columnFor(value).id, value }));
  const keyFor = (value: Expr): Expr => column(keys[keys.findIndex((key) => keyOf(key.value) === keyOf(value))].id);
  return {
    plan: { op: 'aggregate', input: select([right.plan], inner), keys, calls, total: false },
    conditions: [...leftOnly, ...matches.map((match) => compare({ ...match, left: keyFor(match.left) }))],
  };
}

function lookUp(c: Compilation, left: Plan, right: Lifted, values: readonly Expr[], take: Lookup['take']): Joined {
  const carried = carriedFor([TRUE, ...values]);
  const defined = carried.map((value) => ({
    id: (value === TRUE ? c.newColumn({ name: 'match', like: value }) : c.columnFor(value, true)).id,
    value,
  }));
  const resume = resumer(
    carried,
    defined.map(({ id }) => column(id)),
  );
  return {
    plan: { op: 'lookup', left, right: right.plan, on: right.conditions, values: defined, take },
    values: values.map((value) => when(mustPostpone(value) ? [isNotNull(resume(TRUE))] : [], resume(value))),
  };
}

/**
 * A lone min or max is the first match in its order, which an index finds without reading the others: "the time of the
 * previous row".
 */
function firstOfMatches(
  c: Compilation,
  left: Plan,
  right: Lifted,
  calls: readonly AggregateCall[],
): Lookup | undefined {
  const only = calls.length === 1 && !calls[0].filter ? calls[0] : undefined;
  if (!only || !isCall(only.value, 'agg:min', 'agg:max')) return undefined;
  const [value] = only.value.args;
  if (value.kind !== 'column' || !outputsOf(right.plan).has(value.id) || !hasCoordinate(c.typeOf(value)))
    return undefined;
  const order = [{ value, descending: only.value.op === 'agg:max', nullsFirst: false }];
  return {
    op: 'lookup',
    left,
    right: right.plan,
    on: right.conditions,
    values: [{ id: only.id, value }],
    take: { ...FIRST, order },
  };
}

/** Adds the one row of an aggregate without GROUP BY to each left row, under the aggregate's own column ids. */
function joinTotal(c: Compilation, left: Plan, total: Aggregate): Plan {
  if (!dependsOn(total, outputsOf(left))) return select([left, total]);
  const right = separate(c, left, total.input);
  const hasKnownEmpty = total.calls.every(({ value }) =>
    isCall(value, ...['count', ...NULL_WHEN_EMPTY].flatMap((name) => [`agg:${name}`, `distinct:${name}`])),
  );
  const inner = total.calls.map((each) => ({ ...each, id: c.columnFor(column(each.id)).id }));
  const canGroup = hasKnownEmpty && !exprsOf(total).some((expr) => touches(expr, outputsOf(left)));
  const grouped = canGroup ? groupedByKeys(c, left, right, inner) : undefined;
  if (!grouped)
    return (
      firstOfMatches(c, left, right, total.calls) ?? {
        op: 'lookup',
        left,
        right: right.plan,
        on: right.conditions,
        values: total.calls,
        take: 'aggregate',
      }
    );
  // At most one group matches, so max() just reads it, and gives the NULL of an empty input if there is none.
  const values = total.calls.map(({ id, value }, i) => {
    const found = column(inner[i].id);
    const read = call('agg:only')`${c.typeOf(found).name === 'boolean' ? 'bool_or' : 'max'}(${found})`;
    return { id, value: isCall(value, 'agg:count', 'distinct:count') ? call('agg')`coalesce(${read}, 0)` : read };
  });
  return {
    op: 'lookup',
    left,
    right: grouped.plan,
    on: grouped.conditions,
    values,
    take: 'aggregate',
    readsOneGroup: true,
  };
}

/** Reads a subquery as a filter over one operator. */
function topOf(subquery: Plan): { top?: Plan; where: readonly Expr[] } {
  const { inputs, where } = asSelect(subquery);
  return { top: inputs.length === 1 ? inputs[0] : undefined, where };
}

function isFunctionCall(plan: Plan | undefined): plan is Expand {
  return plan?.op === 'expand' && plan.input === UNIT;
}

/** A limit whose correlation is more than equality cannot be kept for each key. It is looked up for each left row. */
function needsLookup(c: Compilation, left: Plan, top: Plan): boolean {
  const outer = outputsOf(left);
  return (
    top.op === 'limit' &&
    top.partition.length === 0 &&
    dependsOn(top, outer) &&
    dependsOn(lift(c, liftingOf(left), top).plan, outer)
  );
}

/** LEFT JOIN LATERAL. The result's `values` are the subquery's, or NULL where it has no row. */
export function joinOuter(c: Compilation, left: Plan, subquery: Plan, values: readonly Expr[]): Joined {
  const { top, where } = topOf(subquery);
  if (top?.op === 'aggregate' && top.total)
    return { plan: joinTotal(c, left, top), values: values.map((value) => when(where, value)) };
  if (
    top?.op === 'limit' &&
    (where.length === 0 || (top.cut.count === 1 && !top.cut.ties)) &&
    needsLookup(c, left, top)
  ) {
    return lookUp(
      c,
      left,
      separate(c, left, top.input),
      values.map((value) => when(where, value)),
      top.cut,
    );
  }
  if (
    isFunctionCall(top) &&
    dependsOn(top, outputsOf(left)) &&
    values.every((value) => value.kind === 'column' && top.columns.includes(value.id))
  ) {
    return { plan: { ...top, input: left, outer: where }, values };
  }
  return lookUp(c, left, separate(c, left, subquery), values, 'all');
}

/** JOIN LATERAL, or a plain cross join if the subquery does not read `left`. */
export function joinInner(c: Compilation, left: Plan, subquery: Plan, values: readonly Expr[]): Joined {
  const { top, where } = topOf(subquery);
  if (!dependsOn(subquery, outputsOf(left))) return { plan: select([left, subquery]), values };
  if (top?.op === 'aggregate' && top.total) return { plan: select([joinTotal(c, left, top)], where), values };
  if (isFunctionCall(top)) return { plan: select([{ ...top, input: left }], where), values };
  if (top && where.length === 0 && needsLookup(c, left, top)) {
    const {
      plan,
      values: [found, ...rest],
    } = joinOuter(c, left, top, [TRUE, ...values]);
    return { plan: select([plan], [isNotNull(found)]), values: rest };
  }
  const right = separate(c, left, subquery);
  return { plan: select([left, right.plan], right.conditions), values };
}

/** A subquery that searches one table by its primary key, and so has one row at most. Undefined for any other. */
export function joinByKey(c: Compilation, left: Plan, subquery: Plan, values: readonly Expr[]): Joined | undefined {
  const { top, where } = topOf(subquery);
  const isByKey = top?.op === 'source' && dependsOn(subquery, outputsOf(left)) && keyLinksOf(c, top, where);
  return isByKey ? lookUp(c, left, separate(c, left, subquery), values, FIRST) : undefined;
}

/** Adds to each left row whether the subquery has a row for it. */
export function joinExists(c: Compilation, left: Plan, subquery: Plan): { plan: Plan; found: Expr } {
  if (subquery.op === 'limit' && subquery.cut.offset === 0 && subquery.cut.count !== 0)
    return joinExists(c, left, subquery.input);
  const right = separate(c, left, subquery);
  const { plan, values } = lookUp(c, left, groupedByKeys(c, left, right, []) ?? right, [TRUE], FIRST);
  return { plan, found: isNotNull(values[0]) };
}
