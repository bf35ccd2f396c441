import type { A_Expr, FuncCall, Node } from '@pgsql/types';
import { remember, required } from '../collections.js';
import type { Compilation } from '../compilation.js';
import { Unsupported } from '../errors.js';
import { and, binary, call, conjuncts, type Expr, keyOf, not, or, same } from '../expr/expr.js';
import { select, type Sort } from '../plan/plan.js';
import { clockOf } from './clock.js';
import { arrayLiteral, castLiteral, literalOf, typeText } from './literal.js';
import { type Block, resolve } from './scope.js';
import { namesOf, syntaxKey, toCall } from './syntax.js';

const MAX_EXPRESSION_LENGTH = 2_000_000;

/** The nodes that hold parts of an expression without being one. */
const STRUCTURE = ['String', 'Integer', 'A_Star', 'List', 'CaseWhen', 'NamedArgExpr', 'A_Indices', 'SortBy', 'ResTarget', 'JsonValueExpr', 'JsonKeyValue', 'JsonArgument'];
const OPS: Readonly<Partial<Record<string, string>>> = {
  NullTest: 'test', BooleanTest: 'test', CaseExpr: 'case', CoalesceExpr: 'coalesce', MinMaxExpr: 'extreme', A_Const: 'value', RowExpr: 'row',
};

/** The name of a function in pg_catalog. Definitions qualify every other one. */
export function builtInName({ funcname }: FuncCall): string | undefined {
  const names = namesOf(funcname);
  return names.length === 1 || names[0] === 'pg_catalog' ? names.at(-1) : undefined;
}

export function functionKind(c: Compilation, node: Node): 'aggregate' | 'set' | 'window' | 'plain' {
  if (!('FuncCall' in node)) return 'plain';
  const [name, schema = 'pg_catalog'] = namesOf(node.FuncCall.funcname).reverse();
  return node.FuncCall.over ? 'window' : c.facts.functionKind(schema, name);
}

/** Some syntax finds its `=` through the search path, which a stored definition does not record. */
export function requireBuiltInEquality(c: Compilation, value: Expr): void {
  const { origin, name } = c.typeOf(value);
  if (origin === 'user' && !name.endsWith('[]')) throw new Unsupported(`an implied equality on type ${name}`);
}

/** Converts the expressions directly inside a node. Keywords written as strings stay in its text. */
export function convertParts(block: Block, op: string, node: Node, wrap?: (text: string) => string): Expr {
  const isPart = (child: Node): boolean => !STRUCTURE.includes(Object.keys(child)[0] ?? 'List') && !('A_Const' in child && child.A_Const.sval);
  return toCall(op, node, (child) => (isPart(child) ? convert(block, child) : undefined), wrap);
}

function convertOperator(block: Block, node: Node, { kind, name, lexpr, rexpr }: A_Expr): Expr {
  const [op, ...qualified] = namesOf(name);
  if (!lexpr || !rexpr || qualified.length > 0) return convertParts(block, lexpr || qualified.length > 0 ? 'sql' : `prefix:${op}`, node);
  const [left, right] = [convert(block, lexpr), convert(block, rexpr)];
  if (kind === 'AEXPR_OP') return left.kind === 'call' && left.op === 'row' ? call('sql')`(${left} ${op} ${right})` : binary(op, left, right);
  if (kind === 'AEXPR_OP_ANY') return call(`any:${op}`)`(${left} ${op} ANY (${right}))`;
  if (kind === 'AEXPR_OP_ALL') return call(`all:${op}`)`(${left} ${op} ALL (${right}))`;
  requireBuiltInEquality(block.analyzer.c, left);
  return kind === 'AEXPR_DISTINCT' ? not(same(left, right)) : convertParts(block, 'sql', node);
}

