import { isComparison } from './comparison.js';
import { type Expr, keyOf, mentions, touches } from './expr.js';

const COARSE_FUNCTIONS = 'date|date_trunc|date_bin|to_char|floor|ceil|round|trunc|extract|extract:(?!epoch).*';
const COARSE = new RegExp(`^(and|or|not|test|cast:date|fn:(${COARSE_FUNCTIONS}))$`);

/**
 * Whether the clock changes a value at every tick, and not just now and then as it does today's date or a comparison.
 */
export function isRestless(expr: Expr): boolean {
  if (expr.kind !== 'call') return expr.kind === 'clock';
  if (isComparison(expr.op)) return false;
  const isCoarse = COARSE.test(expr.op) || (expr.op === 'fn:date_part' && !keyOf(expr.args[0]).includes('epoch'));
  // Rounding the time steadies it, but rounding each row's age does not: some row's age is always about to turn.
  return !(isCoarse && !mentions(expr, 'column')) && expr.args.some(isRestless);
}

/** Whether some one comparison in a condition reads the running clock, and a column from each of the sets. */
export function timesColumns(condition: Expr, sets: readonly ReadonlySet<number>[]): boolean {
  if (condition.kind !== 'call') return false;
  const isTimed =
    isComparison(condition.op) && condition.args.some(isRestless) && sets.every((ids) => touches(condition, ids));
  return isTimed || condition.args.some((arg) => timesColumns(arg, sets));
}
