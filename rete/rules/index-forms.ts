// Rewrites a condition, one step at a time, into the forms that the other rules of the index file. Each step gives a
// condition that is true wherever the written one is, so the index can only offer more. PostgreSQL still tests what was
// written. A step would not be legal under NOT, so NOT is moved inwards first.
import type { Type } from '../core/types.js';
import { oriented } from '../expr/comparison.js';
import { elementOf, elementsIn } from '../expr/element.js';
import { and, binary, call, cast, type Expr, FALSE, isCall, isNull, keyOf, or, rewrite, sql } from '../expr/expr.js';
import { simplerTruth, testOf } from '../expr/truth.js';
import { ALWAYS, mapLeaves } from '../index/formula.js';
import type { Outline, OutlineTerm } from '../index/outline.js';
import { splitOnChoices } from '../plan/choices.js';
import type { Compilation } from '../plan/compilation.js';
import { isFixed, isRowSide, sidesOf } from './index-terms.js';

/** Any further arguments only silence errors or give variables. */
const OPERATORS: Readonly<Partial<Record<string, string>>> = {
  'fn:jsonb_contains': '@>',
  'fn:jsonb_exists': '?',
  'fn:jsonb_exists_any': '?|',
  'fn:jsonb_exists_all': '?&',
  'fn:jsonb_path_exists': '@?',
  'fn:jsonb_path_match': '@@',
};

const isScalar = ({ origin }: Type): boolean => origin === 'built-in' || origin === 'enum';

/** A row that is there can still have only NULLs in it. */
const isNeverNull = (c: Compilation, value: Expr): boolean => c.isNotNull(value) && isScalar(c.typeOf(value));

function asOperator(condition: Expr): Expr | undefined {
  if (condition.kind !== 'call' || condition.args.length !== 2 || condition.form.join().includes('=>'))
    return undefined;
  const [left, right] = condition.args;
  const [plain, listed] = [OPERATORS[condition.op], /^any:(@>|&&|@@|@\?)$/.exec(condition.op)?.[1]];
  if (listed && isFixed(right)) return binary(listed, left, elementOf(right));
  return plain ? binary(plain, left, right) : undefined;
}

function asEquality(c: Compilation, condition: Expr): Expr | undefined {
  const found = isCall(condition, 'same') ? oriented(condition, isRowSide, isFixed) : undefined;
  if (!found || !isScalar(c.typeOf(found.left))) return undefined;
  return or([binary('=', found.left, found.right), and([isNull(found.right), isNull(found.left)])]);
}

/** Networks that overlap are one inside the other. */
function asContainment(c: Compilation, condition: Expr): Expr | undefined {
  const sides = isCall(condition, '&&') ? sidesOf(condition) : undefined;
  if (!sides || !['inet', 'cidr'].includes(c.typeOf(sides.row).name)) return undefined;
  const [row, fixed] = [sides.row, sides.fixed].map((side) => call('fn:masklen')`masklen(${side})`);
  return or([binary('<<=', sides.row, sides.fixed), binary('<', row, fixed)]);
}

/** A condition that is nearer to what the index files, and holds wherever this one does. */
export function simplerForm(c: Compilation, condition: Expr): Expr | undefined {
  if (isCall(condition, 'exists')) return condition.args[1];
  if (condition.kind === 'call' && testOf(condition) === 'NULL' && isNeverNull(c, condition.args[0])) return FALSE;
  return (
    simplerTruth(condition) ??
    asOperator(condition) ??
    asEquality(c, condition) ??
    asContainment(c, condition) ??
    splitOnChoices(c, condition, false)
  );
}

/** The same, for a condition that no rule can file as it is. */
export function weakerForm(c: Compilation, condition: Expr): Expr | undefined {
  return splitOnChoices(c, condition, true);
}

/** A condition that reads no column. It is settled for each profile when that is filed. */
export function settledTerm(condition: Expr): OutlineTerm {
  return { kind: 'settled', feature: sql`0`, operand: cast(sql`(${condition} IS TRUE)`, 'text'), share: 1 };
}

/** A term on some element of a fixed list holds for any of them. One on some element of the row cannot be computed. */
export function withoutElements(outline: Outline): Outline {
  return mapLeaves(outline, (term): Outline => {
    const [element, another] = elementsIn(term.operand);
    if (elementsIn(term.feature).length > 0 || another) return ALWAYS;
    if (!element) return term;
    if (!isCall(element, 'element') || isCall(term.operand, 'each')) return ALWAYS;
    const each = rewrite(term.operand, (part) => (keyOf(part) === keyOf(element) ? sql`_l` : undefined));
    return { ...term, operand: sql`ARRAY(SELECT ${cast(each, 'text')} FROM unnest(${element.args[0]}) AS _l)` };
  });
}
