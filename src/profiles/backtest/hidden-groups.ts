// An incremental plan keys an alert by the GROUP BY values of a subquery even if the query does not select them.
// To read those keys with plain SQL, each level is made to pass them up.
import type { Node, SelectStmt } from '@pgsql/types';
import { identifier } from '../../../common/text.js';
import { expressionOf } from '../../../patterns/plan/marks.js';
import { selectOf } from '../../../rete/analysis/syntax.js';
import type { Facts } from '../../../rete/core/facts.js';
import { aggregatesIn, target } from './syntax.js';

/** Adds output columns to `statement` in place, and returns their names. */
export function exposeGroups(
  facts: Facts,
  statement: SelectStmt,
  outer: ReadonlyMap<string, string[]> = new Map(),
): string[] {
  if (
    !statement.targetList ||
    statement.distinctClause ||
    (!statement.groupClause && aggregatesIn(facts, statement.targetList).length > 0)
  )
    return [];
  const ctes = new Map(outer);
  for (const cte of statement.withClause?.ctes ?? []) {
    if ('CommonTableExpr' in cte)
      ctes.set(cte.CommonTableExpr.ctename ?? '', exposeGroups(facts, selectOf(cte.CommonTableExpr.ctequery), ctes));
  }
  const columnsOf = (alias = '', names: string[] = []): Node[] =>
    names.map((name) => expressionOf(`${identifier(alias)}.${name}`));
  const groupsIn = (item: Node | undefined): Node[] => {
    if (!item) return [];
    if ('JoinExpr' in item)
      return item.JoinExpr.alias ? [] : [...groupsIn(item.JoinExpr.larg), ...groupsIn(item.JoinExpr.rarg)];
    if ('RangeSubselect' in item)
      return columnsOf(
        item.RangeSubselect.alias?.aliasname,
        exposeGroups(facts, selectOf(item.RangeSubselect.subquery), ctes),
      );
    if (!('RangeVar' in item) || item.RangeVar.schemaname) return [];
    const { alias, relname = '' } = item.RangeVar;
    return columnsOf(alias?.aliasname ?? relname, ctes.get(relname));
  };
  const groups =
    statement.groupClause?.filter((node) => !('GroupingSet' in node)) ?? (statement.fromClause ?? []).flatMap(groupsIn);
  const names = groups.map((_, i) => `argus_group_${i}`);
  statement.targetList.push(...groups.map((node, i) => target(node, names[i])));
  return names;
}
