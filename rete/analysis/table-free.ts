// SQL that reads no table is a function of the enclosing row, so it is left for PostgreSQL to run as written.
import type { Node } from '@pgsql/types';
import { Unsupported } from '../core/errors.js';
import type { Expr } from '../expr/expr.js';
import { clockOf, mentionsClock } from './clock.js';
import { convert, functionKind } from './expression.js';
import { requireFixed } from './literal.js';
import { type Block, outerAggregate, resolve, type Scope } from './scope.js';
import { findNodes, mapNodes, namesOf, toCall } from './syntax.js';

export function readsTables(node: Node): boolean {
  return findNodes([node], (part) => 'RangeVar' in part).length > 0;
}

function aliasesIn(tree: unknown): string[] {
  if (typeof tree !== 'object' || tree === null) return [];
  return [...('aliasname' in tree ? [String(tree.aliasname)] : []), ...Object.values(tree).flatMap(aliasesIn)];
}

function isMerged(scope: Scope | undefined, name: string): boolean {
  return scope !== undefined && (scope.merged.some((field) => field.name === name) || isMerged(scope.parent, name));
}

/**
 * Whether a node is a function of the clock and the enclosing row.
 * It is taken whole, since it may change far less often than the clock.
 */
function isTime({ analyzer }: Block, node: Node, isOuter: (part: Node) => boolean): boolean {
  const isExpression = 'FuncCall' in node || 'A_Expr' in node || 'TypeCast' in node;
  const isOther = (part: Node): boolean =>
    ('ColumnRef' in part && !isOuter(part)) || 'SubLink' in part || functionKind(analyzer.c, part) !== 'plain';
  return isExpression && mentionsClock(node) && findNodes([node], isOther).length === 0;
}

/** A selected column is named after itself, which it would no longer be once it is an argument. */
function withColumnNames<T>(tree: T): T {
  return mapNodes(tree, (node) => {
    if (!('ResTarget' in node) || !node.ResTarget.val || !('ColumnRef' in node.ResTarget.val)) return undefined;
    const { name = namesOf(node.ResTarget.val.ColumnRef.fields).at(-1), val } = node.ResTarget;
    return name === '*' ? node : { ResTarget: { name, val } };
  });
}

/**
 * The node's text, with the enclosing query's columns, the parameters, the clock and any subqueries that do read tables
 * as arguments.
 */
export function verbatim(block: Block, node: Node, wrap: (text: string) => string): Expr {
  const aliases = aliasesIn(node);
  if (aliases.some((alias) => /^_\w$|^_\d+$/.test(alias)))
    throw new Unsupported('a table alias that Argus uses itself');
  const isOuter = (part: Node): boolean => {
    const names = 'ColumnRef' in part ? namesOf(part.ColumnRef.fields) : [];
    return names.length === 1
      ? isMerged(block.scope, names[0])
      : names.length > 1 && !aliases.includes(names[0]) && resolve(block.scope, names) !== undefined;
  };
  const argument = (part: Node): Expr | undefined => {
    if ('SubLink' in part && readsTables(part)) return convert(block, part);
    if ('TypeCast' in part) requireFixed(part.TypeCast.typeName);
    if ('SortBy' in part && part.SortBy.node && 'ParamRef' in part.SortBy.node) requireFixed(part);
    const aggregate = outerAggregate(block.scope, part);
    if (aggregate) return aggregate;
    // A parameter may become an outer column, and an aggregate of nothing else would then belong to the outer query.
    if (
      functionKind(block.analyzer.c, part) === 'aggregate' &&
      findNodes(part, (inner) => 'ColumnRef' in inner).length === 0
    )
      requireFixed(part);
    const isParam =
      'ParamRef' in part || ('TypeCast' in part && part.TypeCast.arg !== undefined && 'ParamRef' in part.TypeCast.arg);
    return isParam || isOuter(part) || isTime(block, part, isOuter)
      ? convert(block, part)
      : clockOf(part, (inner) => argument(inner) ?? toCall('sql', inner, argument));
  };
  return toCall('sql', withColumnNames(node), argument, wrap);
}
