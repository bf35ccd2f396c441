// Replays a query in one run, where each joined row can be given the moment at which its last part arrived.
// That needs rows to stay once they are there: no clock, and no table with a time column under an outer join, in a
// subquery or in a limit.
import type { Node, SelectStmt } from '@pgsql/types';
import { expressionOf } from '../../../patterns/plan/marks.js';
import { mentionsClock } from '../../../rete/analysis/clock.js';
import { functionKind } from '../../../rete/analysis/expression.js';
import { isSubquery } from '../../../rete/analysis/scope.js';
import { deparse, findNodes, mapNodes, targetsOf } from '../../../rete/analysis/syntax.js';
import type { Facts } from '../../../rete/core/facts.js';
import { type TimeColumn, timeOf } from './history.js';
import { isAggregate, target } from './syntax.js';

function joinedTimes(times: readonly TimeColumn[], item: Node | undefined): string[] {
  if (!item) return [];
  if (!('JoinExpr' in item)) return [timeOf(times, item) ?? []].flat();
  const { jointype, alias, larg, rarg } = item.JoinExpr;
  const sides = alias ? [] : jointype === 'JOIN_INNER' ? [larg, rarg] : jointype === 'JOIN_LEFT' ? [larg] : [];
  return sides.flatMap((side) => joinedTimes(times, side));
}

/** Each aggregate of HAVING becomes a running one, and a group is raised whenever the condition turns true. */
function forGroups(facts: Facts, statement: SelectStmt, moment: Node): string | undefined {
  const { groupClause: groups = [], havingClause = expressionOf('true') } = statement;
  const cannotRun = (node: Node): boolean =>
    'GroupingSet' in node ||
    'GroupingFunc' in node ||
    (isSubquery(node) && findNodes(node, (inner) => isAggregate(facts, inner)).length > 0) ||
    (isAggregate(facts, node) &&
      (!('FuncCall' in node) || Boolean(node.FuncCall.agg_distinct ?? node.FuncCall.agg_order)));
  const returnsSets = findNodes(statement.targetList, (node) => functionKind({ facts }, node) === 'set').length > 0;
  if (returnsSets || findNodes([groups, havingClause], cannotRun).length > 0) return undefined;

  const over = { partitionClause: groups, orderClause: [{ SortBy: { node: moment } }] };
  const [holds] = mapNodes([havingClause], (node) =>
    'FuncCall' in node && isAggregate(facts, node) ? { FuncCall: { ...node.FuncCall, over } } : undefined,
  );
  const names = groups.map((_, i) => `g${i}`).join(', ');
  const targetList = [
    ...groups.map((node, i) => target(node, `g${i}`)),
    target(moment, 'moment'),
    target(holds, 'holds'),
  ];
  const running = deparse({
    SelectStmt: {
      ...statement,
      targetList,
      groupClause: undefined,
      groupDistinct: undefined,
      havingClause: undefined,
      sortClause: undefined,
    },
  });
  return `
    SELECT moment, count(*) FILTER (WHERE holds AND NOT held) AS raised,
           count(*) FILTER (WHERE held AND NOT holds) AS resolved
    FROM (SELECT moment, holds, lag(holds, 1, false) OVER (PARTITION BY ${names} ORDER BY moment) AS held
          FROM (SELECT DISTINCT ${names}, moment, holds IS TRUE AS holds FROM (${running}) AS _r
                WHERE moment IS NOT NULL) AS _d) AS _t
    GROUP BY moment`;
}

function forRows(statement: SelectStmt, moment: Node): string {
  const columns = targetsOf(statement).map(({ node }, i) => target(node, `c${i}`));
  const rows = deparse({
    SelectStmt: {
      ...statement,
      targetList: [...columns, target(moment, 'moment')],
      distinctClause: undefined,
      sortClause: undefined,
    },
  });
  const firsts = statement.distinctClause
    ? `SELECT min(moment) AS moment FROM (${rows}) AS _r GROUP BY ${columns.map((_, i) => `c${i}`).join(', ')}`
    : rows;
  return (
    `SELECT moment, count(*) AS raised, 0 AS resolved FROM (${firsts}) AS _f WHERE moment IS NOT NULL ` +
    `GROUP BY moment`
  );
}

/**
 * SQL for `moment`, `raised` and `resolved`, given the moments' ends as $1.
 * Undefined if the query must be run at each moment.
 */
export function planOnePass(
  facts: Facts,
  statement: SelectStmt,
  times: readonly TimeColumn[],
  hasOwnKey: boolean,
): string | undefined {
  const {
    fromClause = [],
    targetList,
    groupClause,
    havingClause,
    distinctClause,
    sortClause,
    limitCount,
    limitOffset,
  } = statement;
  const joined = fromClause.flatMap((item) => joinedTimes(times, item));
  if (
    joined.length !== findNodes(statement, (node) => timeOf(times, node) !== undefined).length ||
    limitCount ||
    limitOffset
  )
    return undefined;
  // Output that depends on the clock is no part of the default key.
  if (mentionsClock({ SelectStmt: hasOwnKey || distinctClause ? statement : { ...statement, targetList: [] } }))
    return undefined;

  // greatest() passes over a NULL, but a row with no time never arrives.
  const moment = expressionOf(
    `CASE WHEN num_nulls(${joined.join()}) = 0
       THEN width_bucket(greatest(${joined.map((time) => `CAST(${time} AS timestamptz)`).join()}),
                         CAST($1 AS timestamptz[])) END`,
  );
  if (groupClause) return hasOwnKey || distinctClause ? undefined : forGroups(facts, statement, moment);
  const readsOtherRows = (node: Node): boolean =>
    isAggregate(facts, node) || ('FuncCall' in node && node.FuncCall.over !== undefined);
  const isDistinctOn = distinctClause?.some((node) => Object.keys(node).length > 0);
  return havingClause || isDistinctOn || findNodes([targetList, sortClause], readsOtherRows).length > 0
    ? undefined
    : forRows(statement, moment);
}
