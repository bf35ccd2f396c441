// How values travel between statements. Every row set has columns c0, c1, ... and a weight `w` of +1 or -1.
import { equalMeansIdentical, type Type } from '../core/types.js';
import type { Expr } from '../expr/expr.js';
import { print } from '../expr/print.js';
import { guarded } from '../expr/safety.js';
import { inputOf, positionOf } from '../network/node.js';
import { direction, type Sort } from '../plan/plan.js';

export function columnSql(id: number): string {
  return `_${inputOf(id)}.c${positionOf(id)}`;
}

/** An expression of a node, whose input `i` has the alias `_i`. */
export function spell(expr: Expr): string {
  return print(expr, { column: columnSql });
}

export function named(values: readonly string[]): string[] {
  return values.map((value, i) => `${value} AS c${i}`);
}

/** The select list of a row set. */
export function rowSql(outputs: readonly Expr[], weight: string): string {
  return [...named(outputs.map(spell)), `${weight} AS w`].join(', ');
}

export function whereSql(conditions: readonly Expr[]): string {
  return spell(guarded(conditions));
}

export function sortSql(order: readonly Sort[]): string[] {
  return order.map((sort) => `${spell(sort.value)} ${direction(sort)}`);
}

export function clause(keyword: string, items: readonly string[]): string {
  return items.length > 0 ? ` ${keyword} ${items.join(', ')}` : '';
}

export function unionAll(queries: readonly string[]): string {
  return queries.map((query) => `(${query})`).join('\nUNION ALL ');
}

/**
 * Users' types are kept as text, so that no table of ours blocks DROP TYPE. So are arrays, which cannot nest in one.
 */
function isKeptAsText({ origin, name }: Type): boolean {
  return origin !== 'built-in' || /\]$|^reg|vector$|^aclitem$/.test(name);
}

export function storedType(type: Type): string {
  return isKeptAsText(type) ? 'text' : type.name;
}

export function pack(value: string, type: Type): string {
  return `CAST(${value} AS ${storedType(type)})${type.collation ? ' COLLATE "default"' : ''}`;
}

export function collated(value: string, { collation }: Type): string {
  return collation ? `${value} COLLATE ${collation}` : value;
}

export function unpack(value: string, type: Type): string {
  return collated(isKeptAsText(type) ? `CAST(${value} AS ${type.name})` : value, type);
}

/**
 * Of a packed value: a form that is equal only for identical values, even of types such as json that have no equality.
 */
export function image(packed: string, type: Type): string {
  if (isKeptAsText(type) || equalMeansIdentical({ ...type, collation: undefined })) return packed;
  return `CAST(${type.name === 'bpchar' ? `textin(bpcharout(${packed}))` : packed} AS text) COLLATE "default"`;
}

/** Equality as GROUP BY sees it. `record_eq` finds a user's operator, which is not on the engine's search path. */
export function sameSql(a: string, b: string, type: Type): string {
  return type.origin === 'user' ? `record_eq(ROW(${a}), ROW(${b}))` : `${a} IS NOT DISTINCT FROM ${b}`;
}

export function imagesOf(alias: string, columns: readonly Type[]): string[] {
  return columns.map((type, i) => image(pack(`${alias}.c${i}`, type), type));
}

/** Cancels equal rows of opposite weight. */
export function consolidate(rows: string, columns: readonly Type[]): string {
  const images = imagesOf('_0', columns);
  const restored = columns.map((type, i) => collated(`CAST(_s.c${i} AS ${type.name})`, type));
  return `SELECT ${[...named(restored), 'CASE WHEN _s.n > 0 THEN 1 ELSE -1 END AS w'].join(', ')}
    FROM (SELECT ${[...named(images), 'sum(_0.w) AS n'].join(', ')} FROM (${rows}) AS _0${clause(
      'GROUP BY',
      images.map((_, i) => String(i + 1)),
    )} HAVING sum(_0.w) <> 0) AS _s,
      LATERAL (SELECT generate_series(1, abs(_s.n))) AS _c`;
}
