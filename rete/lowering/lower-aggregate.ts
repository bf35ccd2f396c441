import { sortBy } from '../../common/collections.js';
import { INTEGERS } from '../core/types.js';
import { column, columnsOf, type Expr, isNotNull, keyOf, sql, TRUE, uniqueExprs, when } from '../expr/expr.js';
import { hasCoordinate, hashOf, sortCoordinate } from '../expr/index-keys.js';
import { type Aggregation, reference, type RunningAggregate } from '../network/node.js';
import type { Aggregate, AggregateCall } from '../plan/plan.js';
import { distinctValues } from '../rules/join-order.js';
import { type Builder, type Lowered, placer, positionIn } from './builder.js';

const EXACT = [...INTEGERS, 'numeric', 'interval'];

/** Float sums are not among the running aggregates: taking a row back out would not undo its rounding. */
function runningKind({ c }: Builder, { value }: AggregateCall): RunningAggregate | undefined {
  const name = value.kind === 'call' && value.op.startsWith('agg:') ? value.op.slice(4) : '';
  if (
    value.kind !== 'call' ||
    (value.args.length > 0 && c.typeOf(value.args[0]).origin === 'pseudo' && name !== 'count')
  )
    return undefined;
  if (name === 'sum' || name === 'avg') return EXACT.includes(c.typeOf(value.args[0]).name) ? name : undefined;
  return name === 'every'
    ? 'bool_and'
    : (['count', 'min', 'max', 'bool_and', 'bool_or'] as const).find((kind) => kind === name);
}

/**
 * What the input must compute for a call. A row that fails the FILTER gets NULLs, and its arguments are not evaluated.
 */
function inputsFor(b: Builder, each: AggregateCall): Expr[] {
  const args = each.value.kind === 'call' ? each.value.args : [];
  const guard = each.filter ? [each.filter] : [];
  const kind = runningKind(b, each);
  if (kind === 'count') {
    const counted = args.filter((arg) => !b.c.isNotNull(arg)).map((arg) => sql`nullif(num_nonnulls(${arg}), 0)`);
    return counted.length + guard.length === 0 ? [] : [when(guard, counted.at(0) ?? TRUE)];
  }
  return kind ? [when(guard, args[0])] : columnsOf(each.value, ...guard).map(column);
}

/** The node always has every result, wanted or not, so that all the profiles over one view share it. */
export function lowerAggregate(b: Builder, plan: Aggregate): Lowered {
  const { c } = b;
  const input = b.lower(plan.input, [
    ...plan.keys.map(({ value }) => value),
    ...plan.calls.flatMap((each) => inputsFor(b, each)),
  ]);
  const place = placer([input]);
  const keys = sortBy(plan.keys, ({ value }) => positionIn(input, value));
  const index = uniqueExprs(keys.map(({ value }) => value))
    .filter((value) => columnsOf(value).length > 0)
    .map((value) => c.typed(value));

  const resultOf = (each: AggregateCall): Aggregation => {
    const kind = runningKind(b, each);
    if (!kind) {
      const call = place(each.filter ? sql`${each.value} FILTER (WHERE ${each.filter})` : each.value);
      return { kind: 'other', call, memory: b.memory(input, { keys: index }, 'changed groups are aggregated again') };
    }
    const argument = inputsFor(b, each).at(0);
    if (!argument) return { kind: 'rows' };
    const typed = c.typed(argument);
    const order = hasCoordinate(typed.type) ? { coordinate: sortCoordinate(typed, true), along: argument } : {};
    const memory =
      kind === 'min' || kind === 'max'
        ? b.memory(
            input,
            { keys: index, where: [isNotNull(argument)], ...order },
            'a deleted extreme is replaced from it',
          )
        : undefined;
    return { kind, argument: reference(0, positionIn(input, argument)), type: typed.type, memory };
  };
  const calls = sortBy(
    plan.calls.map((each) => ({ id: each.id, result: resultOf(each) })),
    ({ result }) =>
      `${result.kind} ${'argument' in result ? keyOf(result.argument) : 'call' in result ? keyOf(result.call) : ''}`,
  );
  const groups = Math.min(
    input.node.rows,
    index.reduce((all, { value }) => all * distinctValues(c, value), 1),
  );
  const body = {
    keys: keys.map(({ value }) => positionIn(input, value)),
    hash: place(hashOf(index)),
    results: calls.map(({ result }) => result),
    total: plan.total,
  };
  return b.add(
    { op: 'aggregate', ...body },
    [input],
    [...keys, ...calls].map(({ id }) => column(id)),
    Math.max(1, groups),
  );
}
