// An input that only filters, projects and joins tables is linear in each of them. So its changes are the same query
// over the tables' changes, where a row's weight is the product of the weights of the rows that it comes from.
import type { Node } from '@pgsql/types';
import { identifier } from '../../common/text.js';
import { mentionsClock } from '../../rete/analysis/clock.js';
import { findNodes, namesOf, selectOf } from '../../rete/analysis/syntax.js';
import { Unsupported } from '../../rete/core/errors.js';
import type { Facts, Table } from '../../rete/core/facts.js';
import { INTEGERS } from '../../rete/core/types.js';
import { aliasOf, expressionOf } from './marks.js';
import { widerConstruct } from './rowwise.js';

export const WEIGHT = '_argus_weight';
const IDENTITY = '_argus_identity';
const SYSTEM_COLUMNS = ['*', 'ctid', 'xmin', 'xmax', 'cmin', 'cmax', 'tableoid'];

export interface Weighed {
  /** It reads each table from a WITH query named by `tableName`, with the column `WEIGHT`. */
  readonly item: Node;
  readonly weight: string;
  readonly identity: string;
  /**
   * `number`: one table's integer primary key, `column`. `key`: a hash of primary keys.
   * `row`: a hash that equal rows share.
   */
  readonly kind: 'number' | 'key' | 'row';
  readonly column?: string;
}

export const tableName = (index: number): string => `argus_table_${index}`;

const hashOf = (values: readonly string[]): string =>
  `pg_catalog.hashtextextended(pg_catalog.concat(ROW(${values.join(', ')})), 0)`;

function combine(parts: readonly Weighed[]): Omit<Weighed, 'item'> {
  if (parts.length === 1) return { ...parts[0], column: undefined };
  return {
    weight: parts.map(({ weight }) => weight).join(' * '),
    identity: hashOf(parts.map(({ identity }) => identity)),
    kind: parts.some(({ kind }) => kind === 'row') ? 'row' : 'key',
  };
}

/** Adds the tables that it meets to `tables`, as `narrow` gives them. Throws `Unsupported` for anything else. */
export function weigh(facts: Facts, item: Node, tables: Table[], narrow: (table: Table) => Table): Weighed {
  const alias = aliasOf(item) ?? '';
  const own = (column: string): string => `${identifier(alias)}.${identifier(column)}`;
  if ('RangeVar' in item) {
    const { schemaname, relname = '', inh, alias: { colnames } = {} } = item.RangeVar;
    const found =
      schemaname && inh && !colnames ? facts.relation(`${identifier(schemaname)}.${identifier(relname)}`) : undefined;
    if (found?.kind !== 'table')
      throw new Unsupported(colnames ? 'a table with renamed columns' : `${inh ? '' : 'ONLY '}${relname}`);
    const table = narrow(found);
    const key = table.columns.filter(({ name }) => table.primaryKey.includes(name));
    const hasKey = key.length > 0 && key.length === table.primaryKey.length;
    const read = {
      item: {
        RangeVar: { relname: tableName(tables.push(table) - 1), inh, relpersistence: 'p', alias: { aliasname: alias } },
      },
      weight: own(WEIGHT),
    };
    if (hasKey && key.length === 1 && INTEGERS.includes(key[0].type.name))
      return { ...read, identity: own(key[0].name), kind: 'number', column: key[0].name };
    return {
      ...read,
      identity: hashOf((hasKey ? key : table.columns).map(({ name }) => own(name))),
      kind: hasKey ? 'key' : 'row',
    };
  }
  if ('JoinExpr' in item) {
    const { jointype, larg, rarg, quals, alias: joinAlias } = item.JoinExpr;
    if (jointype !== 'JOIN_INNER' || joinAlias || !larg || !rarg)
      throw new Unsupported(joinAlias ? 'a join with an alias' : 'an outer join');
    if (mentionsClock(quals) || findNodes([quals], (node) => 'SubLink' in node).length > 0)
      throw new Unsupported('a join on the clock or a subquery');
    const parts = [larg, rarg].map((side) => weigh(facts, side, tables, narrow));
    return { ...combine(parts), item: { JoinExpr: { ...item.JoinExpr, larg: parts[0].item, rarg: parts[1].item } } };
  }
  if (!('RangeSubselect' in item)) throw new Unsupported('a function in FROM');
  const statement = selectOf(item.RangeSubselect.subquery);
  const construct = widerConstruct(facts, statement) ?? (statement.fromClause ? undefined : 'no table');
  if (construct) throw new Unsupported(construct);
  if (
    findNodes(
      statement,
      (node) => 'ColumnRef' in node && SYSTEM_COLUMNS.includes(namesOf(node.ColumnRef.fields).at(-1) ?? ''),
    ).length > 0
  )
    throw new Unsupported('a whole row or a system column');
  const parts = (statement.fromClause ?? []).map((each) => weigh(facts, each, tables, narrow));
  const { weight, identity, kind } = combine(parts);
  const targetList = [
    ...(statement.targetList ?? []),
    ...[
      [WEIGHT, weight],
      [IDENTITY, identity],
    ].map(([name, sql]) => ({ ResTarget: { name, val: expressionOf(sql) } })),
  ];
  const subquery = { SelectStmt: { ...statement, targetList, fromClause: parts.map((part) => part.item) } };
  return {
    item: { RangeSubselect: { ...item.RangeSubselect, subquery } },
    weight: own(WEIGHT),
    identity: own(IDENTITY),
    kind,
  };
}
