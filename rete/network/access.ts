// Chooses how to search one input for the rows that match those in hand: by equality keys, then by a band of values.
import { groupBy, sortBy, split, uniqueBy } from '../../common/collections.js';
import { comparedAs, FLOAT, type Type } from '../core/types.js';
import { boundsAbove, boundsBelow, type Comparison, isEquality, oriented } from '../expr/comparison.js';
import {
  binary,
  columnsOf,
  constant,
  type Expr,
  isNotNull,
  keyOf,
  sql,
  touches,
  uniqueExprs,
  within,
} from '../expr/expr.js';
import { capped, type Typed } from '../expr/index-keys.js';
import { isSafe } from '../expr/safety.js';
import type { Compilation } from '../plan/compilation.js';
import { difference, isOffset, total } from '../plan/linear.js';

export interface KeyMatch {
  readonly own: Expr;
  readonly other: Expr;
  readonly type: Type;
  readonly nullSafe: boolean;
}

export interface Band {
  readonly value: Expr;
  readonly coordinate: Expr;
  readonly low?: Expr;
  readonly high?: Expr;
}

export interface Access {
  readonly keys: readonly KeyMatch[];
  readonly band?: Band;
  readonly guards: readonly Expr[];
}

export function sidesOf(keys: readonly KeyMatch[], side: 'own' | 'other'): Typed[] {
  return keys.map((key) => ({ value: key[side], type: key.type }));
}

/** Solves a comparison for its one term from the searched input, widened by the solution's error. */
function bandOf(c: Compilation, comparison: Comparison, own: ReadonlySet<number>): Band[] {
  const sum = difference(c, comparison, (expr) => touches(expr, own) && isOffset(c, expr));
  const [[term, ...more], rest] = split(sum?.terms ?? [], ({ value }) => touches(value, own));
  if (!sum || more.length > 0 || term.factor <= 0) return [];
  const bound = total(rest, -1 / term.factor);
  const sizes = rest.map(
    ({ coordinate, factor }): Expr =>
      sql`abs(${coordinate}) * ${constant(Math.abs(factor / term.factor) * 1e-12, FLOAT)}`,
  );
  const error = sizes.reduce((all, size) => binary('+', all, size), constant(sum.slack / term.factor, FLOAT));
  const widened = (sign: string): Expr => capped(sum.terms.length > 2 ? binary(sign, bound, error) : bound);
  return [
    {
      value: term.value,
      coordinate: capped(term.coordinate),
      low: boundsBelow(comparison) ? widened('-') : undefined,
      high: boundsAbove(comparison) ? widened('+') : undefined,
    },
  ];
}

function narrowest(bands: readonly Band[]): Band | undefined {
  const merged = [...groupBy(bands, ({ coordinate }) => keyOf(coordinate)).values()].map((alike) => {
    const [lows, highs] = [alike.flatMap(({ low }) => low ?? []), alike.flatMap(({ high }) => high ?? [])];
    return {
      ...alike[0],
      low: lows.length > 1 ? sql`greatest(${lows})` : lows.at(0),
      high: highs.length > 1 ? sql`least(${highs})` : highs.at(0),
    };
  });
  return sortBy(merged, ({ low, high }) => (low && high ? 0 : 1)).at(0);
}

export function chooseAccess(
  c: Compilation,
  conditions: readonly Expr[],
  own: ReadonlySet<number>,
  inHand: ReadonlySet<number>,
): Access {
  const isFrom =
    (ids: ReadonlySet<number>) =>
    (side: Expr): boolean =>
      columnsOf(side).length > 0 && within(side, ids);
  const comparisons = conditions.flatMap((condition) => oriented(condition, isFrom(own), isFrom(inHand)) ?? []);
  const keys = comparisons.filter(isEquality).flatMap(({ op, left, right }) => {
    const type = comparedAs(c.typeOf(left), c.typeOf(right));
    return type?.hashable ? [{ own: left, other: right, type, nullSafe: op === 'same' }] : [];
  });
  const ranges = comparisons.filter(({ op, left, right }) => /^(<|>)=?$/.test(op) && isSafe(left) && isSafe(right));
  const strict = [...comparisons.filter(({ op }) => op === '='), ...ranges]
    .map(({ right }) => right)
    .filter((side) => !c.isNotNull(side) && isSafe(side));
  return {
    keys: sortBy(
      uniqueBy(keys, (key) => keyOf(key.own)),
      (key) => c.show(key.own).replace(/^\w+\./, ''),
    ),
    band: narrowest(ranges.flatMap((range) => bandOf(c, range, own))),
    guards: uniqueExprs(strict).map(isNotNull),
  };
}
