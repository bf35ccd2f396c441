// Where a sum is only ever tested for being above some constants, a thread with a larger sum can do all that its twin
// with a smaller one can.
// If it is also preferred, the twin can never win.
// Without this, `(R: L+)+` with a sum over R keeps a thread for each way to split a run.
// It would be wrong if anything else read the sum, or if it were tested in both directions.
import { COMPARATORS } from '../../values/natives.js';
import type { Family, Value } from '../../values/value.js';
import { type Expr, type Fold, partsOf } from '../core/rule.js';
import { comparisonOf } from './implication.js';

export interface Ranking {
  readonly sum: Fold;
  /**
   * Whether one value passes every test that the other does, whatever is added to both.
   * A sum with no terms yet is NULL.
   */
  isAsGood(value: Value, other: Value): boolean;
}

/** The signs of `>` and `>=`, and of `<` and `<=`. */
const DIRECTIONS: Readonly<Partial<Record<number, number>>> = { 4: 1, 6: 1, 1: -1, 3: -1 };

function isSum(expr: Expr): expr is Fold {
  const added = expr.op === 'fold' && expr.path.length === 0 && expr.next.op === 'call' ? expr.next.args[0] : undefined;
  return added?.op === 'call' && added.native?.endsWith(' +') === true && added.args[0].op === 'sofar';
}

/** The first such sum among the conjuncts of all a search's conditions. */
export function rankingOf(conjuncts: readonly Expr[]): Ranking | undefined {
  const tests = conjuncts
    .filter((test) => test.op === 'call' && test.args.some(isSum))
    .flatMap((test) => comparisonOf(test) ?? [])
    .filter(({ other }) => other.op === 'constant');
  const sums =
    tests.length > 0
      ? partsOf(conjuncts)
          .filter(isSum)
          .map((sum) => JSON.stringify(sum))
      : [];
  for (const {
    operand: sum,
    family,
    signs,
    keys: [key],
  } of tests) {
    const [direction, compare] = [DIRECTIONS[signs], COMPARATORS[family as Family]];
    const alike = tests.filter((test) => test.keys[0] === key && DIRECTIONS[test.signs] === direction);
    if (!isSum(sum) || !direction || !compare || alike.length < sums.filter((each) => each === key).length) continue;
    return {
      sum,
      isAsGood: (value, other) =>
        value === other || (value !== null && direction * (compare(value, other ?? 0) ?? NaN) >= 0),
    };
  }
  return undefined;
}
