// What one test of a row says about another, so that the second need not be made.
import { SIGNS } from '../../values/natives.js';
import type { Value } from '../../values/value.js';
import type { Expr } from '../core/rule.js';

/** `operand` stands to `other` in one of `signs`. */
export interface Comparison {
  readonly operand: Expr;
  readonly other: Expr;
  readonly family: string;
  readonly signs: number;
  readonly keys: readonly [string, string];
}

const mirrored = (signs: number): number => (signs & 2) | ((signs & 1) << 2) | (signs >> 2);

/** With a constant on the right, and other operands in a fixed order. */
export function comparisonOf(test: Expr): Comparison | undefined {
  if (test.op !== 'call') return undefined;
  const [family, operator] = test.native?.split(' ') ?? [];
  const signs = SIGNS[operator];
  if (signs === undefined || family === 'path') return undefined;
  const [[a, b], [left, right]] = [test.args, test.args.map((arg) => JSON.stringify(arg))];
  const swaps = b.op !== 'constant' && (a.op === 'constant' || left > right);
  return swaps
    ? { operand: b, other: a, family, signs: mirrored(signs), keys: [right, left] }
    : { operand: a, other: b, family, signs, keys: [left, right] };
}

/** The signs in which the operand can stand to `to`, given those in which it stands to `from`. */
function carried(signs: number, from: Value, to: Value, family: string): number {
  if (family === 'text' && from !== null && to !== null) return signs === 2 ? 5 : 7;
  if (typeof from !== 'number' || typeof to !== 'number') return 7;
  return from < to ? (signs & 4 ? 7 : 1) : signs & 1 ? 7 : 4;
}

function follows(given: Comparison, wanted: Comparison): boolean | undefined {
  if (given.keys[0] !== wanted.keys[0] || given.family !== wanted.family) return undefined;
  const areConstants = given.other.op === 'constant' && wanted.other.op === 'constant';
  const signs =
    given.keys[1] === wanted.keys[1]
      ? given.signs
      : areConstants
        ? carried(given.signs, given.other.value, wanted.other.value, given.family)
        : 7;
  return (signs & wanted.signs) === 0 ? false : (signs & ~wanted.signs) === 0 || undefined;
}

/** Whether `wanted` is true, if that follows from whether `given` is. A test that is not true may have met a NULL. */
export function implied(given: Comparison, isTrue: boolean, wanted: Comparison): boolean | undefined {
  return isTrue ? follows(given, wanted) : follows(wanted, given) === true ? false : undefined;
}
