// Turns the logical plan into nodes, keeping only the columns that something above reads.
import { sortBy } from '../../common/collections.js';
import { unqualified } from '../../common/text.js';
import { cast, column, columnsOf, type Expr, isNotNull, keyOf, sql, uniqueExprs, within } from '../expr/expr.js';
import { capped, hasCoordinate, sortCoordinate } from '../expr/index-keys.js';
import { isSafe } from '../expr/safety.js';
import { chooseAccess } from '../network/access.js';
import {
  asSelect,
  type Clock,
  type Crossing,
  type Cut,
  type Definition,
  type Expand,
  exprsOf,
  idsOf,
  type Limit,
  type Lookup,
  mapSorts,
  outputsOf,
  type Plan,
  type Sort,
  type Union,
  type Window,
} from '../plan/plan.js';
import { type Builder, demand, type Index, type Lowered, placer, positionIn } from './builder.js';
import { lowerAggregate } from './lower-aggregate.js';
import { lowerExpiry, lowerGate, lowerMatch } from './lower-family.js';
import { filtered, lowerSelect, placeConditions } from './lower-select.js';

function used<D extends Definition>(definitions: readonly D[], wanted: readonly Expr[]): D[] {
  const ids = new Set(columnsOf(...wanted));
  return definitions.filter(({ id }) => ids.has(id));
}

/**
 * Nodes other than `select` only pass columns on: an expression computed there could meet rows that are about to
 * cancel.
 */
function withOutputs(
  b: Builder,
  plan: Plan,
  wanted: readonly Expr[],
  lower: (columns: readonly Expr[]) => Lowered,
): Lowered {
  const below = lower(demand(plan, wanted));
  const isExact =
    wanted.every((expr) => positionIn(below, expr) >= 0) && below.holds.length === uniqueExprs(wanted).length;
  return isExact ? below : filtered(b, [below], [], wanted, below.node.rows);
}

function lowerClock(b: Builder, { values }: Clock): Lowered {
  const sorted = sortBy(values, ({ value }) => keyOf(value));
  return b.add({ op: 'clock', outputs: sorted.map(({ value }) => value) }, [], idsOf(sorted).map(column), 1);
}

function lowerExpand(b: Builder, plan: Expand, wanted: readonly Expr[]): Lowered {
  const input = b.lower(plan.input, demand(plan.input, [...wanted, ...exprsOf(plan)]));
  const place = placer([input], plan.columns);
  const { holds, outputs } = b.outputs(wanted, place);
  return b.add(
    { op: 'expand', from: place(plan.from), width: plan.columns.length, outer: plan.outer?.map(place), outputs },
    [input],
    holds,
    input.node.rows * 10,
  );
}

function lowerUnion(b: Builder, plan: Union, wanted: readonly Expr[]): Lowered {
  const kept = [...plan.columns.keys()].filter((i) => columnsOf(...wanted).includes(plan.columns[i]));
  const holds = kept.map((i) => column(plan.columns[i]));
  const branches = plan.branches.map(({ input, values }) => {
    const typed = kept.map((i, at) => {
      const { name } = b.c.typeOf(holds[at]);
      return b.c.typeOf(values[i]).name === name && columnsOf(values[i]).length > 0 ? values[i] : cast(values[i], name);
    });
    const lowered = b.lower(
      input,
      typed.filter((value) => columnsOf(value).length > 0),
    );
    return { lowered, values: typed.map(placer([lowered])) };
  });
  const sorted = sortBy(branches, ({ lowered }) => lowered.node.id);
  const rows = sorted.reduce((all, { lowered }) => all + lowered.node.rows, 0);
  return b.add(
    { op: 'union', branches: sorted.map(({ values }) => values) },
    sorted.map(({ lowered }) => lowered),
    holds,
    rows,
  );
}

function orderIndex({ c }: Builder, order: readonly Sort[]): Partial<Index> {
  const first = order.at(0);
  if (!first || !hasCoordinate(c.typeOf(first.value))) return {};
  return {
    coordinate: sortCoordinate(c.typed(first.value), first.descending === first.nullsFirst),
    along: first.value,
  };
}

const varying = (order: readonly Sort[]): Sort[] => order.filter(({ value }) => columnsOf(value).length > 0);

function lowerPartitioned(b: Builder, plan: Window | Limit, wanted: readonly Expr[]): Lowered {
  const calls = plan.op === 'window' ? used(plan.calls, wanted) : [];
  if (plan.op === 'window' && calls.length === 0) return b.lower(plan.input, wanted);
  const order = plan.op === 'window' ? plan.order : plan.cut.order;
  const keys = uniqueExprs(plan.partition).filter((value) => columnsOf(value).length > 0);
  const input = b.lower(plan.input, [
    ...demand(plan.input, [...wanted, ...calls.map(({ value }) => value)]),
    ...keys,
    ...varying(order).map(({ value }) => value),
  ]);
  const partition = keys.map((key) => positionIn(input, key)).sort((x, y) => x - y);
  const index = { keys: partition.map((at) => b.c.typed(input.holds[at])), ...orderIndex(b, order) };
  const place = placer([input], idsOf(calls));
  const { holds, outputs } = b.outputs(wanted, place);
  // A bare number in ORDER BY would mean a position.
  const placed = mapSorts(order, (value) => (columnsOf(value).length > 0 ? place(value) : sql`coalesce(${value})`));
  const common = {
    partition,
    outputs,
    memory: b.memory(input, index, plan.op === 'window' ? 'a window reads it' : 'the first rows are taken from it'),
  };
  if (plan.op === 'limit')
    return b.add({ op: 'limit', cut: { ...plan.cut, order: placed }, ...common }, [input], holds, input.node.rows);
  const reach = index.coordinate ? plan.reach : { by: 'partition' as const };
  return b.add(
    { op: 'window', order: placed, calls: calls.map(({ value }) => place(value)), reach, ...common },
    [input],
    holds,
    input.node.rows,
  );
}

