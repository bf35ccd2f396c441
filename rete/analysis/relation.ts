// The FROM items that are not joins.
import type { Alias, Node, RangeVar, SelectStmt } from '@pgsql/types';
import { required } from '../../common/collections.js';
import { identifier } from '../../common/text.js';
import { Unsupported } from '../core/errors.js';
import { call, cast, column, type Expr, sql } from '../expr/expr.js';
import { type Plan, UNIT } from '../plan/plan.js';
import { type Analyzer, type Field, newBlock, type Relation, type Scope } from './scope.js';
import { valuesOf } from './set-operation.js';
import { namesOf, selectOf } from './syntax.js';
import { verbatim } from './table-free.js';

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
  if (rowType)
    return { ...cast({ ...call('row')`ROW(${valuesOf(fields)})`, infallible: true }, rowType), infallible: true };
  return call(
    'record',
  )`(SELECT _r FROM (SELECT ${fields.map(({ name, value }) => sql`${value} AS ${identifier(name)}`)}) AS _r)`;
}

function commonTable(analyzer: Analyzer, name: string, scope: Scope | undefined): Relation {
  if (!scope) throw new Unsupported(`the reference to ${name}`);
  const cte = scope.ctes?.get(name);
  if (!cte) return commonTable(analyzer, name, scope.parent);
  if (scope.expanding?.includes(name)) throw new Unsupported('WITH RECURSIVE');
  const relation = analyzer.select(
    selectOf(cte.ctequery),
    scope.expanding ? { ...scope, expanding: [...scope.expanding, name] } : scope.parent,
  );
  return { ...relation, fields: renamed(relation.fields, cte.aliascolnames) };
}

function tableOrView(
  analyzer: Analyzer,
  { schemaname, relname = '', inh }: RangeVar,
  alias: string,
  scope: Scope,
): Named {
  const { c } = analyzer;
  if (!schemaname && hasCommonTable(scope, relname)) return { ...commonTable(analyzer, relname, scope), alias };
  const found = c.facts.relation(`${identifier(schemaname ?? 'pg_catalog')}.${identifier(relname)}`);
  if (!found) throw new Unsupported(`${relname}, whose changes are not captured`);
  if (found.kind === 'view') return { ...analyzer.select(found.statement), alias, rowType: found.name };
  if (!inh && found.hasChildren) throw new Unsupported(`ONLY ${relname}`);
  const columns = found.columns.map(
    ({ name, type, notNull }) =>
      c.newColumn({ name: `${alias}.${name}`, like: type, notNull, distinct: found.distinct[name] }).id,
  );
  const fields = found.columns.map(({ name }, i) => ({ name, value: column(columns[i]) }));
  return { plan: { op: 'source', table: found, columns }, fields, alias, rowType: found.name };
}

function hasCommonTable(scope: Scope | undefined, name: string): boolean {
  return scope !== undefined && (scope.ctes?.has(name) === true || hasCommonTable(scope.parent, name));
}

/** The rows of a FROM item that reads no table. */
export function rowsOf({ c }: Analyzer, input: Plan, from: Expr, alias: string): Relation {
  const described = c.describe(from, (text, standIns) => `SELECT _f.* FROM ${standIns}, LATERAL ${text} AS _f`);
  const columns = described.map(({ name, type }) => c.newColumn({ name: `${alias}.${name}`, like: type }).id);
  return {
    plan: { op: 'expand', input, from, columns },
    fields: described.map(({ name }, i) => ({ name, value: column(columns[i]) })),
  };
}

/** The rows of VALUES or of a function. */
export function rowsAsWritten(analyzer: Analyzer, statement: SelectStmt, scope: Scope, alias: string): Relation {
  const block = newBlock(analyzer, scope, UNIT);
  const from = verbatim(block, { SelectStmt: statement }, (text) => `(${text})`);
  return rowsOf(analyzer, block.plan, from, alias);
}

function unaliased(analyzer: Analyzer, node: Node, alias: Alias | undefined, scope: Scope): Named {
  const name = alias?.aliasname ?? ('RangeVar' in node ? (node.RangeVar.relname ?? '') : '');
  if ('RangeVar' in node) return tableOrView(analyzer, node.RangeVar, name, scope);
  if ('RangeSubselect' in node)
    return { ...analyzer.select(selectOf(node.RangeSubselect.subquery), scope), alias: name };
  const everything = { ResTarget: { val: { ColumnRef: { fields: [{ A_Star: {} }] } } } };
  return {
    ...rowsAsWritten(analyzer, { targetList: [everything], fromClause: [node], op: 'SETOP_NONE' }, scope, name),
    alias: name,
  };
}

export function analyzeRelation(analyzer: Analyzer, node: Node, scope: Scope): Named {
  if ('RangeTableSample' in node) {
    if (!analyzer.isLenient) throw new Unsupported('TABLESAMPLE');
    return analyzeRelation(analyzer, required(node.RangeTableSample.relation, 'the table'), scope);
  }
  const [{ alias }] = Object.values(node) as { alias?: Alias }[];
  const relation = unaliased(analyzer, node, alias, scope);
  return { ...relation, fields: renamed(relation.fields, alias?.colnames) };
}
