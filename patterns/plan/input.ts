// How a pattern's input is read: its fields, its partitions and its order.
import type { Node, SelectStmt } from '@pgsql/types';
import { uniqueBy } from '../../common/collections.js';
import { digest, identifier } from '../../common/text.js';
import { deparse, findNodes, namesOf } from '../../rete/analysis/syntax.js';
import { Unsupported } from '../../rete/core/errors.js';
import type { Facts, Table } from '../../rete/core/facts.js';
import { familyOf, type SqlType } from '../../values/value.js';
import type { Mark, Regroup } from '../syntax/surrogate.js';
import { ARRIVAL, IDENTITY } from './field-names.js';
import { inline } from './inline.js';
import { aliasOf, columnOf, markOf } from './marks.js';
import { BIGINT } from './operators.js';
import type { Typing } from './typing.js';
import { weigh, type Weighed } from './weigh.js';

export interface Field {
  readonly name: string;
  readonly sql: string;
  readonly type: SqlType;
}

export interface Source extends Omit<Weighed, 'item'> {
  readonly from: string;
  readonly tables: readonly Table[];
  /** What keeps its changes from being worked out from its tables'. It is then read as it stands. */
  readonly obstacle?: string;
}

/** Patterns whose inputs differ only in `fields` can share one. */
export interface Input {
  readonly source: Source;
  /** The first breaks ties. */
  readonly fields: readonly Field[];
  readonly partition: readonly string[];
  readonly order: readonly { readonly name: string; readonly descending: boolean; readonly nullsFirst: boolean }[];
  readonly regroup?: Regroup;
}

export function fromText(item: Node): string {
  return deparse({ SelectStmt: { fromClause: [item], op: 'SETOP_NONE', limitOption: 'LIMIT_OPTION_DEFAULT' } }).replace(
    /^SELECT\s+FROM /,
    '',
  );
}

/**
 * As its owner, a pattern reads views as they are, and of a table only the columns that it names and the primary key.
 */
export function planSource(facts: Facts, statement: SelectStmt, isOwnerRun: boolean): Source {
  const [item] = inline({ fromClause: statement.fromClause }, isOwnerRun ? undefined : facts).fromClause ?? [];
  const named = new Set(namesOf(findNodes(statement, (node) => 'String' in node)));
  const narrow = (table: Table): Table => ({
    ...table,
    distinct: {},
    columns: table.columns.filter(({ name, slot }) =>
      isOwnerRun ? named.has(name) || table.primaryKey.includes(name) : slot > 0 || table.source === 0,
    ),
  });
  const tables: Table[] = [];
  try {
    const { item: weighed, ...rest } = weigh(facts, item, tables, narrow);
    return { ...rest, from: fromText(weighed), tables };
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    const identity = statement.sortClause
      ? '0'
      : `pg_catalog.hashtextextended(pg_catalog.concat(${identifier(aliasOf(item) ?? '')}.*), 0)`;
    return { from: fromText(item), tables: [], weight: '1', identity, kind: 'row', obstacle: error.message };
  }
}

/** They have one spelling for each value, and so need no hash. */
const UNHASHABLE = ['money', '"bit"', 'bit varying', 'tsvector'];

/** Equal values must be spelt alike in a partition's name. */
function partitionField({ name, sql, type }: Field): Field {
  const family = familyOf(type);
  if (family === 'numeric' || family === 'float')
    return {
      name: `#${name}`,
      sql: family === 'numeric' ? `pg_catalog.trim_scale(${sql})` : `(${sql} + CAST(0 AS real))`,
      type,
    };
  return (family === 'other' && !UNHASHABLE.includes(type.name)) || family === 'interval'
    ? { name: `#${name}`, sql: `pg_catalog.hash_record_extended(ROW(${sql}), 0)`, type: BIGINT }
    : { name, sql, type };
}

export function planInput(
  marks: readonly Mark[],
  statement: SelectStmt,
  alias: string,
  source: Source,
  typing: Typing,
  columns: ReadonlyMap<string, SqlType>,
  regroup?: Regroup,
): Input {
  const sorts = (statement.sortClause ?? []).flatMap((node) => {
    const { node: key, sortby_dir: direction, sortby_nulls: nulls } = 'SortBy' in node ? node.SortBy : {};
    const marked = key && markOf(marks, key);
    if (!marked) return [];
    const [sql, descending] = [deparse(marked.body), direction === 'SORTBY_DESC'];
    const field = { name: columnOf(alias, marked.body) ?? sql, sql: `(${sql})`, type: typing.typeOf(marked.body) };
    return [
      {
        kind: marked.mark.kind,
        field,
        descending,
        nullsFirst: nulls === 'SORTBY_NULLS_FIRST' || (descending && nulls !== 'SORTBY_NULLS_LAST'),
      },
    ];
  });
  const partition = sorts.filter(({ kind }) => kind === 'partition').map(({ field }) => partitionField(field));
  const order = sorts.filter(({ kind }) => kind === 'order');
  const identity = { name: source.column ?? IDENTITY, sql: source.identity, type: BIGINT };
  const read = [...columns].map(([name, type]) => ({ name, sql: `${identifier(alias)}.${identifier(name)}`, type }));
  const fields = [
    ...(source.kind === 'number' ? [] : [{ name: ARRIVAL, sql: '0', type: BIGINT }]),
    identity,
    ...partition,
    ...order.map(({ field }) => field),
    ...read,
  ];
  return {
    source,
    regroup,
    fields: uniqueBy(fields, ({ name }) => name),
    partition: partition.map(({ name }) => name),
    order: order.map(({ field: { name }, descending, nullsFirst }) => ({ name, descending, nullsFirst })),
  };
}

export function inputKey({ source: { tables, ...source }, partition, order, regroup }: Input): string {
  return digest([source, tables.map(({ source: id, columns }) => [id, columns]), partition, order, regroup]);
}

export function mergeInputs(inputs: readonly Input[]): Input {
  return {
    ...inputs[0],
    fields: uniqueBy(
      inputs.flatMap(({ fields }) => fields),
      ({ name }) => name,
    ),
  };
}