function lowerLookup(b: Builder, plan: Lookup, wanted: readonly Expr[]): Lowered {
  const values = used(plan.values, wanted).map(({ id, value, filter }) => ({
    id,
    value: filter ? sql`${value} FILTER (WHERE ${filter})` : value,
  }));
  const cut: Cut | undefined =
    typeof plan.take === 'string'
      ? undefined
      : { ...plan.take, order: plan.take.ties ? plan.take.order : varying(plan.take.order) };
  if (values.length === 0 && (plan.take === 'aggregate' || (cut?.count === 1 && !cut.ties)))
    return b.lower(plan.left, wanted);
  const read = [
    ...wanted,
    ...plan.on,
    ...values.map(({ value }) => value),
    ...(cut?.order ?? []).map(({ value }) => value),
  ];
  const [left, right] = [plan.left, plan.right].map(outputsOf);
  const sides = [plan.left, plan.right].map((side) => b.lower(side, demand(side, read)));
  const access = chooseAccess(b.c, plan.on, right, left);
  const first = cut?.order.at(0)?.value;
  const order = cut && first && within(first, right) && !access.band ? orderIndex(b, cut.order) : {};
  const presorted =
    order.coordinate !== undefined ||
    (first !== undefined && access.band !== undefined && keyOf(access.band.value) === keyOf(first));
  const leftOnly = plan.on.filter((condition) => within(condition, left) && isSafe(condition));
  const place = placer(sides, idsOf(values));
  const { holds, outputs } = b.outputs(wanted, place);
  return b.add(
    {
      op: 'lookup',
      on: placeConditions(plan.on, place),
      values: values.map(({ value }) => place(value)),
      take: cut
        ? {
            ...cut,
            order: mapSorts(cut.order, (value) =>
              columnsOf(value).length > 0 ? place(value) : sql`coalesce(${value})`,
            ),
          }
        : plan.take,
      outputs,
      forward: b.probe(
        sides,
        1,
        { ...access, guards: [...leftOnly, ...access.guards] },
        'a subquery or outer join searches it',
        order,
      ),
      presorted,
      backward: sides[1].node.still
        ? undefined
        : b.probe(
            sides,
            0,
            chooseAccess(b.c, plan.on, left, right),
            'its rows are revisited when their matches change',
            { where: leftOnly },
          ),
    },
    sides,
    holds,
    sides[0].node.rows,
  );
}

function lowerCrossing(b: Builder, plan: Crossing, wanted: readonly Expr[]): Lowered {
  if (used([plan.test], wanted).length === 0) return b.lower(plan.input, wanted);
  const read = [...wanted, ...exprsOf(plan)];
  const sides = [plan.input, plan.mover].map((side) =>
    b.lower(side, demand(side, side === plan.input ? read : exprsOf(plan))),
  );
  const place = placer(sides, [plan.test.id]);
  const { holds, outputs } = b.outputs(wanted, place);
  const motion = { bound: place(plan.bound), slack: plan.slack, maxRetreat: plan.maxRetreat };
  const index = { keys: [], coordinate: capped(plan.position), where: [isNotNull(plan.position)] };
  return b.add(
    {
      op: 'crossing',
      test: place(plan.test.value),
      ...motion,
      memory: b.memory(
        sides[0],
        index,
        `to find the rows for which ${unqualified(b.c.show(plan.test.value))} changes`,
        plan.maxRetreat === undefined ? undefined : [motion, sides[1].node.id],
      ),
      mover: b.probe(sides, 1, { keys: [], guards: [] }, 'rows are compared with it'),
      outputs,
    },
    sides,
    holds,
    sides[0].node.rows,
  );
}

/** A node that has a column for each wanted expression, and no others. A clock keeps all of its own. */
export function lower(b: Builder, plan: Plan, wanted: readonly Expr[]): Lowered {
  if (plan.op === 'source' || plan.op === 'select') return lowerSelect(b, asSelect(plan), wanted);
  if (plan.op === 'clock' && wanted.every(({ kind }) => kind === 'column')) return lowerClock(b, plan);
  return withOutputs(b, plan, wanted, (columns) => {
    switch (plan.op) {
      case 'clock':
        return lowerClock(b, plan);
      case 'expand':
        return lowerExpand(b, plan, columns);
      case 'union':
        return lowerUnion(b, plan, columns);
      case 'aggregate':
        return lowerAggregate(b, plan);
      case 'window':
      case 'limit':
        return lowerPartitioned(b, plan, columns);
      case 'lookup':
        return lowerLookup(b, plan, columns);
      case 'crossing':
        return lowerCrossing(b, plan, columns);
      case 'match':
        return lowerMatch(b, plan);
      case 'gate':
        return lowerGate(b, plan, columns);
      case 'expiry':
        return lowerExpiry(b, plan, columns);
    }
  });
}
