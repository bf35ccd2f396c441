import type { A_Expr, CaseExpr, FuncCall, Node } from '@pgsql/types';
import { required } from '../../common/collections.js';
import { Unsupported } from '../core/errors.js';
import { FLOAT, INSTANTS, NUMBERS } from '../core/types.js';
import {
  and,
  binary,
  call,
  caseOf,
  CLOCK,
  conjuncts,
  type Expr,
  isCall,
  mentions,
  not,
  NULL,
  or,
  sizeOf,
} from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { select, type Sort } from '../plan/plan.js';
import { convertOnce, inBranch } from './branch.js';
import { uncoverComparisons } from './clock-comparison.js';
import { clockOf, mentionsClock } from './clock.js';
import { elapsed } from './elapsed.js';
import { applyOperator, impliedEqual, impliedSame } from './equality.js';
import { withArrows } from './json-path.js';
import { arrayLiteral, castLiteral, literalOf, requireFixed, typeText } from './literal.js';
import { type Analyzer, type Block, leniently, outerAggregate, resolve } from './scope.js';
import { findNodes, namesOf, syntaxKey, toCall } from './syntax.js';

const MAX_EXPRESSION_SIZE = 20_000;

/** The nodes that hold parts of an expression without being one. */
const STRUCTURE = [
  'String',
  'Integer',
  'A_Star',
  'List',
  'CaseWhen',
  'NamedArgExpr',
  'A_Indices',
  'SortBy',
  'ResTarget',
  'JsonValueExpr',
  'JsonKeyValue',
  'JsonArgument',
];
const OPS: Readonly<Partial<Record<string, string>>> = {
  NullTest: 'test',
  BooleanTest: 'test',
  CaseExpr: 'case',
  CoalesceExpr: 'coalesce',
  MinMaxExpr: 'extreme',
  A_Const: 'value',
  RowExpr: 'row',
};

/** The name of a function in pg_catalog. Definitions qualify every other one. */
export function builtInName({ funcname }: FuncCall): string | undefined {
  const names = namesOf(funcname);
  return names.length === 1 || names[0] === 'pg_catalog' ? names.at(-1) : undefined;
}

export function functionKind(c: Pick<Compilation, 'facts'>, node: Node): 'aggregate' | 'set' | 'window' | 'plain' {
  if ('JsonArrayAgg' in node || 'JsonObjectAgg' in node) return 'aggregate';
  if (!('FuncCall' in node)) return 'plain';
  const [name, schema = 'pg_catalog'] = namesOf(node.FuncCall.funcname).reverse();
  return node.FuncCall.over ? 'window' : c.facts.functionKind(schema, name);
}

function isBareString(node: Node | undefined): boolean {
  return node !== undefined && 'A_Const' in node && node.A_Const.sval !== undefined;
}

/** Converts the expressions directly inside a node. Keywords written as strings stay in its text. */
export function convertParts(block: Block, op: string, node: Node, wrap?: (text: string) => string): Expr {
  // The DEFAULT of an SQL/JSON function has to stay a constant.
  const defaults = 'JsonFuncExpr' in node ? [node.JsonFuncExpr.on_empty, node.JsonFuncExpr.on_error] : [];
  requireFixed(defaults);
  const isDefault = (child: Node): boolean => findNodes(defaults, (each) => each === child).length > 0;
  const isPart = (child: Node): boolean =>
    !STRUCTURE.includes(Object.keys(child)[0] ?? 'List') && !isBareString(child) && !isDefault(child);
  return toCall(op, node, (child) => (isPart(child) ? convert(block, child) : undefined), wrap);
}

