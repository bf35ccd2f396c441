// An aggregate becomes folds over the match. The usual ones keep a running value.
// Any other collects its rows' columns for PostgreSQL.
import type { FuncCall, Node, SelectStmt } from '@pgsql/types';
import { identifier } from '../../common/text.js';
import { deparse, namesOf, parseSelect, selectOf, targetsOf } from '../../rete/analysis/syntax.js';
import { COMPARATORS } from '../../values/natives.js';
import { familyOf, received, type SqlType, TEXT } from '../../values/value.js';
import { constant, type Expr, native } from '../core/rule.js';
import type { Mark } from '../syntax/surrogate.js';
import { aliasOf } from './marks.js';
import { BIGINT, nativeOperator, NUMERIC, operation, type Typed } from './operators.js';

export interface Terms {
  typed(node: Node): Typed;
  /** A node with its references replaced by the columns `v0`, `v1`... of `alias`, and those references. */
  template(node: Node, alias: string): { node: Node; operands: Typed[] };
}

type Fold = (next: Expr) => Expr;

const SOFAR: Expr = { op: 'sofar' };

function summed(fold: Fold, term: Expr, type: SqlType): Typed {
  const added = operation(
    nativeOperator('+', type, type, type),
    '(_a.v0 + _a.v1)',
    [
      { expr: SOFAR, type },
      { expr: term, type },
    ],
    type,
  );
  return { expr: fold(native('coalesce', added, native('coalesce', SOFAR, term))), type };
}

function running(name: string, fold: Fold, { expr: term, type }: Typed, result: SqlType): Expr | undefined {
  const family = familyOf(type);
  const count = fold(native('count', SOFAR, term));
  const isNumber = family === 'integer' || family === 'numeric' || type.name === 'double precision';
  if (name === 'count') return native('coalesce', count, constant(0));
  if (name === 'sum' && (isNumber || family === 'interval')) return summed(fold, term, result).expr;
  if (name === 'avg' && isNumber)
    return operation(
      `${result.name} /`,
      '(_a.v0 / _a.v1)',
      [summed(fold, term, family === 'float' ? type : NUMERIC), { expr: count, type: BIGINT }],
      result,
    );
  if ((name !== 'min' && name !== 'max') || !COMPARATORS[family]) return undefined;
  const choice = name === 'min' ? 'least' : 'greatest';
  return fold(
    operation(
      `${family} ${choice}`,
      `${choice}(_a.v1, _a.v0)`,
      [
        { expr: SOFAR, type },
        { expr: term, type },
      ],
      type,
    ),
  );
}

function collected(statement: SelectStmt, fold: Fold, terms: Terms, result: SqlType): Expr {
  const alias = aliasOf(statement.fromClause?.[0] as Node) ?? '';
  const { node, operands } = terms.template(targetsOf(statement)[0].node, alias);
  const columns = operands.map(({ type }, i) => `, ${received(`_e.r ->> ${i}`, type)} AS v${i}`).join('');
  const { fromClause } = parseSelect(`SELECT FROM (
    SELECT true AS counts${columns}
    FROM pg_catalog.json_array_elements(CAST(pg_catalog.concat('[', pg_catalog.substr(_a.v0, 2),
      ']') AS pg_catalog.json)) AS _e (r)) AS ${identifier(alias)}`);
  const list = fold({ op: 'collect', args: operands.map(({ expr }) => expr), types: operands.map(({ type }) => type) });
  return operation(
    undefined,
    `(${deparse({ SelectStmt: { ...statement, targetList: [{ ResTarget: { val: node } }], fromClause } })})`,
    [{ expr: list, type: TEXT }],
    result,
  );
}

/** `body` is the subquery that the surrogate wrote the call in. */
export function aggregateOf(
  { path, each, final }: Extract<Mark, { kind: 'aggregate' }>,
  body: Node,
  terms: Terms,
  result: SqlType,
): Expr {
  const statement = selectOf('SubLink' in body ? body.SubLink.subselect : undefined);
  const fold: Fold = (next) => ({ op: 'fold', path, each, next, final });
  const { node } = targetsOf(statement)[0];
  const {
    funcname,
    args = [],
    agg_distinct: isDistinct,
    agg_order: order,
    agg_filter: filter,
  }: FuncCall = 'FuncCall' in node ? node.FuncCall : {};
  const test = filter && 'BoolExpr' in filter ? filter.BoolExpr.args?.at(1) : undefined;
  if (!test || isDistinct || order || args.length > 1) return collected(statement, fold, terms, result);
  const [term, passes] = [
    args.length > 0 ? terms.typed(args[0]) : { expr: constant(true), type: TEXT },
    terms.typed(test).expr,
  ];
  const guarded =
    passes.op === 'constant' && passes.value === true
      ? term
      : { ...term, expr: { op: 'guard' as const, args: [passes, term.expr] } };
  return running(namesOf(funcname).join('.'), fold, guarded, result) ?? collected(statement, fold, terms, result);
}

/**
 * A count that is only compared with a number need not go further than just past it.
 * Threads whose counts are beyond that then merge.
 */
export function saturated(count: Expr, bound: Expr): Expr {
  const fold = count.op === 'call' && count.native === 'coalesce' ? count.args[0] : undefined;
  if (
    fold?.op !== 'fold' ||
    fold.next.op !== 'call' ||
    fold.next.native !== 'count' ||
    bound.op !== 'constant' ||
    typeof bound.value !== 'number'
  )
    return count;
  return native(
    'coalesce',
    { ...fold, next: native('at most', fold.next, constant(Math.max(0, bound.value) + 1)) },
    constant(0),
  );
}
