// The SQL on either side of the predicate index: the features of a batch's rows, and the test of the candidates.
// A statement holds only the templates of the members that it tests, so its cost does not grow with the others.
import { groupBy, split } from '../../common/collections.js';
import { literal } from '../../common/text.js';
import { builtIn, type Type } from '../core/types.js';
import { fill, type Filling, literals } from '../expr/template.js';
import { OVERLONG } from '../index/cells.js';
import type { FeatureSql } from '../index/formula.js';
import type { Part, Selection } from '../network/production.js';
import { type Batch, integersSql, type Rows, type Scan } from './batch.js';
import { named, pack, unionAll } from './columns.js';

/** A profile, or the filter that has a tag. */
export interface Selector {
  readonly id: number;
  readonly selection: Selection;
  readonly args: readonly string[];
}

/** The rows that selectors give: some of the input's columns, the selector's id, and its outputs. They come packed. */
export interface Output {
  readonly keeps: readonly number[];
  readonly columns: readonly Type[];
}

/** The addresses of the rows to test for each selector, or null for all the rows. */
export type Candidates = ReadonlyMap<Selector, readonly number[] | null>;

type Offered = [Selector, readonly number[]];

export interface WantedFeature {
  readonly source: FeatureSql;
  readonly isText: boolean;
}

export const ALERT_OUTPUT: Output = { keeps: [], columns: ['bigint', 'jsonb', 'jsonb'].map(builtIn) };

/** PostgreSQL plans a UNION of many branches in quadratic time. */
const BRANCHES_PER_UNION = 50;
const BUSY_ROWS = 50;

export function columnsRead(selectors: Iterable<Selector>, { keeps }: Output): number[] {
  const positions = new Set(keeps);
  for (const { selection } of selectors) for (const at of selection.reads) positions.add(at);
  return [...positions];
}

/** One row for each slice of the batch: its addresses, then each feature's values, as binary arrays in hex. */
export function featuresSql(
  batch: Scan,
  features: readonly WantedFeature[],
  slices: number,
  textLimit: number,
): string {
  const arrays = features.map(({ isText }, i) => {
    const text = `CASE WHEN octet_length(_0.c${i}) > ${textLimit} THEN chr(${OVERLONG})
      ELSE CAST(_0.c${i} AS text) END`;
    return isText ? `argus_private.stored_bytes(array_agg(${text}))` : `array_send(array_agg(_0.c${i}))`;
  });
  const positions = [...new Set(features.flatMap(({ source }) => source.columns))];
  const values = ['_0.at', ...named(features.map(({ source }) => source.sql))];
  return `SELECT ${['array_send(array_agg(_0.at))', ...arrays].map((bytes) => `encode(${bytes}, 'hex')`).join(', ')}
    FROM (SELECT ${values.join(', ')}
          FROM (${batch.all(positions)}) AS _0 ${features.some(({ isText }) => isText) ? 'OFFSET 0' : ''}) AS _0
    ${slices > 1 ? `GROUP BY ${batch.spread} % ${slices}` : 'HAVING count(*) > 0'}`;
}

/** Reads a member's arguments from a jsonb array. */
export function argumentsIn(array: string, types: readonly string[], clock?: string): Filling {
  return { argument: (index) => `CAST(${array} ->> ${index} AS ${types[index]})`, clock };
}

function listSql({ keeps, columns }: Output, id: string, outputs: readonly string[]): string {
  const values = [...keeps.map((at) => `_0.c${at}`), id, ...outputs];
  return [...named(values.map((value, i) => pack(value, columns[i]))), 'CAST(_0.w AS integer) AS w'].join(', ');
}

interface Choice {
  /** The number of a candidate's text. */
  readonly number: string;
  /** Picks the text whose number is in a column, by halves. */
  readonly sql: (column: string) => string;
  /** The selectors whose text reads their arguments from the candidate. */
  readonly readers: readonly Selector[];
}

/**
 * A text that only one of the selectors has gets its literals written in, which PostgreSQL plans faster.
 * So does a selector with many candidates, whose arguments would be read again for each.
 */
function choose(offered: readonly Offered[], clock: string, partOf: (each: Selection) => Part, type?: Type): Choice {
  const selectors = offered.map(([selector]) => selector);
  const textOf = ([selector, { length }]: Offered): string => {
    const { id, sql } = partOf(selector.selection);
    const own = length > BUSY_ROWS ? sql.map((part) => (typeof part === 'number' ? selector.args[part] : 0)) : [];
    return own.length > 0 ? JSON.stringify([id, own]) : id;
  };
  const groups = [...groupBy(offered, textOf).values()].map((alike) => ({
    alike: alike.map(([selector]) => selector),
    isLiteral: alike.length === 1 || alike[0][1].length > BUSY_ROWS,
  }));
  const numbers = new Map(groups.flatMap(({ alike }, i) => alike.map((selector) => [selector, i + 1])));
  const texts = groups.map(({ alike: [{ selection, args }], isLiteral }) => {
    const { types } = selection;
    const text = fill(
      partOf(selection).sql,
      isLiteral ? literals(args, types, clock) : argumentsIn('_0.args', types, clock),
    );
    return type ? pack(text, type) : text;
  });
  const branch = (column: string, from: number, to: number): string => {
    const half = (from + to) >> 1;
    return half === from
      ? texts[from]
      : `CASE WHEN ${column} <= ${half} THEN ${branch(column, from, half)} ELSE ${branch(column, half, to)} END`;
  };
  return {
    number: `(${integersSql(selectors.map((selector) => numbers.get(selector) ?? 0))})[_0.member]`,
    sql: (column) => branch(column, 0, texts.length),
    readers: groups.flatMap(({ alike, isLiteral }) =>
      isLiteral || partOf(alike[0].selection).sql.length <= 1 ? [] : alike,
    ),
  };
}

