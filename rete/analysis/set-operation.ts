import type { SelectStmt } from '@pgsql/types';
import type { Compilation } from '../compilation.js';
import { binary, call, column, constant, type Expr, FALSE, not, sql, TRUE } from '../expr/expr.js';
import { select, type Union } from '../plan/plan.js';
import { aggregateOf } from './aggregate-call.js';
import type { Field, Relation } from './scope.js';

export function unionOf(c: Compilation, branches: Union['branches']): { plan: Union; values: Expr[] } {
  const columns = branches[0].values.map((_, i) => {
    const values = branches.map((branch) => branch.values[i]);
    const name = c.show(values.find((value) => value.kind === 'column') ?? values[0]);
    return c.newColumn({ name, like: sql`coalesce(${values})`, notNull: values.every((value) => c.isNotNull(value)) }).id;
  });
  return { plan: { op: 'union', branches, columns }, values: columns.map(column) };
}

export function valuesOf(fields: readonly Field[]): Expr[] {
  return fields.map(({ value }) => value);
}

export function withValues(fields: readonly Field[], values: readonly Expr[]): Field[] {
  return fields.map(({ name }, i) => ({ name, value: values[i] }));
}

export function distinct(c: Compilation, { plan, fields }: Relation): Relation {
  const grouped = aggregateOf(c, plan, valuesOf(fields), []);
  return { plan: grouped.plan, fields: withValues(fields, grouped.values) };
}

/** INTERSECT and EXCEPT count each distinct row on both sides. */
export function combine(c: Compilation, { op, all }: SelectStmt, sides: readonly Relation[]): Relation {
  const [{ fields }] = sides;
  const union = unionOf(c, sides.map((side, i) => ({ input: side.plan, values: [...valuesOf(side.fields), i === 0 ? TRUE : FALSE] })));
  if (op === 'SETOP_UNION') {
    const relation = { plan: union.plan, fields: withValues(fields, union.values) };
    return all ? relation : distinct(c, relation);
  }
  const [value, isLeft] = [call('agg:count')`count(*)`, union.values[fields.length]];
  const { plan, values } = aggregateOf(c, union.plan, union.values.slice(0, -1), [{ value, filter: isLeft }, { value, filter: not(isLeft) }]);
  const [left, right, zero] = [...values.slice(-2), constant(0, 'integer')];
  const copies = op === 'SETOP_INTERSECT' ? call('extreme')`least(${left}, ${right})` : binary('-', left, right);
  const kept = select([plan], [all || op === 'SETOP_INTERSECT' ? binary('>', copies, zero) : binary('=', right, zero)]);
  return {
    plan: all ? { op: 'expand', input: kept, from: sql`generate_series(1, ${copies})`, columns: [c.columnFor(left).id] } : kept,
    fields: withValues(fields, values),
  };
}
