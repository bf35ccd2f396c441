// Plans a pattern query, from the text that PostgreSQL made of its surrogate.
import type { Node, SelectStmt } from '@pgsql/types';
import { remember } from '../../common/collections.js';
import { identifier } from '../../common/text.js';
import { mentionsClock } from '../../rete/analysis/clock.js';
import { findNodes, mapNodes, parseSelect, selectOf } from '../../rete/analysis/syntax.js';
import type { Facts } from '../../rete/core/facts.js';
import { inThePast, type Query } from '../../rete/rerun.js';
import type { Legend } from '../syntax/surrogate.js';
import { type ClausePlan, planClause } from './clause.js';
import { inline } from './inline.js';
import { fromText, planSource } from './input.js';
import { aliasOf, clauseOf } from './marks.js';
import { answers, fill, hole, type Outlet, planOutlet } from './outlet.js';
import { type Select, Typing } from './typing.js';

export interface PatternQuery extends Query {
  readonly pattern: Legend;
  /** Why it must run as its owner. */
  readonly opaque: string | null;
}

export interface Database {
  readonly select: Select;
  /** What is known of the expressions over each input, where that may be shared with other queries. */
  readonly typings?: Map<string, Typing>;
  compile<T>(pure: (facts: Facts) => T): Promise<T>;
}

export interface PatternPlan {
  /** By their numbers. Each may read the output of those before it. */
  readonly clauses: readonly (ClausePlan & { readonly number: number })[];
  readonly outlet: Outlet;
  /** As `answers` gives it, with the tables as they are. */
  readonly sql: string;
  readonly key: readonly string[];
  /** The sources that the query around the patterns reads. */
  readonly outerSources: readonly number[];
  /** Why its whole input must be matched again after each change. */
  readonly obstacle?: string;
}

/** Null if it is incremental. */
export function rerunReason({ obstacle, outlet }: PatternPlan): string | null {
  return (
    obstacle ??
    (outlet.obstacle ? `${outlet.obstacle} around a pattern; the pattern itself is matched incrementally` : null)
  );
}

/** An input that names a recursive WITH query takes its definition along. */
function standalone(statement: SelectStmt, { withClause }: SelectStmt): SelectStmt {
  const { fromClause = [] } = statement;
  if (!withClause || findNodes(fromClause, (node) => 'RangeVar' in node && !node.RangeVar.schemaname).length === 0)
    return statement;
  const aliasname = aliasOf(fromClause[0]) ?? '';
  const subquery = { SelectStmt: { ...parseSelect(`SELECT ${identifier(aliasname)}.*`), withClause, fromClause } };
  return { ...statement, fromClause: [{ RangeSubselect: { subquery, alias: { aliasname } } }] };
}

function obstacleIn({ fromClause: _, ...parts }: SelectStmt): string | undefined {
  if (mentionsClock({ SelectStmt: parts })) return 'the clock inside a pattern';
  return findNodes(parts, (node) => 'RangeVar' in node).length > 0 ? 'a subquery inside a pattern' : undefined;
}

function ownKey({ input: { partition }, rule: { startless, allRows, skip } }: ClausePlan): string[] {
  const rows = startless
    ? ['the node']
    : ['the first row', ...(allRows ? ['the row'] : skip.to === 'all' ? ['the last row'] : [])];
  return [...partition.map((name) => name.replace(/^#/, '')), ...rows];
}

export async function planQuery(database: Database, query: PatternQuery): Promise<PatternPlan> {
  const { marks, clauses: written } = query.pattern;
  let root = inline(parseSelect(query.definition));
  const clauses: PatternPlan['clauses'][number][] = [];
  let obstacle = query.opaque ?? undefined;
  for (const [number, clause] of written.entries()) {
    const stands = (node: Node): boolean => 'SelectStmt' in node && clauseOf(marks, node.SelectStmt) === number;
    const found = findNodes(root, stands).at(0);
    if (!found) continue;
    const statement = standalone(selectOf(found), root);
    const source = await database.compile((facts) => planSource(facts, statement, query.opaque !== null));
    const from = fromText((statement.fromClause ?? [])[0]);
    const typing = remember(database.typings ?? new Map<string, Typing>(), from, () => new Typing());
    const plan = await typing.settle(
      (sql, width) =>
        database.select(
          fill(sql, () => `'[]'`),
          width,
        ),
      from,
      () => planClause(marks, clause, statement, source, typing),
    );
    obstacle ??=
      clauses.length > 0
        ? 'more than one pattern'
        : source.obstacle
          ? `${source.obstacle} in a pattern's input`
          : obstacleIn(statement);
    clauses.push({ ...plan, number });
    root = mapNodes(root, (node) => (stands(node) ? { SelectStmt: hole(number, plan.columns) } : undefined));
  }
  return database.compile((facts) => {
    const outlet = planOutlet(facts, root, query);
    const { sql, key } = answers(facts, outlet);
    const last = clauses.at(-1);
    const outerSources: number[] = [];
    inThePast(facts, root, ({ source }) => void outerSources.push(source));
    return {
      clauses,
      outlet,
      sql,
      outerSources,
      key: key ?? (last ? ownKey(last) : []),
      obstacle: obstacle ?? (last ? undefined : 'a pattern that is not used'),
    };
  });
}