function convertNode(block: Block, node: Node, onlyTruth: boolean): Expr {
  const { analyzer } = block;
  const part = (child: Node): Expr => convert(block, child);
  if ('ColumnRef' in node) {
    const names = namesOf(node.ColumnRef.fields);
    const value = resolve(block.scope, names);
    if (!value) throw new Unsupported(`the reference ${names.join('.')}`);
    return value;
  }
  if ('TypeCast' in node) {
    const [arg, type] = [required(node.TypeCast.arg, 'the operand'), typeText(required(node.TypeCast.typeName, 'the type'))];
    if ('A_ArrayExpr' in arg && !arg.A_ArrayExpr.elements) return call('value')`CAST('{}' AS ${type})`;
    return castLiteral(literalOf(analyzer, arg, type) ?? part(arg), type);
  }
  if ('BoolExpr' in node) {
    const { boolop, args = [] } = node.BoolExpr;
    if (boolop !== 'NOT_EXPR') return (boolop === 'AND_EXPR' ? and : or)(args.map((arg) => convert(block, arg, onlyTruth)));
    const inner = part(args[0]);
    return inner.kind === 'call' && inner.op === 'not' ? inner.args[0] : not(inner);
  }
  if ('A_ArrayExpr' in node) {
    const elements = (node.A_ArrayExpr.elements ?? []).map(part);
    return arrayLiteral(analyzer, elements) ?? call('array')`(ARRAY[${elements}])`;
  }
  if ('A_Expr' in node) return convertOperator(block, node, node.A_Expr);
  if ('SubLink' in node) return remember(block.computed, `${onlyTruth ? '?' : ''}${syntaxKey(node)}`, () => analyzer.subquery(block, node.SubLink, onlyTruth));
  if ('CaseExpr' in node && node.CaseExpr.arg) requireBuiltInEquality(analyzer.c, part(node.CaseExpr.arg));
  const known = literalOf(analyzer, node) ?? clockOf(node, part);
  if (known) return known;
  const [tag] = Object.keys(node);
  if (/^Json\w+Agg$|^GroupingFunc$/.test(tag) || functionKind(analyzer.c, node) !== 'plain') throw new Unsupported('an aggregate or window function in this position');
  if (!('FuncCall' in node)) return convertParts(block, OPS[tag] ?? 'sql', node);
  const name = builtInName(node.FuncCall);
  const [first] = node.FuncCall.args ?? [];
  const field = name === 'extract' && 'A_Const' in first ? first.A_Const.sval?.sval?.toLowerCase() : undefined;
  return convertParts(block, name ? `fn:${name}${field === 'epoch' || field === 'day' ? `:${field}` : ''}` : 'sql', node);
}

/** With `onlyTruth`, the caller treats NULL as false, which spares IN and ANY their search for NULLs. */
export function convert(block: Block, node: Node, onlyTruth = false): Expr {
  const expr = (block.computed.size > 0 ? block.computed.get(syntaxKey(node)) : undefined) ?? convertNode(block, node, onlyTruth);
  if (keyOf(expr).length > MAX_EXPRESSION_LENGTH) throw new Unsupported('an expression that is too large once its views are expanded');
  return expr;
}

/** Applies WHERE, HAVING or ON to the block. */
export function filter(block: Block, condition: Node | undefined): void {
  const where = condition ? conjuncts(convert(block, condition, true)) : [];
  block.plan = select([block.plan], where);
}

export function convertOrder(nodes: readonly Node[] | undefined, value: (node: Node) => Expr): Sort[] {
  return (nodes ?? []).flatMap((node) => ('SortBy' in node ? [node.SortBy] : [])).map(({ node, sortby_dir, sortby_nulls }) => {
    if (sortby_dir === 'SORTBY_USING') throw new Unsupported('ORDER BY ... USING');
    const descending = sortby_dir === 'SORTBY_DESC';
    const nullsFirst = sortby_nulls === 'SORTBY_NULLS_DEFAULT' ? descending : sortby_nulls === 'SORTBY_NULLS_FIRST';
    return { value: value(required(node, 'the sort key')), descending, nullsFirst };
  });
}
