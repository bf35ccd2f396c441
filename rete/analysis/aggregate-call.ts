import type { FuncCall, JsonArrayAgg, Node } from '@pgsql/types';
import { Unsupported } from '../core/errors.js';
import { call, column, columnsOf, type Expr, isCall, TRUE } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { type Aggregate, type AggregateCall, direction, outputsOf, type Plan, type Sort } from '../plan/plan.js';
import { elapsed } from './elapsed.js';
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

/** JSON_ARRAYAGG and JSON_OBJECTAGG, which have a syntax of their own. */
function convertJsonAggregate(block: Block, node: Node): Aggregation {
  const [[tag, { constructor, ...rest }]] = Object.entries(node) as [string, JsonArrayAgg][];
  const { agg_filter: condition, ...options } = constructor ?? {};
  if (options.over) throw new Unsupported('an SQL/JSON aggregate as a window function');
  return {
    value: convertParts(block, 'agg', { [tag]: { ...rest, constructor: options } } as Node, (text) => text),
    filter: condition && convert(block, condition, true),
  };
}

/**
 * `agg:name` and `distinct:name` mark the built-in aggregates of at most one argument, which may keep running state.
 */
function convertCall(
  block: Block,
  { agg_filter: condition, ...rest }: FuncCall,
  inputOrder: readonly Sort[],
): Aggregation {
  const { args = [], agg_order: order, agg_distinct: distinct } = rest;
  const name = builtInName(rest) ?? '';
  if (rest.agg_within_group) requireFixed(args);
  const filter = condition && convert(block, condition, true);
  const op = name && args.length <= 1 && !order ? `${distinct ? 'distinct' : 'agg'}:${name}` : 'agg';
  const value =
    FOLLOW_INPUT_ORDER.test(name) && !order && !distinct
      ? orderedCall(
          name,
          args.map((arg) => convert(block, arg)),
          inputOrder,
        )
      : convertParts(block, op, { FuncCall: rest }, (text) => text);
  return { value, filter };
}

export function convertAggregate(block: Block, node: Node, inputOrder: readonly Sort[]): Aggregation {
  const { value, filter } =
    'FuncCall' in node ? convertCall(block, node.FuncCall, inputOrder) : convertJsonAggregate(block, node);
  const read = columnsOf(value, filter ?? TRUE);
  if (read.length > 0 && !read.some((id) => outputsOf(block.plan).has(id)))
    throw new Unsupported('an aggregate of the enclosing query inside a subquery');
  return { value, filter };
}

/** `max(now() - x)` is `now() - min(x)`. */
function timeless({ value, filter }: Aggregation): Aggregation & { finish(result: Expr): Expr } {
  const since = isCall(value, 'agg:min', 'agg:max') ? elapsed(value.args[0], true) : undefined;
  if (!since) return { value, filter, finish: (result) => result };
  const name = isCall(value, 'agg:max') === since.falls ? 'min' : 'max';
  return { value: call(`agg:${name}`)`${name}(${since.instant})`, filter, finish: (result) => since.at(result) };
}

/** An aggregate operator. `values` are its keys, then its results. */
export function aggregateOf(
  c: Compilation,
  input: Plan,
  by: readonly Expr[],
  aggregations: readonly Aggregation[],
  total = false,
): { plan: Aggregate; values: Expr[] } {
  const groupings = by.map((value) => elapsed(value, false) ?? { instant: value, at: (held: Expr) => held });
  const keys = groupings.map(({ instant }) => ({ id: c.columnFor(instant).id, value: instant }));
  const results = aggregations.map(timeless);
  const calls = results.map(({ value, filter }) => ({ id: c.columnFor(value).id, value, filter }));
  const values = [
    ...keys.map(({ id }, i) => groupings[i].at(column(id))),
    ...calls.map(({ id }, i) => results[i].finish(column(id))),
  ];
  return { plan: { op: 'aggregate', input, keys, calls, total }, values };
}