function convertOperator(block: Block, node: Node, { kind, name, lexpr, rexpr }: A_Expr): Expr {
  const { c } = block.analyzer;
  const names = namesOf(name);
  const [op, isBuiltIn] = [names[0], names.length === 1];
  if (!lexpr || !rexpr || (!isBuiltIn && (kind !== 'AEXPR_OP' || 'RowExpr' in lexpr)))
    return convertParts(block, isBuiltIn ? (lexpr ? 'sql' : `prefix:${op}`) : 'user', node);
  const [left, right] = [convert(block, lexpr), convert(block, rexpr)];
  switch (kind) {
    case 'AEXPR_OP':
      if (isCall(left, 'row')) return call('sql')`(${left} ${op} ${right})`;
      return isBuiltIn && /^[/%]$/.test(op) ? quotient(op, left, right) : applyOperator(c, names, left, right);
    case 'AEXPR_OP_ANY':
      return call(`any:${op}`)`(${left} ${op} ANY (${right}))`;
    case 'AEXPR_OP_ALL':
      return call(`all:${op}`)`(${left} ${op} ALL (${right}))`;
    case 'AEXPR_DISTINCT':
      return not(impliedSame(c, left, right));
    case 'AEXPR_NULLIF':
      return c.typeOf(left).equality === undefined
        ? call('nullif')`nullif(${left}, ${right})`
        : caseOf([[impliedEqual(c, left, right), NULL]], left);
    default:
      return convertParts(block, 'sql', node);
  }
}

function quotient(op: string, left: Expr, right: Expr): Expr {
  const divisor = right.kind === 'constant' ? Number(right.value) : 0;
  return Math.abs(divisor) > 0 ? { ...binary(op, left, right), infallible: true } : binary(op, left, right);
}

/**
 * PostgreSQL adds casts to compare unlike numbers or times. They must not keep a condition from being moved or indexed.
 */
function convertCast({ c }: Analyzer, value: Expr, type: string): Expr {
  const result = castLiteral(value, type);
  const sources = ['bigint', 'numeric', FLOAT].includes(type)
    ? NUMBERS
    : /^(date|timestamp[\w ]*)$/.test(type)
      ? INSTANTS
      : undefined;
  return result.kind === 'call' && mentions(value, 'column') && sources?.includes(c.typeOf(value).name)
    ? { ...result, infallible: true }
    : result;
}

/** `CASE x WHEN ...`, for a type with its own equality. */
function convertSimpleCase(block: Block, subject: Expr, { args = [], defresult }: CaseExpr): Expr {
  const part = (node: Node | undefined): Expr => (node ? convert(block, node) : NULL);
  const arms = args.flatMap((arm) => ('CaseWhen' in arm ? [arm.CaseWhen] : []));
  return caseOf(
    arms.map(({ expr, result }) => [impliedEqual(block.analyzer.c, subject, part(expr)), part(result)]),
    part(defresult),
  );
}

/** `CASE WHEN ...` with a subquery in it. */
function convertBranches(block: Block, { args = [], defresult }: CaseExpr): Expr {
  const failed: Expr[] = [];
  const part = (node: Node | undefined, ...passed: Expr[]): Expr =>
    node ? inBranch(block, [...failed, ...passed], () => convert(block, node)) : NULL;
  const arms: [Expr, Expr][] = [];
  for (const { expr, result } of args.flatMap((arm) => ('CaseWhen' in arm ? [arm.CaseWhen] : []))) {
    const test = part(expr);
    arms.push([test, part(result, test)]);
    failed.push(call('test')`(${test} IS NOT TRUE)`);
  }
  return uncoverComparisons(block.analyzer.c, caseOf(arms, part(defresult)));
}

function isSubscript(node: Node): boolean {
  const steps = 'A_Indirection' in node ? node.A_Indirection.indirection : undefined;
  const isIndex = (step: Node): boolean =>
    'A_Indices' in step && !step.A_Indices.is_slice && !isBareString(step.A_Indices.uidx);
  return steps?.every(isIndex) ?? false;
}

