// Every intermediate table has one index, on a bigint hash of its equality keys and a float8 coordinate.
// Both only narrow a search: whoever reads the rows tests the real condition again.
import { FLOAT, INSTANTS, INTEGERS, NUMBERS, TEXTS, type Type } from '../core/types.js';
import { cast, constant, type Expr, sql } from './expr.js';

export interface Typed {
  readonly value: Expr;
  readonly type: Type;
}

function hashOne({ value, type }: Typed, seed: string): Expr {
  if (INTEGERS.includes(type.name)) return sql`hashint8extended(${value}, ${seed})`;
  if (TEXTS.includes(type.name)) return sql`hashtextextended(${value}, ${seed})`;
  if (type.name === 'inet' || type.name === 'cidr') return sql`hashinetextended(${value}, ${seed})`;
  return sql`hash_record_extended(ROW(${cast(value, type.name)}), ${seed})`;
}

/**
 * Of a date or time, in the top bits of a bigint.
 * New rows mostly have new times, so their index entries then share a few pages.
 */
function dayBits(key: Typed): Expr {
  return sql`(CAST(greatest(least(${coordinateOf(key)} / 86400, 1e6), -1e6) AS bigint) << 42)`;
}

/** Equal for keys that are equal, NULLs included. */
export function hashOf(keys: readonly Typed[]): Expr {
  const usable = keys.filter(({ type }) => type.hashable);
  const only = usable.length === 1 ? usable[0] : undefined;
  if (only && INTEGERS.includes(only.type.name)) return sql`coalesce(${cast(only.value, 'bigint')}, 0)`;
  const time = usable.find(({ type }) => INSTANTS.includes(type.name));
  const hashes = usable
    .filter((key) => key !== time || key.type.name !== 'date')
    .map((key, i): Expr => sql`coalesce(${hashOne(key, String(i + 1))}, 0)`);
  const hash = hashes.length === 0 ? constant(0, 'bigint') : hashes.reduce((all, each) => sql`(${all} # ${each})`);
  return time ? sql`(${dayBits(time)} | (${hash} & 4398046511103))` : hash;
}

/**
 * A cheaper hash, which starts with the second of a time among the keys, and reads that time only once.
 * Times within one second may collide, and so do those that are centuries away.
 */
export function roughHashOf(keys: readonly Typed[]): Expr {
  const time = keys.find(({ type }) => INSTANTS.includes(type.name));
  if (!time) return hashOf(keys);
  const second = sql`CAST(greatest(least(${coordinateOf(time)}, 8e9), -8e9) AS bigint)`;
  return sql`((${second} << 30) | (${hashOf(keys.filter((key) => key !== time))} & 1073741823))`;
}

export function hasCoordinate({ name }: Type): boolean {
  return [...NUMBERS, ...INSTANTS, 'interval', 'time without time zone'].includes(name);
}

/** A float8 that never falls as the value rises; for times, in seconds. */
export function coordinateOf({ value, type }: Typed): Expr {
  if (NUMBERS.includes(type.name)) return cast(value, FLOAT);
  const seconds = sql`date_part('epoch', ${cast(value, type.name)})`;
  // Intervals compare by years of 360 days, but their epoch counts 365.25.
  const excess = sql`CASE WHEN isfinite(${value}) THEN date_part('year', ${value}) * 453600 ELSE 0 END`;
  return type.name === 'interval' ? sql`(${seconds} - ${excess})` : seconds;
}

/** Brings NaN and NULL into the ordered range, at its top. */
export function capped(coordinate: Expr): Expr {
  return sql`least(${coordinate}, CAST('Infinity' AS float8))`;
}

/** A coordinate with the NULLs at the end where an ORDER BY puts them. */
export function sortCoordinate(key: Typed, nullsHigh: boolean): Expr {
  return capped(nullsHigh ? coordinateOf(key) : sql`coalesce(${coordinateOf(key)}, CAST('-Infinity' AS float8))`);
}
