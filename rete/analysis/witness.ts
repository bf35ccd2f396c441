// What a subquery over a list says of the row: `EXISTS (SELECT FROM unnest(tags) t WHERE t = 'a')` needs an element
// that is 'a'. PostgreSQL still runs the subquery as it is written.
import type { Alias, Node, SelectStmt, SubLink } from '@pgsql/types';
import { Unsupported } from '../core/errors.js';
import { elementOf, memberOf, tally, witnessed } from '../expr/element.js';
import { and, binary, call, type Expr } from '../expr/expr.js';
import { UNIT } from '../plan/plan.js';
import { mentionsClock } from './clock.js';
import { builtInName, convert, functionKind } from './expression.js';
import { type Block, newBlock } from './scope.js';
import { findNodes, itemsOf, namesOf, selectOf, targetsOf } from './syntax.js';

/** Some row of a subquery. */
interface Row {
  readonly where: readonly Expr[];
  values(): readonly Expr[] | undefined;
}

const CLAUSES = ['targetList', 'fromClause', 'whereClause', 'valuesLists', 'limitOption', 'op'];

function isPlain(block: Block, nodes: readonly Node[]): boolean {
  return findNodes(nodes, (node) => functionKind(block.analyzer.c, node) !== 'plain').length === 0;
}

/** An array's rows are its elements, unless those are rows or arrays themselves. */
function scalarOf({ analyzer: { c } }: Block, array: Expr): Expr | undefined {
  const { name, origin } = c.typeOf(elementOf(array));
  return ['built-in', 'enum'].includes(origin) && !name.endsWith(']') ? elementOf(array) : undefined;
}

/** Some result of a function that returns a set. */
function resultOf(block: Block, node: Node | undefined): Expr | undefined {
  if (!node || !('FuncCall' in node)) return undefined;
  const nodes = node.FuncCall.args ?? [];
  if (nodes.length === 0 || nodes.some((arg) => 'NamedArgExpr' in arg) || !isPlain(block, nodes)) return undefined;
  const args = nodes.map((arg) => convert(block, arg));
  const name = builtInName(node.FuncCall) ?? '';
  switch (name) {
    case 'unnest':
      return block.analyzer.c.typeOf(args[0]).name.endsWith(']') && !args[1] ? scalarOf(block, args[0]) : undefined;
    case 'string_to_table':
    case 'regexp_split_to_table': {
      const split = name.replace('table', 'array');
      return elementOf(call(`fn:${split}`)`${split}(${args})`);
    }
    case 'jsonb_array_elements':
    case 'jsonb_array_elements_text':
    case 'jsonb_object_keys':
      return memberOf(args[0], name !== 'jsonb_array_elements');
    default:
      return undefined;
  }
}

/** Each column is taken by itself, so the values need not be of one row. */
function listedValues(block: Block, lists: readonly Node[]): Expr[] | undefined {
  const rows = lists.map(itemsOf);
  if (!isPlain(block, rows.flat())) return undefined;
  const values = rows[0].map((first, i) =>
    block.analyzer.c.typeOf(convert(block, first)).name.endsWith(']')
      ? undefined
      : scalarOf(block, convert(block, { A_ArrayExpr: { elements: rows.map((row) => row[i]) } })),
  );
  return values.every((value) => value !== undefined) ? values : undefined;
}

function itemOf(block: Block, node: Node): { alias?: Alias; values?: readonly Expr[] } {
  if ('RangeSubselect' in node) {
    const { valuesLists } = selectOf(node.RangeSubselect.subquery);
    return { alias: node.RangeSubselect.alias, values: valuesLists && listedValues(block, valuesLists) };
  }
  if (!('RangeFunction' in node) || node.RangeFunction.functions?.length !== 1) return {};
  const value = resultOf(block, itemsOf(node.RangeFunction.functions[0])[0]);
  return { alias: node.RangeFunction.alias, values: value && [value] };
}

function rowOf(outer: Block, statement: SelectStmt): Row | undefined {
  const { fromClause = [], whereClause, valuesLists } = statement;
  if (fromClause.length > 1 || Object.keys(statement).some((clause) => !CLAUSES.includes(clause))) return undefined;
  const tables = new Map<string, { name: string; value: Expr }[]>();
  const block = newBlock(outer.analyzer, { parent: outer.scope, tables, merged: [] }, UNIT);
  if (valuesLists) return { where: [], values: () => listedValues(block, valuesLists) };
  for (const { alias, values } of fromClause.map((node) => itemOf(block, node))) {
    const names = namesOf(alias?.colnames);
    if (!alias?.aliasname || names.length !== values?.length) return undefined;
    tables.set(
      alias.aliasname,
      values.map((value, i) => ({ name: names[i], value })),
    );
  }
  const valueOf = (node: Node): Expr | undefined =>
    isPlain(block, [node]) ? convert(block, node) : resultOf(block, node);
  return {
    where: whereClause && isPlain(block, [whereClause]) ? [convert(block, whereClause)] : [],
    values() {
      const values = targetsOf(statement).map(({ node }) => valueOf(node));
      return values.every((value) => value !== undefined) ? values : undefined;
    },
  };
}

function withWitness(block: Block, link: SubLink, left: readonly Expr[], subquery: Expr): Expr {
  const statement = selectOf(link.subselect);
  const row = rowOf(block, statement);
  if (!row) return subquery;
  const targets = targetsOf(statement).map(({ node }) => node);
  const [op = '=', unknownOp] = namesOf(link.operName);
  if (link.subLinkType === 'ANY_SUBLINK') {
    const values = !unknownOp && (left.length === 1 || op === '=') ? row.values() : undefined;
    if (values?.length !== left.length) return subquery;
    return witnessed(subquery, and([...row.where, ...left.map((value, i) => binary(op, value, values[i]))]));
  }
  if (row.where.length === 0) return subquery;
  if (link.subLinkType === 'EXISTS_SUBLINK' && isPlain(block, targets)) return witnessed(subquery, and(row.where));
  const [only] = targets;
  const isCount = link.subLinkType === 'EXPR_SUBLINK' && 'FuncCall' in only && builtInName(only.FuncCall) === 'count';
  return isCount && only.FuncCall.agg_star && !only.FuncCall.over ? tally(subquery, and(row.where)) : subquery;
}

/** `subquery` reads no table, and `left` is what it is compared with. */
export function addWitness(block: Block, link: SubLink, left: readonly Expr[], subquery: Expr): Expr {
  if (block.analyzer.isLenient || mentionsClock({ SubLink: link })) return subquery;
  try {
    return withWitness(block, link, left, subquery);
  } catch (error) {
    if (error instanceof Unsupported) return subquery;
    throw error;
  }
}
