import type { SelectStmt } from '@pgsql/types';
import { split } from '../../common/collections.js';
import { binary, call, caseOf, column, constant, type Expr, FALSE, not, NULL, sql, TRUE } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { select, type Union } from '../plan/plan.js';
import { carriedFor, mustPostpone, resumer } from '../plan/postpone.js';
import { aggregateOf } from './aggregate-call.js';
import type { Field, Relation } from './scope.js';

type Branches = Union['branches'];

function plainUnion(c: Compilation, branches: Branches): { plan: Union; values: Expr[] } {
  const columns = branches[0].values.map((_, i) => {
    const values = branches.map((branch) => branch.values[i]);
    const name = c.show(values.find((value) => value.kind === 'column') ?? values[0]);
    return c.newColumn({ name, like: sql`coalesce(${values})`, notNull: values.every((value) => c.isNotNull(value)) })
      .id;
  });
  return { plan: { op: 'union', branches, columns }, values: columns.map(column) };
}

/** A postponed value is computed above the union, from columns that only its own branch fills. */
export function unionOf(c: Compilation, branches: Branches): { plan: Union; values: Expr[] } {
  const [late, plain] = split([...branches[0].values.keys()], (i) =>
    branches.some(({ values }) => mustPostpone(values[i])),
  );
  if (late.length === 0) return plainUnion(c, branches);
  const carried = branches.map(({ values }) =>
    carriedFor(late.map((i) => values[i]).filter((value) => value !== NULL)),
  );
  const { plan, values: held } = plainUnion(
    c,
    branches.map(({ input, values }, number) => ({
      input,
      values: [
        constant(number, 'integer'),
        ...plain.map((i) => values[i]),
        ...carried.flatMap((some, owner) => (owner === number ? some : some.map(() => NULL))),
      ],
    })),
  );
  const [branch, ...rest] = held;
  const direct = rest.splice(0, plain.length);
  const resumers = carried.map((some) => resumer(some, rest.splice(0, some.length)));
  const resumed = (i: number): Expr =>
    caseOf(
      branches.map(({ values }, number) => [
        binary('=', branch, constant(number, 'integer')),
        resumers[number](values[i]),
      ]),
      NULL,
    );
  return { plan, values: branches[0].values.map((_, i) => direct[plain.indexOf(i)] ?? resumed(i)) };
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
  const union = unionOf(
    c,
    sides.map((side, i) => ({ input: side.plan, values: [...valuesOf(side.fields), i === 0 ? TRUE : FALSE] })),
  );
  if (op === 'SETOP_UNION') {
    const relation = { plan: union.plan, fields: withValues(fields, union.values) };
    return all ? relation : distinct(c, relation);
  }
  const [value, isLeft] = [call('agg:count')`count(*)`, union.values[fields.length]];
  const { plan, values } = aggregateOf(c, union.plan, union.values.slice(0, -1), [
    { value, filter: isLeft },
    { value, filter: not(isLeft) },
  ]);
  const [left, right, zero] = [...values.slice(-2), constant(0, 'integer')];
  const copies = op === 'SETOP_INTERSECT' ? call('extreme')`least(${left}, ${right})` : binary('-', left, right);
  const kept = select([plan], [all || op === 'SETOP_INTERSECT' ? binary('>', copies, zero) : binary('=', right, zero)]);
  return {
    plan: all
      ? { op: 'expand', input: kept, from: sql`generate_series(1, ${copies})`, columns: [c.columnFor(left).id] }
      : kept,
    fields: withValues(fields, values),
  };
}
