// The FROM items that are not joins.
import type { Alias, Node, RangeVar } from '@pgsql/types';
import { Unsupported } from '../errors.js';
import { call, cast, column, type Expr, sql } from '../expr/expr.js';
import { UNIT } from '../plan/plan.js';
import { identifier } from '../text.js';
import { type Analyzer, type Field, newBlock, type Relation, type Scope } from './scope.js';
import { valuesOf } from './set-operation.js';
import { namesOf, selectOf } from './syntax.js';
import { readsTables, verbatim } from './table-free.js';

export interface Named extends Relation {
  readonly alias: string;
  /** The row type, for a table or view. */
  readonly rowType?: string;
}

export function renamed(fields: readonly Field[], names: readonly Node[] | undefined): Field[] {
  const given = namesOf(names);
  return fields.map((field, i) => ({ ...field, name: given[i] ?? field.name }));
}

export function wholeRow(fields: readonly Field[], rowType?: string): Expr {
  if (rowType) return cast(call('row')`ROW(${valuesOf(fields)})`, rowType);
  return sql`(SELECT _r FROM (SELECT ${fields.map(({ name, value }) => sql`${value} AS ${identifier(name)}`)}) AS _r)`;
}

function commonTable(analyzer: Analyzer, name: string, scope: Scope | undefined): Relation {
  if (!scope) throw new Unsupported(`the reference to ${name}`);
  const cte = scope.ctes?.get(name);
  if (!cte) return commonTable(analyzer, name, scope.parent);
  const relation = analyzer.select(selectOf(cte.ctequery), scope.parent);
  return { ...relation, fields: renamed(relation.fields, cte.aliascolnames) };
}

function tableOrView(analyzer: Analyzer, { schemaname, relname = '', inh }: RangeVar, alias: string, scope: Scope): Named {
  const { c } = analyzer;
  if (!schemaname && hasCommonTable(scope, relname)) return { ...commonTable(analyzer, relname, scope), alias };
  const found = c.facts.relation(`${identifier(schemaname ?? 'pg_catalog')}.${identifier(relname)}`);
  if (!found) throw new Unsupported(`${relname}, whose changes are not captured`);
  if (found.kind === 'view') return { ...analyzer.select(found.statement), alias, rowType: found.name };
  if (!inh && found.hasChildren) throw new Unsupported(`ONLY ${relname}`);
  const columns = found.columns.map(({ name, type, notNull }) => c.newColumn({ name: `${alias}.${name}`, like: type, notNull, distinct: found.distinct[name] }).id);
  const fields = found.columns.map(({ name }, i) => ({ name, value: column(columns[i]) }));
  return { plan: { op: 'source', table: found, columns }, fields, alias, rowType: found.name };
}

function hasCommonTable(scope: Scope | undefined, name: string): boolean {
  return scope !== undefined && (scope.ctes?.has(name) === true || hasCommonTable(scope.parent, name));
}

/** The rows of a FROM item that reads no table. */
export function rowsOf({ c }: Analyzer, from: Expr, alias: string): Relation {
  const described = c.describe(from, (text, standIns) => `SELECT _f.* FROM ${standIns}, LATERAL ${text} AS _f`);
  const columns = described.map(({ name, type }) => c.newColumn({ name: `${alias}.${name}`, like: type }).id);
  return { plan: { op: 'expand', input: UNIT, from, columns }, fields: described.map(({ name }, i) => ({ name, value: column(columns[i]) })) };
}

function unaliased(analyzer: Analyzer, node: Node, alias: Alias | undefined, scope: Scope): Named {
  const name = alias?.aliasname ?? ('RangeVar' in node ? (node.RangeVar.relname ?? '') : '');
  if ('RangeVar' in node) return tableOrView(analyzer, node.RangeVar, name, scope);
  if ('RangeSubselect' in node) return { ...analyzer.select(selectOf(node.RangeSubselect.subquery), scope), alias: name };
  if (readsTables(node)) throw new Unsupported('RangeTableSample' in node ? 'TABLESAMPLE' : "a subquery in a FROM function's arguments");
  const everything = { ResTarget: { val: { ColumnRef: { fields: [{ A_Star: {} }] } } } };
  const from = verbatim(newBlock(analyzer, scope, UNIT), { SelectStmt: { targetList: [everything], fromClause: [node], op: 'SETOP_NONE' } }, (text) => `(${text})`);
  return { ...rowsOf(analyzer, from, name), alias: name };
}

export function analyzeRelation(analyzer: Analyzer, node: Node, scope: Scope): Named {
  const [{ alias }] = Object.values(node) as { alias?: Alias }[];
  const relation = unaliased(analyzer, node, alias, scope);
  return { ...relation, fields: renamed(relation.fields, alias?.colnames) };
}