/** Each candidate's row, with the selector's place in the list as `member`. A row is fetched once for all of them. */
function pairsSql(batch: Batch, positions: readonly number[], offered: readonly Offered[]): string {
  const byRow = new Map<number, number[]>();
  offered.forEach(([, addresses], i) => {
    for (const address of addresses) if (!byRow.get(address)?.push(i + 1)) byRow.set(address, [i + 1]);
  });
  const lists = `CAST('{"{${[...byRow.values()].join('}","{')}}"}' AS text[])`;
  const columns = [...positions.map((at) => `_0.c${at}`), '_0.w', 'unnest(CAST(_0.note AS integer[])) AS member'];
  return `SELECT ${columns.join(', ')} FROM (${batch.pick(positions, [...byRow.keys()], lists)}) AS _0`;
}

function candidatesSql(batch: Batch, offered: readonly Offered[], output: Output, clock: string): string {
  const selectors = offered.map(([selector]) => selector);
  const choices = [
    choose(offered, clock, ({ test }) => test),
    ...output.columns
      .slice(output.keeps.length + 1)
      .map((type, i) => choose(offered, clock, ({ outputs }) => outputs[i], type)),
  ];
  const [test, ...outputs] = choices.map(({ sql }, i) => sql(`_0.t${i}`));
  const rows = pairsSql(batch, columnsRead(selectors, output), offered);
  const readers = new Set(choices.flatMap((each) => each.readers));
  const args = JSON.stringify([null, ...selectors.map((each) => (readers.has(each) ? each.args : null))]);
  const ids = integersSql(
    selectors.map(({ id }) => id),
    'bigint',
  );
  const numbers = choices.map(({ number }, i) => `${number} AS t${i}`);
  return `SELECT ${listSql(output, `(${ids})[_0.member]`, outputs)}
    FROM (SELECT _0.*, CAST(${literal(args)} AS jsonb) -> _0.member AS args, ${numbers.join(', ')}
      FROM (${rows}) AS _0 OFFSET 0) AS _0
    WHERE ${test}`;
}

/** Tests every row of `_rows` for selectors that have the same templates. */
function scanSql(alike: readonly Selector[], output: Output, clock: string): string {
  const [{ id, selection, args }] = alike;
  const select = (member: string, filling: Filling): string => {
    const outputs = selection.outputs.map(({ sql }) => fill(sql, filling));
    return `SELECT ${listSql(output, member, outputs)} FROM _rows AS _0 WHERE ${fill(selection.test.sql, filling)}`;
  };
  if (alike.length === 1) return select(String(id), literals(args, selection.types, clock));
  // In a subquery of its own, an argument is cast once for the member and not for each row.
  const own = argumentsIn('_m.args', selection.types);
  const argument = (index: number): string => `CAST((SELECT ${own.argument(index)}) AS ${selection.types[index]})`;
  const members = literal(JSON.stringify(alike.map((each) => ({ id: each.id, args: each.args }))));
  return `SELECT _x.* FROM jsonb_to_recordset(${members}) AS _m (id bigint, args jsonb),
    LATERAL (${select('_m.id', { argument, clock })} OFFSET 0) AS _x`;
}

function unionOfMany(queries: readonly string[]): string {
  if (queries.length <= BRANCHES_PER_UNION) return unionAll(queries);
  const parts = groupBy(queries.keys(), (i) => Math.floor(i / BRANCHES_PER_UNION));
  return unionOfMany(
    [...parts.values()].map((some) => `SELECT * FROM (${unionAll(some.map((i) => queries[i]))} OFFSET 0) AS _x`),
  );
}

function passingSql(rows: Rows | Batch, candidates: Candidates, output: Output, clock: string): string {
  const scanned = [...candidates].flatMap(([selector, addresses]) => (addresses ? [] : [selector]));
  const offered = [...candidates].filter((each): each is Offered => each[1] !== null);
  const alike = groupBy(scanned, ({ selection }) => [selection.test, ...selection.outputs].map(({ id }) => id).join());
  const queries = [
    ...('pick' in rows && offered.length > 0 ? [candidatesSql(rows, offered, output, clock)] : []),
    ...[...alike.values()].map((some) => scanSql(some, output, clock)),
  ];
  if (scanned.length === 0) return queries[0];
  const copy = rows.isWorthCopying && scanned.length > 1 ? 'MATERIALIZED' : 'NOT MATERIALIZED';
  return `WITH _rows AS ${copy} (${rows.all(columnsRead(scanned, output))}) ${unionOfMany(queries)}`;
}

/** The rows that pass. `rows` must be a batch if any selector has addresses. */
export function selectionSql(rows: Rows | Batch, candidates: Candidates, output: Output, clock: string): string {
  const [plural, single] = split([...candidates], ([{ selection }]) => selection.isPlural === true).map(
    (some) => some.length > 0 && passingSql(rows, new Map(some), output, clock),
  );
  if (!plural) return single || '';
  const each = `SELECT _x.c0, _e -> 0 AS c1, _e -> 1 AS c2, _x.w
    FROM (${plural}) AS _x, jsonb_array_elements(_x.c2) AS _e WHERE _e <> 'null'`;
  return single ? `SELECT * FROM (${single}) AS _x UNION ALL ${each}` : each;
}