function convertNode(block: Block, node: Node, onlyTruth: boolean): Expr {
  const { analyzer } = block;
  const part = (child: Node): Expr => convert(block, child);
  const finish = (expr: Expr): Expr => uncoverComparisons(analyzer.c, withArrows(analyzer.c, expr));
  if ('ColumnRef' in node) {
    const names = namesOf(node.ColumnRef.fields);
    const value = resolve(block.scope, names);
    if (!value) throw new Unsupported(`the reference ${names.join('.')}`);
    return value;
  }
  if ('TypeCast' in node) {
    const [arg, type] = [
      required(node.TypeCast.arg, 'the operand'),
      typeText(required(node.TypeCast.typeName, 'the type')),
    ];
    if ('A_ArrayExpr' in arg && !arg.A_ArrayExpr.elements) return call('value')`CAST('{}' AS ${type})`;
    return convertCast(analyzer, literalOf(analyzer, arg, type) ?? part(arg), type);
  }
  if ('BoolExpr' in node) {
    const { boolop, args = [] } = node.BoolExpr;
    if (boolop !== 'NOT_EXPR')
      return (boolop === 'AND_EXPR' ? and : or)(args.map((arg) => convert(block, arg, onlyTruth)));
    const inner = part(args[0]);
    return inner.kind === 'call' && inner.op === 'not' ? inner.args[0] : not(inner);
  }
  if ('A_ArrayExpr' in node) {
    const elements = (node.A_ArrayExpr.elements ?? []).map(part);
    return arrayLiteral(analyzer, elements) ?? call('array')`(ARRAY[${elements}])`;
  }
  if ('A_Expr' in node) return finish(convertOperator(block, node, node.A_Expr));
  if ('SubLink' in node)
    return convertOnce(block, `${onlyTruth ? '?' : ''}${syntaxKey(node)}`, () =>
      analyzer.subquery(block, node.SubLink, onlyTruth),
    );
  if ('CaseExpr' in node && node.CaseExpr.arg) {
    const subject = part(node.CaseExpr.arg);
    if (analyzer.c.typeOf(subject).equality !== undefined) return convertSimpleCase(block, subject, node.CaseExpr);
  }
  const known = literalOf(analyzer, node) ?? outerAggregate(block.scope, node) ?? clockOf(node, part);
  if (known) return known;
  if ('CaseExpr' in node && !node.CaseExpr.arg && findNodes(node, (each) => 'SubLink' in each).length > 0)
    return convertBranches(block, node.CaseExpr);
  const [tag] = Object.keys(node);
  if (tag === 'GroupingFunc' || functionKind(analyzer.c, node) !== 'plain')
    throw new Unsupported('an aggregate or window function in this position');
  if (!('FuncCall' in node))
    return finish(convertParts(block, isSubscript(node) ? 'subscript' : (OPS[tag] ?? 'sql'), node));
  const name = builtInName(node.FuncCall);
  const [first] = node.FuncCall.args ?? [];
  const field = name === 'extract' && 'A_Const' in first ? first.A_Const.sval?.sval?.toLowerCase() : undefined;
  return finish(
    convertParts(
      block,
      name ? `fn:${name}${field && /^(epoch|day|year)$/.test(field) ? `:${field}` : ''}` : 'user',
      node,
    ),
  );
}

/** With `onlyTruth`, the caller treats NULL as false, which spares IN and ANY their search for NULLs. */
export function convert(block: Block, node: Node, onlyTruth = false): Expr {
  const expr =
    (block.computed.size > 0 ? block.computed.get(syntaxKey(node)) : undefined) ??
    leniently(
      block.analyzer,
      () => convertNode(block, node, onlyTruth),
      () => (mentionsClock(node) ? CLOCK : NULL),
    );
  if (sizeOf(expr) > MAX_EXPRESSION_SIZE)
    throw new Unsupported('an expression that is too large once its views are expanded');
  return expr;
}

/** Applies WHERE, HAVING or ON to the block. */
export function filter(block: Block, condition: Node | undefined): void {
  const where = condition ? conjuncts(convert(block, condition, true)) : [];
  block.plan = select([block.plan], where);
}

export function convertOrder(nodes: readonly Node[] | undefined, value: (node: Node) => Expr): Sort[] {
  return (nodes ?? [])
    .flatMap((node) => ('SortBy' in node ? [node.SortBy] : []))
    .map(({ node, sortby_dir, sortby_nulls }) => {
      if (sortby_dir === 'SORTBY_USING') throw new Unsupported('ORDER BY ... USING');
      const descending = sortby_dir === 'SORTBY_DESC';
      const nullsFirst = sortby_nulls === 'SORTBY_NULLS_DEFAULT' ? descending : sortby_nulls === 'SORTBY_NULLS_FIRST';
      const key = value(required(node, 'the sort key'));
      const since = elapsed(key, false);
      return since
        ? { value: since.instant, descending: descending !== since.falls, nullsFirst }
        : { value: key, descending, nullsFirst };
    });
}
