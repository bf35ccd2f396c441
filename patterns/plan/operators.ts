// Which operators and casts have a native form, by the types that PostgreSQL resolved.
import { NATIVES, SIGNS } from '../../values/natives.js';
import { familyOf, type SqlType } from '../../values/value.js';
import type { Expr } from '../core/rule.js';

export interface Typed {
  readonly expr: Expr;
  readonly type: SqlType;
}

export const BOOLEAN: SqlType = { name: 'boolean' };
export const BIGINT: SqlType = { name: 'bigint' };
export const NUMERIC: SqlType = { name: 'numeric' };

const WIDTHS = ['smallint', 'integer', 'bigint'];

export function operation(native: string | undefined, sql: string, operands: readonly Typed[], result: SqlType): Expr {
  return {
    op: 'call',
    native,
    formula: { sql, parameters: operands.map(({ type }) => type), result },
    args: operands.map(({ expr }) => expr),
  };
}

export function nativeOperator(operator: string, left: SqlType, right: SqlType, result: SqlType): string | undefined {
  const [a, b] = [familyOf(left), familyOf(right)];
  const isInstant = a === 'timestamp' || a === 'timestamptz';
  const name = Object.hasOwn(SIGNS, operator)
    ? a === b && a
    : isInstant
      ? b === 'interval'
        ? a
        : a === b && 'instant'
      : a === b && (a === 'float' ? left.name === right.name && left.name : result.name);
  return NATIVES.has(`${name} ${operator}`) ? `${name} ${operator}` : undefined;
}

/** `same` if the value stays as it is. */
export function nativeCast(from: SqlType, to: SqlType): string | undefined {
  const family = from.isEnum ? 'other' : familyOf(from);
  // PostgreSQL casts a domain's value to its base type wherever that is used.
  if (from.name === to.name && from.collation === to.collation) return 'same';
  if (family === 'text' && to.name === 'text' && !to.collation) return 'same';
  if (family === 'integer' && WIDTHS.indexOf(to.name) >= WIDTHS.indexOf(from.name)) return 'same';
  if (family === 'integer' && to.name === 'numeric') return 'same';
  const name = `${family} as ${to.name}`;
  return NATIVES.has(name) ? name : undefined;
}
