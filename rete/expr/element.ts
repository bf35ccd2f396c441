// Stands for some one element of a list, in a condition that the element is known to pass. The SQL reads the first
// element, so it gives the right type and must never be evaluated.
import { call, type Expr, isCall, uniqueExprs } from './expr.js';

export function elementOf(array: Expr): Expr {
  return call('element')`((${array})[1 /* some */])`;
}

/** An element or a key of a jsonb value, as jsonb or as text. */
export function memberOf(json: Expr, asText: boolean): Expr {
  return call('member')`(${json} ${asText ? '->>' : '->'} 0 /* some */)`;
}

/** The elements and members in an expression. */
export function elementsIn(expr: Expr): Expr[] {
  if (expr.kind !== 'call') return [];
  return uniqueExprs([
    ...(isCall(expr, 'element', 'member') ? [expr] : []),
    ...shownArguments(expr).flatMap(elementsIn),
  ]);
}

/** A subquery that is true only if `witness` holds for some elements. Only the predicate index reads the witness. */
export function witnessed(subquery: Expr, witness: Expr): Expr {
  return { kind: 'call', op: 'exists', form: [0], args: [subquery, witness] };
}

/** The same for a count, which is 0 unless the witness holds. */
export function tally(subquery: Expr, witness: Expr): Expr {
  return { kind: 'call', op: 'tally', form: [0], args: [subquery, witness] };
}

function shownArguments(expr: Expr): readonly Expr[] {
  return expr.kind === 'call' ? expr.args.slice(0, isCall(expr, 'exists', 'tally') ? 1 : undefined) : [];
}
