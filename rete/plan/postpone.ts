// Two kinds of value cannot be held in an operator's column: one that changes at every tick of the clock, and a row
// of no named type. The columns that such a value reads are carried through instead, and it is computed above.
import { column, columnsOf, type Expr, isCall, keyOf, rewriteColumns, uniqueExprs } from '../expr/expr.js';
import { isRestless } from '../expr/time.js';

function isRecord(value: Expr): boolean {
  return isCall(value, 'row', 'record') || (isCall(value, 'case') && value.args.some(isRecord));
}

export function mustPostpone(value: Expr): boolean {
  return isRecord(value) || isRestless(value);
}

/** What an operator has to carry for these values. */
export function carriedFor(values: readonly Expr[]): Expr[] {
  return uniqueExprs(values.flatMap((value) => (mustPostpone(value) ? columnsOf(value).map(column) : [value])));
}

/** Given the columns that hold what was carried, gives a value as it is written above the operator. */
export function resumer(carried: readonly Expr[], held: readonly Expr[]): (value: Expr) => Expr {
  const holders = new Map(carried.map((value, i) => [keyOf(value), held[i]]));
  return (value) => holders.get(keyOf(value)) ?? rewriteColumns(value, (id) => holders.get(keyOf(column(id))));
}
