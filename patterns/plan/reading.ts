// The SQL that reads an input. Its columns are the fields and then the weight.
import { identifier } from '../../common/text.js';
import { unionAll } from '../../rete/delta/columns.js';
import type { Range } from '../../rete/delta/reader.js';
import { bucketsSql } from '../../rete/delta/slices.js';
import { logRows, tableAsOf } from '../../rete/delta/source.js';
import { sourceNode } from '../../rete/lowering/lower-select.js';
import type { SourceNode } from '../../rete/network/node.js';
import { transport } from '../../values/value.js';
import { ARRIVAL } from './field-names.js';
import type { Input } from './input.js';
import { tableName, WEIGHT } from './weigh.js';

/** For each source that has some changes, the condition that picks them out of its log. */
export type Changed = ReadonlyMap<number, string>;

function select(
  { source, fields }: Input,
  rowsOf: (table: SourceNode, index: number) => string,
  more: readonly string[] = [],
): string {
  const tables = source.tables.map((table, i) => {
    const names = [...table.columns.map(({ name }) => identifier(name)), WEIGHT];
    return `${tableName(i)} (${names.join(', ')}) AS (${rowsOf(sourceNode(table), i)})`;
  });
  const columns = [...fields.map(({ sql, type }) => transport(sql, type)), source.weight, ...more].map(
    (sql, i) => `${sql} AS f${i}`,
  );
  return `${tables.length > 0 ? `WITH ${tables.join(', ')} ` : ''}SELECT ${columns.join(', ')} FROM ${source.from}`;
}

/**
 * The input as it was before the `later` changes: first the rows to leave out, and then all, a partition at a time and
 * in order. With `buckets`, only the partitions whose hashes are in that range.
 */
export function wholeInput(input: Input, later: Changed, buckets?: Range): string {
  const { source, fields, partition, order } = input;
  const at = (name: string): number => fields.findIndex((field) => field.name === name);
  const hasOmissions = source.tables.some((table) => later.has(table.source));
  const ascending = (value: string): [string, string] => [value, ''];
  const keys = [
    ...(hasOmissions ? [ascending(`(${source.weight}) > 0`)] : []),
    ...partition.map((name) => ascending(fields[at(name)].sql)),
    ...order.map(({ name, descending, nullsFirst }) => [
      fields[at(name)].sql,
      ` ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`,
    ]),
    ascending(fields[0].name === ARRIVAL ? 'pg_catalog.row_number() OVER ()' : fields[0].sql),
  ];
  const rows = (more?: string[]): string => select(input, (table) => tableAsOf(table, later.get(table.source)), more);
  if (!buckets) return `${rows()} ORDER BY ${keys.map((key) => key.join('')).join(', ')}`;

  // The hash is of what the matcher is given, and is not computed on rows that the input's own conditions exclude.
  const hash = `pg_catalog.hashtextextended(
    pg_catalog.concat(${partition.map((name) => `_i.f${at(name)}`).join(', ')}) COLLATE pg_catalog."C", 0)`;
  const width = fields.length + 1;
  return `SELECT ${Array.from({ length: width }, (_, i) => `_i.f${i}`).join(', ')}
    FROM (${rows(keys.map(([value]) => value))} OFFSET 0) AS _i WHERE ${bucketsSql(hash, buckets)}
    ORDER BY ${keys.map(([, direction], i) => `_i.f${width + i}${direction}`).join(', ')}`;
}

/**
 * Rows that come a page at a time are put in order, or each page would be matched as an input full of holes, and
 * repaired by the next.
 * If any is removed, they stay as they are: a row's old version must be gone before its new one comes.
 */
export function inOrder({ fields, partition, order }: Input, changes: string): string {
  const keyOf = (name: string): string =>
    `CASE WHEN pg_catalog.min(_c.f${fields.length}) OVER () > 0
       THEN _c.f${fields.findIndex((field) => field.name === name)} END`;
  const keys = [
    ...partition.map(keyOf),
    ...order.map(({ name, descending }) => keyOf(name) + (descending ? ' DESC' : '')),
    keyOf(fields[0].name),
    'pg_catalog.row_number() OVER ()',
  ];
  return `SELECT * FROM (${changes}) AS _c ORDER BY ${keys.join(', ')}`;
}

/**
 * One term for each table that has changed, with the tables before it as they are after the change, and those after it
 * as they were.
 */
export function inputChanges(
  input: Input,
  changes: Changed,
  sinceBefore: Changed,
  sinceAfter: Changed,
): string | undefined {
  const arrival = input.fields[0].name === ARRIVAL ? ' ORDER BY _l.change, _l.ctid' : '';
  const terms = input.source.tables.flatMap(({ source }, changed) => {
    const condition = changes.get(source);
    return condition
      ? [
          '(' +
            select(input, (table, i) =>
              i === changed
                ? logRows(table, condition) + arrival
                : tableAsOf(table, (i < changed ? sinceAfter : sinceBefore).get(table.source)),
            ) +
            ')',
        ]
      : [];
  });
  return terms.length > 0 ? unionAll(terms) : undefined;
}
