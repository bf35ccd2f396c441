import { binary, type Expr, isCall } from './expr.js';

export interface Case {
  readonly arms: readonly { readonly when: Expr; readonly value: Expr }[];
  readonly otherwise: Expr;
}

/** Definitions always have an ELSE. */
const FORM = /^\(?CASE( #)?(?: WHEN # THEN #)+ ELSE # END\)?$/;

/** The parts of a CASE. `CASE x WHEN y` is read as `CASE WHEN x = y`. */
export function partsOfCase(expr: Expr): Case | undefined {
  if (!isCall(expr, 'case')) return undefined;
  const found = FORM.exec(expr.form.map((part) => (typeof part === 'string' ? part : '#')).join(''));
  if (!found) return undefined;
  const parts = expr.form.flatMap((part) => (typeof part === 'string' ? [] : [expr.args[part]]));
  const subject = found[1] ? parts.shift() : undefined;
  const arms = Array.from({ length: parts.length >> 1 }, (_, i) => ({
    when: subject ? binary('=', subject, parts[2 * i]) : parts[2 * i],
    value: parts[2 * i + 1],
  }));
  return { arms, otherwise: parts[parts.length - 1] };
}
