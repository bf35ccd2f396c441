// The order of a partition's rows.
// Values that cannot be compared here, such as text under a collation, are ranked by PostgreSQL.
import { type Comparator, COMPARATORS } from '../../values/natives.js';
import { encode, familyOf, received, type SqlType, TEXT, type Value } from '../../values/value.js';
import type { Inquiry, Task } from '../automaton/inquiry.js';
import type { Row } from '../automaton/sequence.js';
import type { Formula } from '../core/rule.js';

export interface SortKey {
  readonly index: number;
  readonly type: SqlType;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export type RowOrder = (a: Row, b: Row) => number;

function rankingOf(type: SqlType): Formula {
  const sql = `(SELECT pg_catalog.json_agg(_r.rank ORDER BY _r.n) FROM (
    SELECT _e.n, pg_catalog.dense_rank() OVER (ORDER BY ${received('_e.v', type)}) AS rank
    FROM pg_catalog.json_array_elements_text(CAST(_a.v0 AS pg_catalog.json)) WITH ORDINALITY AS _e (v, n)) AS _r)`;
  return { sql, parameters: [TEXT], result: TEXT };
}

function* comparatorFor(inquiry: Inquiry, { index, type }: SortKey, rows: readonly Row[]): Task<Comparator> {
  const own = COMPARATORS[familyOf(type)];
  const isKnown = (value: Value): boolean =>
    value === null || typeof value === 'number' || own?.(value, familyOf(type) === 'date' ? value : 0) !== undefined;
  if (own && (familyOf(type) === 'integer' || rows.every((row) => isKnown(row[index])))) return own;
  const values = [...new Set(rows.map((row) => row[index]))].filter((value) => value !== null);
  if (values.length < 2) return () => 0;
  const [calculation, list] = [
    inquiry.calculation(rankingOf(type)),
    JSON.stringify(values.map((value) => encode(value, type))),
  ];
  const ranks = JSON.parse(String(yield* inquiry.settle(() => inquiry.ask(calculation, [list])))) as number[];
  const rankOf = new Map<Value, number>(values.map((value, i) => [value, ranks[i]]));
  return (a, b) => (rankOf.get(a) ?? 0) - (rankOf.get(b) ?? 0);
}

/** An order that holds among some rows, and no others. */
export function* orderAmong(inquiry: Inquiry, keys: readonly SortKey[], rows: readonly Row[]): Task<RowOrder> {
  let order: RowOrder = () => 0;
  for (const key of keys.toReversed()) {
    const [compare, rest, { index, descending, nullsFirst }] = [yield* comparatorFor(inquiry, key, rows), order, key];
    order = (a, b) => {
      const x = a[index];
      const y = b[index];
      if (x === y) return rest(a, b);
      if (x === null || y === null) return (x === null) === nullsFirst ? -1 : 1;
      return (descending ? compare(y, x) : compare(x, y)) || rest(a, b);
    };
  }
  return order;
}
