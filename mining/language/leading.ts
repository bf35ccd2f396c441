// Finds the leading table in a query as PostgreSQL prints it, so that one row can be put in its place.
import type { Node, RangeVar, SelectStmt } from '@pgsql/types';
import { identifier } from '../../common/text.js';
import { findNodes, parseSelect, selectOf } from '../../rete/analysis/syntax.js';
import { BadCall } from '../core/aggregate.js';
import { plainCalls } from './query.js';
import { levels, Statement } from './statement.js';

export interface Leading {
  readonly table: string;
  /** The query's text before and after the table's name. The second part begins with an alias. */
  readonly around: readonly [string, string];
  /** Whether a row of the table can give several. */
  readonly fansOut: boolean;
  /** The functions called on the way down to it, none of which may be an aggregate. */
  readonly calls: readonly string[];
}

function descend(select: SelectStmt, calls: string[]): RangeVar {
  const hasWindows =
    findNodes(
      select.targetList,
      (node) => 'FuncCall' in node && node.FuncCall.over !== undefined,
      (node) => 'SelectStmt' in node,
    ).length > 0;
  if (
    hasWindows ||
    select.groupClause ||
    select.havingClause ||
    select.distinctClause ||
    select.limitCount ||
    select.limitOffset ||
    select.withClause ||
    select.op !== 'SETOP_NONE'
  ) {
    throw new BadCall(
      'a subquery around the leading table can only filter, join and compute, one row at a time; ' +
        'put windows in a stream of their own, and read its output',
    );
  }
  calls.push(...plainCalls(select.targetList).map(({ name }) => name));
  let first: Node | undefined = select.fromClause?.[0];
  for (; first && 'JoinExpr' in first; first = first.JoinExpr.larg) {
    if (first.JoinExpr.jointype === 'JOIN_RIGHT' || first.JoinExpr.jointype === 'JOIN_FULL')
      throw new BadCall('the leading table cannot be on the optional side of a RIGHT or FULL JOIN; use LEFT JOIN');
  }
  if (first && 'RangeSubselect' in first) return descend(selectOf(first.RangeSubselect.subquery), calls);
  if (first && 'RangeVar' in first && first.RangeVar.inh) return first.RangeVar;
  throw new BadCall('the first item of FROM must be a table, without ONLY or TABLESAMPLE');
}

export function findLeading(definition: string): Leading {
  const [select, statement, calls] = [parseSelect(definition), new Statement(definition), [] as string[]];
  const { schemaname = 'pg_catalog', relname = '', alias, location } = descend(select, calls);
  const start = statement.startOf(location);
  const [end] = levels(statement.tokens).flatMap((level) =>
    level.flatMap((token, i) => (token.start === start ? [level[level[i + 1]?.word === '.' ? i + 2 : i].end] : [])),
  );
  return {
    table: `${identifier(schemaname)}.${identifier(relname)}`,
    around: [definition.slice(0, start), `${alias ? '' : ` ${identifier(relname)}`}${definition.slice(end)}`],
    fansOut: select.fromClause?.length !== 1 || !('RangeVar' in select.fromClause[0]),
    calls,
  };
}
