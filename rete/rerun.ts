// The safety net: a query that is run whole, and returns [key, data] for each row.
import type { Node, SelectStmt } from '@pgsql/types';
import { uniqueBy } from '../common/collections.js';
import { identifier, unqualified } from '../common/text.js';
import { mentionsClock } from './analysis/clock.js';
import { functionKind } from './analysis/expression.js';
import { keyFor } from './analysis/key.js';
import { isSubquery, type Relation } from './analysis/scope.js';
import { analyze } from './analysis/select.js';
import { parameterize } from './analysis/shape.js';
import { deparse, findNodes, mapNodes, parseSelect, syntaxKey, targetsOf } from './analysis/syntax.js';
import { Unsupported } from './core/errors.js';
import type { Facts, Table } from './core/facts.js';
import { builtIn } from './core/types.js';
import { consolidate } from './delta/columns.js';
import { tableAsOf } from './delta/source.js';
import { sql } from './expr/expr.js';
import { print } from './expr/print.js';
import { keyArray } from './lowering/lower-production.js';
import { sourceNode } from './lowering/lower-select.js';
import { Compilation } from './plan/compilation.js';

export interface Query {
  readonly definition: string;
  readonly columns: readonly string[];
  readonly key: readonly string[] | null;
}

export interface Rerun {
  readonly key: readonly string[];
  /** Whether every part of the key is an output column. */
  readonly keyIsShown: boolean;
  readonly sql: string;
}

const MAX_FUNCTION_COLUMNS = 100;

/** The query's code may not be ours to run, and describing an expression can run it. Keys do not depend on types. */
function withoutTypes(facts: Facts): Facts {
  const anything = Array.from({ length: MAX_FUNCTION_COLUMNS }, (_, i) => ({
    name: `column${i + 1}`,
    type: builtIn('text'),
  }));
  return {
    relation: (name) => facts.relation(name),
    functionKind: (schema, name) => facts.functionKind(schema, name),
    describe: () => anything,
    value: () => undefined,
    rows: () => 1,
  };
}

function groupedBy(facts: Facts, statement: SelectStmt): Node[] | undefined {
  const has = (kind: string): boolean =>
    findNodes(statement.targetList, (node) => functionKind({ facts }, node) === kind, isSubquery).length > 0;
  if (statement.distinctClause || !(statement.groupClause ?? has('aggregate')) || has('set')) return undefined;
  const isKey = (node: Node): boolean =>
    !('GroupingSet' in node) && !('RowExpr' in node && node.RowExpr.row_format === 'COERCE_IMPLICIT_CAST');
  const keys = uniqueBy(findNodes(statement.groupClause, isKey), syntaxKey);
  return statement.groupClause?.some((node) => 'GroupingSet' in node) && keys.length > 0
    ? [...keys, { GroupingFunc: { args: keys } }]
    : keys;
}

/** Asks something of the query's analysis, if it has one. */
function fromAnalysis<T>(
  facts: Facts,
  { definition, columns }: Query,
  ask: (c: Compilation, relation: Relation) => T,
): T | undefined {
  try {
    const c = new Compilation(withoutTypes(facts), [], 1, new Set());
    const relation = analyze(c, parameterize(definition, []), true);
    return ask(c, { ...relation, fields: relation.fields.map(({ value }, i) => ({ name: columns[i], value })) });
  } catch (error) {
    if (error instanceof Unsupported) return undefined;
    throw error;
  }
}

/** The output columns whose values depend on the clock. */
export function clockColumns(facts: Facts, query: Query): string[] {
  const targets = targetsOf(parseSelect(query.definition));
  return (
    fromAnalysis(facts, query, (c, { fields }) =>
      fields.filter(({ value }) => c.isTimed(value)).map(({ name }) => name),
    ) ?? query.columns.filter((_, i) => mentionsClock(targets.at(i)?.node))
  );
}

function shownKey(facts: Facts, query: Query): readonly string[] {
  const natural = fromAnalysis(facts, query, (c, relation) => {
    const key = keyFor(c, relation, null);
    return key.every((field) => relation.fields.includes(field)) ? key.map(({ name }) => name) : undefined;
  });
  const timed = clockColumns(facts, query);
  return natural ?? query.columns.filter((name) => !timed.includes(name));
}

/** The statement with each table as it was before the changes that `later` picks out of its log. */
export function inThePast(
  facts: Facts,
  statement: SelectStmt,
  later: (table: Table) => string | undefined,
): SelectStmt {
  return mapNodes(statement, (node) => {
    if (!('RangeVar' in node) || !node.RangeVar.schemaname) return undefined;
    const { schemaname, relname = '', alias = { aliasname: relname } } = node.RangeVar;
    const found = facts.relation(`${identifier(schemaname)}.${identifier(relname)}`);
    const subquery = (SelectStmt: SelectStmt): Node => ({ RangeSubselect: { subquery: { SelectStmt }, alias } });
    if (found?.kind === 'view') return subquery(inThePast(facts, found.statement, later));
    if (!found || !later(found)) return undefined;
    const source = sourceNode(found);
    const list = found.columns.map(({ name }, i) => `_0.c${i} AS ${identifier(name)}`).join(', ');
    return subquery(
      parseSelect(
        `SELECT ${list} FROM (${consolidate(tableAsOf(source, later(found)), source.columns)}) AS _0 WHERE _0.w > 0`,
      ),
    );
  });
}

export function planRerun(facts: Facts, query: Query, later?: (table: Table) => string | undefined): Rerun {
  const statement = parseSelect(query.definition);
  const targets = targetsOf(statement).map(({ node }) => syntaxKey(node));
  const groups = query.key ? undefined : groupedBy(facts, statement);
  const hidden = (groups ?? []).filter((node) => !targets.includes(syntaxKey(node)));
  const shown = query.key ?? (groups ? [] : shownKey(facts, query));
  const positions =
    groups?.map((node) => [...targets, ...hidden.map(syntaxKey)].indexOf(syntaxKey(node))) ??
    shown.map((name) => query.columns.indexOf(name));

  const widened =
    hidden.length > 0
      ? {
          ...statement,
          targetList: [...(statement.targetList ?? []), ...hidden.map((val) => ({ ResTarget: { val } }))],
        }
      : statement;
  const text =
    later || hidden.length > 0
      ? deparse({ SelectStmt: later ? inThePast(facts, widened, later) : widened })
      : query.definition;
  const names = [...query.columns, ...hidden.map((node) => unqualified(deparse(node)))];
  const key = print(keyArray(positions.map((at) => sql`_q.c${String(at)}`)), { column: String });
  const data = `(SELECT to_jsonb(_r.*) FROM (
    SELECT ${query.columns.map((name, i) => `_q.c${i} AS ${identifier(name)}`).join(', ')}) AS _r)`;
  const aliases = names.length > 0 ? ` (${names.map((_, i) => `c${i}`).join(', ')})` : '';
  return {
    key: positions.map((at) => names[at]),
    keyIsShown: hidden.length === 0,
    sql: `SELECT jsonb_build_array(${key}, ${data}) FROM (${text}\n) AS _q${aliases}`,
  };
}
