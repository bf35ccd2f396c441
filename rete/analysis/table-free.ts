// SQL that reads no table is a function of the enclosing row, so it is left for PostgreSQL to run as written.
import type { Node } from '@pgsql/types';
import { Unsupported } from '../errors.js';
import type { Expr } from '../expr/expr.js';
import { clockOf } from './clock.js';
import { convert, functionKind } from './expression.js';
import { requireFixed } from './literal.js';
import { type Block, resolve, type Scope } from './scope.js';
import { findNodes, namesOf, toCall } from './syntax.js';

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

/** The node's text, with the enclosing query's columns, the parameters and the clock as arguments. */
export function verbatim(block: Block, node: Node, wrap: (text: string) => string): Expr {
  const aliases = aliasesIn(node);
  if (aliases.some((alias) => /^_\w$|^_\d+$/.test(alias))) throw new Unsupported('a table alias that Argus uses itself');
  const isOuter = (part: Node): boolean => {
    const names = 'ColumnRef' in part ? namesOf(part.ColumnRef.fields) : [];
    return names.length === 1 ? isMerged(block.scope, names[0]) : names.length > 1 && !aliases.includes(names[0]) && resolve(block.scope, names) !== undefined;
  };
  const argument = (part: Node): Expr | undefined => {
    if ('TypeCast' in part) requireFixed(part.TypeCast.typeName);
    if ('SortBy' in part && part.SortBy.node && 'ParamRef' in part.SortBy.node) requireFixed(part);
    if (functionKind(block.analyzer.c, part) === 'aggregate') {
      const read = findNodes(part, (inner) => 'ColumnRef' in inner);
      if (read.length > 0 && read.every(isOuter)) throw new Unsupported('an aggregate of the enclosing query inside a subquery');
    }
    const isParam = 'ParamRef' in part || ('TypeCast' in part && part.TypeCast.arg !== undefined && 'ParamRef' in part.TypeCast.arg);
    return isParam || isOuter(part) ? convert(block, part) : clockOf(part, (inner) => argument(inner) ?? toCall('sql', inner, argument));
  };
  return toCall('sql', node, argument, wrap);
}
