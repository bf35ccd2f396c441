// The query around a pattern. The pattern's subquery becomes a hole, which is filled with its output rows as JSON.
// A row is [key, values, profile, weight].
// All but the values are its tag, which is carried to the top where the query does not merge rows.
import type { Node, SelectStmt } from '@pgsql/types';
import { identifier, literal } from '../../common/text.js';
import { replaceTokens } from '../../lexer/tokens.js';
import { deparse, parseSelect, selectOf } from '../../rete/analysis/syntax.js';
import type { Facts, Table } from '../../rete/core/facts.js';
import { planRerun, type Query } from '../../rete/rerun.js';
import { received, type SqlType } from '../../values/value.js';
import { MARK } from '../syntax/surrogate.js';
import { aliasOf, expressionOf } from './marks.js';
import { mergingConstruct, widerConstruct } from './rowwise.js';

export interface Outlet extends Query {
  /** The definition's last column is the tag. */
  readonly isTagged: boolean;
  /** What keeps it from being run on the changes to the pattern's output alone. */
  readonly obstacle?: string;
}

const TAG = '_argus_tag';
/** A hole is a whole string, which starts with this and ends with its clause's number. */
const HOLE = `'argus ${MARK} `;

export function hole(clause: number, columns: readonly { name: string; type: SqlType }[]): SelectStmt {
  const list = columns.map(({ name, type }, i) => `${received(`_m.r -> 1 ->> ${i}`, type)} AS ${identifier(name)}`);
  return parseSelect(
    `SELECT ${list.join(', ')} ` +
      `FROM pg_catalog.jsonb_array_elements(CAST('argus ${MARK} ${clause}' AS pg_catalog.jsonb)) AS _m (r)`,
  );
}

/** `rowsOf` gives SQL for a JSON array of a clause's rows. */
export function fill(sql: string, rowsOf: (clause: number) => string): string {
  return replaceTokens(sql, (kind, from, to) => {
    const clause = kind === 'string' && sql.startsWith(HOLE, from) ? sql.slice(from + HOLE.length, to - 1) : '';
    return /^\d+$/.test(clause) ? rowsOf(Number(clause)) : undefined;
  });
}

/** For some profiles, the weights of rows that are each the JSON text of a key and values. */
type Weights = Iterable<readonly [number, ReadonlyMap<string, number> | undefined]>;

/** The JSON text of each row that a hole is to have. */
export function holeRows(results: Weights): string[] {
  return [...results].flatMap(([profile, weights = new Map<string, number>()]) =>
    [...weights].flatMap(([row, weight]) =>
      Array<string>(Math.abs(weight)).fill(`${row.slice(0, -1)},${profile},${Math.sign(weight)}]`),
    ),
  );
}

export function rowsLiteral(results: Weights): string {
  return literal(`[${holeRows(results).join(',')}]`);
}

const holesIn = (tree: unknown): number => JSON.stringify(tree).split(`"argus ${MARK} `).length - 1;
const withTag = (statement: SelectStmt, sql: string): SelectStmt => ({
  ...statement,
  targetList: [...(statement.targetList ?? []), { ResTarget: { name: TAG, val: expressionOf(sql) } }],
});

/**
 * The statement with the tag as a further column, if its rows are not merged on the way.
 * What stands in the way of changes is added to `obstacles`.
 */
function carry(facts: Facts, statement: SelectStmt, obstacles: string[]): SelectStmt | undefined {
  const { fromClause: items = [] } = statement;
  if (items.length === 1 && 'RangeFunction' in items[0] && aliasOf(items[0]) === '_m' && holesIn(items) > 0)
    return withTag(statement, '_m.r - 1');
  const obstacle =
    widerConstruct(facts, statement) ?? (items.length === 1 && 'RangeSubselect' in items[0] ? undefined : 'a join');
  if (obstacle) obstacles.push(obstacle);
  let carrier: string | undefined;
  const visit = (item: Node): Node => {
    if ('JoinExpr' in item && !item.JoinExpr.alias)
      return {
        JoinExpr: {
          ...item.JoinExpr,
          larg: visit(item.JoinExpr.larg as Node),
          rarg: visit(item.JoinExpr.rarg as Node),
        },
      };
    const inner =
      'RangeSubselect' in item && holesIn(item) > 0
        ? carry(facts, selectOf(item.RangeSubselect.subquery), obstacles)
        : undefined;
    if (!inner || !('RangeSubselect' in item)) return item;
    carrier = aliasOf(item);
    return { RangeSubselect: { ...item.RangeSubselect, subquery: { SelectStmt: inner } } };
  };
  // A reference to a whole row would show the tag.
  const fromClause =
    (mergingConstruct(facts, statement) ?? JSON.stringify({ ...statement, fromClause: [] }).includes('{"A_Star":{}}'))
      ? []
      : items.map(visit);
  return carrier === undefined ? undefined : withTag({ ...statement, fromClause }, `${identifier(carrier)}.${TAG}`);
}

export function planOutlet(facts: Facts, statement: SelectStmt, { columns, key }: Omit<Query, 'definition'>): Outlet {
  const obstacles: string[] = [];
  const tagged = holesIn(statement) === 1 ? carry(facts, statement, obstacles) : undefined;
  return {
    definition: deparse({ SelectStmt: tagged ?? statement }),
    columns,
    key,
    isTagged: !!tagged,
    obstacle: obstacles.at(0) ?? (tagged ? undefined : 'a use of its whole output'),
  };
}

/**
 * SQL with holes that gives [key, data] rows, and if tagged their profile and weight too.
 * `key` is null where it is the match's own.
 */
export function answers(
  facts: Facts,
  outlet: Outlet,
  later?: (table: Table) => string | undefined,
): { sql: string; key: readonly string[] | null } {
  if (!outlet.isTagged) return planRerun(facts, outlet, later);
  const { sql } = planRerun(
    facts,
    { definition: outlet.definition, columns: [...outlet.columns, TAG], key: outlet.key ?? [] },
    later,
  );
  const key = outlet.key ? '_t.r -> 0' : `COALESCE(_t.r -> 1 -> '${TAG}' -> 0, (_t.r -> 1) - '${TAG}')`;
  return {
    key: outlet.key,
    sql: `SELECT pg_catalog.jsonb_build_array(${key}, (_t.r -> 1) - '${TAG}', _t.r -> 1 -> '${TAG}' -> 1,
                                              _t.r -> 1 -> '${TAG}' -> 2) FROM (${sql} OFFSET 0) AS _t (r)`,
  };
}
