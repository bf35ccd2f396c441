// What the rules of the predicate index have in common, and the terms for comparisons with a literal.
import { literal } from '../../common/text.js';
import { comparedAs, INTEGERS, NUMBERS, TEXTS, type Type } from '../core/types.js';
import { oriented } from '../expr/comparison.js';
import { call, cast, columnsOf, type Expr, isCall, mentions, sql } from '../expr/expr.js';
import { coordinateOf, hasCoordinate, hashOf } from '../expr/index-keys.js';
import type { Outline, OutlineTerm, TermKind } from '../index/outline.js';
import type { Compilation } from '../plan/compilation.js';
import { distinctValues } from './join-order.js';

const BOUND_SHARE = 0.3;
const BOUNDS: Readonly<Partial<Record<string, TermKind>>> = { '>': 'above', '>=': 'low', '<': 'below', '<=': 'high' };

/** An outline, and the value of the row that it is about. */
export interface Found {
  readonly outline: Outline;
  readonly subject: Expr;
  readonly how: string;
}

export const isRowSide = (side: Expr): boolean => columnsOf(side).length > 0 && !mentions(side, 'clock');
export const isFixed = (side: Expr): boolean => columnsOf(side).length === 0 && !mentions(side, 'clock');

/** The row's side and the fixed side of an operator, and whether they are written the other way round. */
export function sidesOf(condition: Expr): { row: Expr; fixed: Expr; isMirrored: boolean } | undefined {
  if (condition.kind !== 'call' || condition.args.length !== 2) return undefined;
  const isMirrored = isFixed(condition.args[0]);
  const [row, fixed] = isMirrored ? condition.args.toReversed() : condition.args;
  return isRowSide(row) && isFixed(fixed) ? { row, fixed, isMirrored } : undefined;
}

/** Whether two texts are equal only if their bytes are. Other collations can ignore case and accents. */
export function comparesBytes(c: Compilation, { collation }: Type): boolean {
  if (!collation) return true;
  const question = `SELECT collisdeterministic FROM pg_collation
    WHERE oid = CAST(${literal(collation)} AS regcollation)`;
  return c.facts.value(question) === 'true';
}

/** An operand that applies `read` to each element of an array. */
export function eachOf(list: Expr, read: (element: Expr) => Expr): Expr {
  return call(
    'each',
  )`ARRAY(SELECT CAST(${read(sql`_e`)} AS text) FROM unnest(${list}) AS _e WHERE num_nonnulls(_e) = 1)`;
}

/** A number that never falls as the value rises. */
export function numberOf(value: Expr, type: Type): Expr {
  return [...INTEGERS, 'numeric'].includes(type.name) ? cast(value, type.name) : coordinateOf({ value, type });
}

export function boundTerm(kind: TermKind, feature: Expr, bound: Expr): OutlineTerm {
  return { kind, feature, operand: cast(bound, 'text'), share: BOUND_SHARE };
}

function keyOf(value: Expr, type: Type): Expr {
  if (INTEGERS.includes(type.name)) return cast(value, type.name);
  return TEXTS.includes(type.name) ? sql`hashtext(${value})` : hashOf([{ value, type }]);
}

function commonType(c: Compilation, row: Expr, fixed: Expr): Type | undefined {
  const types = [c.typeOf(row), c.typeOf(fixed)];
  if (!types.every((type) => comparesBytes(c, type))) return undefined;
  return comparedAs({ ...types[0], collation: undefined }, { ...types[1], collation: undefined });
}

function equality(c: Compilation, row: Expr, fixed: Expr, isList: boolean): Found | undefined {
  const type = commonType(c, row, isList ? sql`(${fixed})[1]` : fixed);
  if (!type?.hashable) return undefined;
  const operand = isList ? eachOf(fixed, (element) => keyOf(element, type)) : cast(keyOf(fixed, type), 'text');
  const outline = { kind: 'equal' as const, feature: keyOf(row, type), operand, share: 1 / distinctValues(c, row) };
  return { outline, subject: row, how: 'equality' };
}

function bound(c: Compilation, op: string, row: Expr, fixed: Expr): Found | undefined {
  const [kind, type] = [BOUNDS[op], BOUNDS[op] && commonType(c, row, fixed)];
  if (!kind || !type || !hasCoordinate(type)) return undefined;
  const closed = op.startsWith('>') ? 'low' : 'high';
  const feature = numberOf(row, type);
  const outline =
    INTEGERS.includes(type.name) && kind !== closed
      ? boundTerm(closed, feature, sql`(${cast(fixed, 'numeric')} ${op === '>' ? '+' : '-'} 1)`)
      : boundTerm(NUMBERS.includes(type.name) ? kind : closed, feature, numberOf(fixed, type));
  return { outline, subject: row, how: 'range' };
}

export function comparisonTerm(c: Compilation, condition: Expr): Found | undefined {
  if (isCall(condition, 'any:=')) {
    const sides = sidesOf(condition);
    return sides && !sides.isMirrored ? equality(c, sides.row, sides.fixed, true) : undefined;
  }
  const found = oriented(condition, isRowSide, isFixed);
  if (!found) return undefined;
  return found.op === '=' ? equality(c, found.left, found.right, false) : bound(c, found.op, found.left, found.right);
}
