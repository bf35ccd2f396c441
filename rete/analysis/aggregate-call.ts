import type { Node } from '@pgsql/types';
import { required } from '../collections.js';
import type { Compilation } from '../compilation.js';
import { Unsupported } from '../errors.js';
import { call, column, columnsOf, type Expr } from '../expr/expr.js';
import { type Aggregate, type AggregateCall, direction, idsOf, outputsOf, type Plan, type Sort } from '../plan/plan.js';
import { builtInName, convert, convertParts } from './expression.js';
import { requireFixed } from './literal.js';
import type { Block } from './scope.js';

export type Aggregation = Omit<AggregateCall, 'id'>;

const FOLLOW_INPUT_ORDER = /^(array|string|jsonb?(_object)?)_agg$|^xmlagg$/;

export function orderedCall(name: string, args: readonly Expr[], order: readonly Sort[]): Expr {
  if (order.length === 0) return call('agg')`${name}(${args})`;
  // The sort keys stay arguments of the call itself, where the aggregate operator looks for its inputs.
  const { form, args: all } = call('agg')`${name}(${args} ORDER BY ${order.map(({ value }) => value)})`;
  const directed = form.flatMap((part) => {
    const sort = typeof part === 'number' && part >= args.length ? order[part - args.length] : undefined;
    return sort ? [part, ` ${direction(sort)}`] : [part];
  });
  return { kind: 'call', op: 'agg', form: directed, args: all };
}

/** `agg:name` and `distinct:name` mark the built-in aggregates of at most one argument, which may keep running state. */
export function convertAggregate(block: Block, node: Node, inputOrder: readonly Sort[]): Aggregation {
  const { agg_filter: condition, ...rest } = required('FuncCall' in node ? node.FuncCall : undefined, 'the aggregate');
  const { args = [], agg_order: order, agg_distinct: distinct } = rest;
  const name = builtInName(rest) ?? '';
  if (rest.agg_within_group) requireFixed(args);
  const filter = condition && convert(block, condition, true);
  const op = name && args.length <= 1 && !order ? `${distinct ? 'distinct' : 'agg'}:${name}` : 'agg';
  const value = FOLLOW_INPUT_ORDER.test(name) && !order && !distinct
    ? orderedCall(name, args.map((arg) => convert(block, arg)), inputOrder)
    : convertParts(block, op, { FuncCall: rest }, (text) => text);
  const read = columnsOf(value, ...(filter ? [filter] : []));
  if (read.length > 0 && !read.some((id) => outputsOf(block.plan).has(id))) throw new Unsupported('an aggregate of the enclosing query inside a subquery');
  return { value, filter };
}

/** An aggregate operator. `values` are its keys, then its results. */
export function aggregateOf(c: Compilation, input: Plan, by: readonly Expr[], aggregations: readonly Aggregation[], total = false): { plan: Aggregate; values: Expr[] } {
  const keys = by.map((value) => ({ id: c.columnFor(value).id, value }));
  const calls = aggregations.map((each) => ({ ...each, id: c.columnFor(each.value).id }));
  return { plan: { op: 'aggregate', input, keys, calls, total }, values: idsOf([...keys, ...calls]).map(column) };
}
