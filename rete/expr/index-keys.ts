// Every intermediate table has one index, on a bigint hash of its equality keys and a float8 coordinate.
// Both only narrow a search: whoever reads the rows tests the real condition again.
import { FLOAT, INSTANTS, INTEGERS, NUMBERS, TEXTS, type Type } from '../types.js';
import { cast, constant, type Expr, sql } from './expr.js';

export interface Typed {
  readonly value: Expr;
  readonly type: Type;
}

function hashOne({ value, type }: Typed, seed: string): Expr {
  if (INTEGERS.includes(type.name)) return sql`hashint8extended(${value}, ${seed})`;
  if (TEXTS.includes(type.name)) return sql`hashtextextended(${value}, ${seed})`;
  if (type.name === 'date') return sql`hash_array_extended(ARRAY[${cast(value, 'date')}], ${seed})`;
  return sql`hash_record_extended(ROW(${cast(value, type.name)}), ${seed})`;
}

/** Equal for keys that are equal, NULLs included. */
export function hashOf(keys: readonly Typed[]): Expr {
  const hashes = keys.filter(({ type }) => type.hashable).map((key, i): Expr => sql`coalesce(${hashOne(key, String(i + 1))}, 0)`);
  return hashes.length === 0 ? constant(0, 'bigint') : hashes.reduce((all, hash) => sql`(${all} # ${hash})`);
}

export function hasCoordinate({ name }: Type): boolean {
  return [...NUMBERS, ...INSTANTS, 'interval', 'time without time zone'].includes(name);
}

/** A float8 that never falls as the value rises; for times, in seconds. */
export function coordinateOf({ value, type }: Typed): Expr {
  if (NUMBERS.includes(type.name)) return cast(value, FLOAT);
  const seconds = sql`date_part('epoch', ${cast(value, type.name)})`;
  // Intervals compare by years of 360 days, but their epoch counts 365.25.
  return type.name === 'interval' ? sql`(${seconds} - date_part('year', ${value}) * 453600)` : seconds;
}

/** Brings NaN and NULL into the ordered range, at its top. */
export function capped(coordinate: Expr): Expr {
  return sql`least(${coordinate}, CAST('Infinity' AS float8))`;
}

/** A coordinate with the NULLs at the end where an ORDER BY puts them. */
export function sortCoordinate(key: Typed, nullsHigh: boolean): Expr {
  return capped(nullsHigh ? coordinateOf(key) : sql`coalesce(${coordinateOf(key)}, CAST('-Infinity' AS float8))`);
}
