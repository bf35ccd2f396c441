// One pattern's subquery in the surrogate, as a rule over an input.
import type { SelectStmt } from '@pgsql/types';
import { namesOf, targetsOf } from '../../rete/analysis/syntax.js';
import { familyOf, type SqlType } from '../../values/value.js';
import { PatternError } from '../core/errors.js';
import { type Condition, constant, type Expr, native, type Rule } from '../core/rule.js';
import type { Clause, Mark } from '../syntax/surrogate.js';
import { Expressions, HERE, LATEST, type Locator } from './expressions.js';
import { type Input, planInput, type Source } from './input.js';
import { aliasOf, columnOf, markOf, marksIn } from './marks.js';
import { operation, type Typed } from './operators.js';
import type { Typing } from './typing.js';

export interface ClausePlan {
  readonly input: Input;
  readonly rule: Rule;
  readonly columns: readonly { readonly name: string; readonly type: SqlType }[];
}

const TIMESTAMPTZ: SqlType = { name: 'timestamp with time zone' };

function dueOf(deadline: Typed): Expr | undefined {
  const family = familyOf(deadline.type);
  return family === 'timestamptz'
    ? deadline.expr
    : family === 'timestamp' || family === 'date'
      ? operation(undefined, 'CAST(_a.v0 AS pg_catalog.timestamptz)', [deadline], TIMESTAMPTZ)
      : undefined;
}

export function planClause(
  marks: readonly Mark[],
  { regroup, needsVariables, ...clause }: Clause,
  statement: SelectStmt,
  source: Source,
  typing: Typing,
): ClausePlan {
  const alias = aliasOf((statement.fromClause ?? [])[0]) ?? '';
  const expressions = new Expressions(marks, alias, typing);
  const partition = marksIn(marks, statement.sortClause).flatMap(({ mark, body }) =>
    mark.kind === 'partition' ? (columnOf(alias, body) ?? []) : [],
  );
  const bare: Locator = !needsVariables
    ? LATEST
    : (value) => {
        if (value.op !== 'field' || partition.includes(value.name ?? '')) return value;
        throw new PatternError(
          `the column ${value.name} needs a pattern variable before it, as in A.${value.name}, ` +
            `since it is not in PARTITION BY`,
        );
      };

  const measure = ({ expr, type }: Typed): Typed => ({
    type,
    expr: clause.showsUnmatched ? { op: 'guard', args: [{ op: 'matched' }, expr] } : expr,
  });
  const outputs = targetsOf(statement).map(({ name, node }) => ({
    ...(markOf(marks, node) ? measure(expressions.typed(node, bare)) : expressions.typed(node, HERE)),
    name: name ?? ('ColumnRef' in node ? namesOf(node.ColumnRef.fields).at(-1) : undefined) ?? '?column?',
  }));
  expressions.isCondition = true;
  const conditions: Condition[] = [...clause.conditions];
  const limits: { within?: Expr; due?: Expr } = {};
  for (const { mark, body } of marksIn(marks, statement.whereClause)) {
    if (mark.kind === 'within') limits.within = expressions.convert(body, HERE);
    else if (mark.kind === 'deadline')
      limits.due = dueOf({ expr: { op: 'start', value: expressions.convert(body, HERE) }, type: typing.typeOf(body) });
    else if (mark.kind === 'column') expressions.convert(body, HERE);
    if (mark.kind !== 'condition') continue;
    const test = expressions.convert(body, bare);
    const isAbsent =
      mark.optional && native('is null', { op: 'pick', path: mark.optional, value: constant(true), final: false });
    conditions.push({ anchor: mark.anchor, test: isAbsent ? { op: 'or', args: [isAbsent, test] } : test });
  }
  return {
    input: planInput(marks, statement, alias, source, typing, expressions.columns, regroup),
    rule: { ...clause, ...limits, conditions, outputs: outputs.map(({ expr }) => expr) },
    columns: outputs.map(({ name, type }) => ({ name, type })),
  };
}
