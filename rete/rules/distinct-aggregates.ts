// `count(DISTINCT x)` is a count over the distinct (group, x) pairs, and a count keeps running state.
// The pairs join the aggregate's input through a union, in a column that is NULL in all other rows.
import { call, column, columnsOf, type Expr, FALSE, isCall, nullOf, rewriteColumns, TRUE, when } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { type Aggregate, type AggregateCall, mapDefinitions, type Plan, transform, type Union } from '../plan/plan.js';

/**
 * The value to aggregate, then any more that tell the pairs apart: a row has no type to be stored as, but its fields
 * do.
 */
function argumentsOf({ value, filter }: AggregateCall): Expr[] | undefined {
  if (!isCall(value, 'distinct:count', 'distinct:sum', 'distinct:avg')) return undefined;
  const [argument] = value.args;
  return (isCall(argument, 'row') ? [TRUE, ...argument.args] : [argument]).map((each) =>
    when(filter ? [filter] : [], each),
  );
}

function expanded(c: Compilation, plan: Aggregate): Aggregate {
  const lists = plan.calls.map(argumentsOf).filter((list) => list !== undefined);
  const distinct = lists.map(([argument]) => argument);
  const keys = plan.keys.map(({ value }) => value);
  const read = columnsOf(
    ...plan.calls.filter((each) => !argumentsOf(each)).flatMap(({ value, filter }) => [value, filter ?? TRUE]),
  ).map(column);
  const blank = (values: readonly Expr[]): Expr[] => values.map((value) => nullOf(c.typeOf(value).name));
  const pairs = lists.map((list, i): Union['branches'][number] => {
    const by = [...keys, ...list].map((value) => ({ id: c.columnFor(value).id, value }));
    const held = by.map(({ id }) => column(id));
    return {
      input: { op: 'aggregate', input: plan.input, keys: by, calls: [], total: false },
      values: [FALSE, ...held.slice(0, keys.length), ...blank(read), ...blank(distinct).with(i, held[keys.length])],
    };
  });
  const all = [TRUE, ...keys, ...read, ...distinct].map((value) => c.columnFor(value, true));
  const [isRow, ...rest] = all;
  const [newKeys, copies, args] = [rest.splice(0, keys.length), rest.splice(0, read.length), rest];
  const calls = plan.calls.map((each): AggregateCall => {
    if (each.value.kind === 'call' && argumentsOf(each)) {
      c.note('distinct-aggregates', `${c.show(each.value)} is kept running`);
      const name = each.value.op.replace('distinct:', '');
      return { id: each.id, value: call(`agg:${name}`)`${name}(${args.splice(0, 1)})` };
    }
    const [{ value, filter }] = mapDefinitions([each], (expr) =>
      rewriteColumns(expr, (id) => copies[read.findIndex((old) => old.id === id)]),
    );
    return { id: each.id, value, filter: when([isRow], filter ?? TRUE) };
  });
  const input: Union = {
    op: 'union',
    columns: all.map(({ id }) => id),
    branches: [{ input: plan.input, values: [TRUE, ...keys, ...read, ...blank(distinct)] }, ...pairs],
  };
  return { ...plan, input, calls, keys: plan.keys.map(({ id }, i) => ({ id, value: newKeys[i] })) };
}

export function expandDistinctAggregates(c: Compilation, root: Plan): Plan {
  if (c.disabled.has('distinct-aggregates')) return root;
  return transform(root, (plan) =>
    plan.op === 'aggregate' && plan.calls.some(argumentsOf) ? expanded(c, plan) : plan,
  );
}
