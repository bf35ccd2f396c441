// A crossing follows a plain comparison between a row and the clock. These rewrites uncover such comparisons
// in the other ways of writing one: `coalesce(closed, now()) - opened > x`, `period @> now()`, OVERLAPS.
import { TIMESTAMPTZ } from '../core/types.js';
import { isComparison } from '../expr/comparison.js';
import {
  and,
  binary,
  type Call,
  call,
  caseOf,
  cast,
  constant,
  type Expr,
  FALSE,
  isCall,
  isNotNull,
  isNull,
  mentions,
  nullOf,
  or,
  TRUE,
} from '../expr/expr.js';
import { isRestless } from '../expr/time.js';
import type { Compilation } from '../plan/compilation.js';

const MAX_NESTED_CHOICES = 3;
const KEEPS_NULLS = /^([-+*/]|case|coalesce|extreme|cast:.*|fn:(age|extract.*|date_part|round|floor|ceil))$/;
const UNKNOWN = nullOf('boolean');

const isMixed = (expr: Expr): boolean => isRestless(expr) && mentions(expr, 'column');

/** The arguments of a CASE that are its results. */
function resultsOf({ form }: Call): number[] {
  return form.filter(
    (part, i): part is number => typeof part === 'number' && /(THEN|ELSE) $/.test(String(form[i - 1])),
  );
}

/** A call that picks one of several values, as a CASE. */
function asCase(c: Compilation, expr: Call): Call | undefined {
  const { op, args, form } = expr;
  const [first] = args;
  const last = args[args.length - 1];
  if (op === 'case') return resultsOf(expr).some((at) => isRestless(args[at])) ? expr : undefined;
  if (op === 'coalesce')
    return args.length > 1
      ? caseOf(
          args.slice(0, -1).map((arg) => [isNotNull(arg), arg]),
          last,
        )
      : undefined;
  if (op === 'fn:abs')
    return caseOf([[binary('>=', first, constant(0, c.typeOf(first).name)), first]], call('prefix:-')`(- ${first})`);
  if (op !== 'extreme' || args.length !== 2) return undefined;
  return caseOf([[or([isNull(first), binary(/least/i.test(String(form[0])) ? '>' : '<', first, last)]), last]], first);
}

/** The outermost choice that involves the clock, and the expression with something else in its place. */
function findChoice(
  c: Compilation,
  expr: Expr,
): { written: Expr; choice: Call; around: (value: Expr) => Expr } | undefined {
  if (expr.kind !== 'call' || !isMixed(expr)) return undefined;
  const choice = asCase(c, expr);
  if (choice) return { written: expr, choice, around: (value) => value };
  for (const [at, arg] of expr.args.entries()) {
    const found = findChoice(c, arg);
    if (found) return { ...found, around: (value) => ({ ...expr, args: expr.args.with(at, found.around(value)) }) };
  }
  return undefined;
}

/** `f(CASE WHEN a THEN x ELSE y END)` is `CASE WHEN a THEN f(x) ELSE f(y) END`. */
function hoistChoices(c: Compilation, expr: Expr, depth = 0): Expr {
  if (expr.kind !== 'call' || depth > MAX_NESTED_CHOICES) return expr;
  if (isCall(expr, 'or')) return or(expr.args.map((arg) => hoistChoices(c, arg, depth)));
  const found = isComparison(expr.op)
    ? expr.args.flatMap((side, at) => [findChoice(c, side) ?? []].flat().map((each) => ({ ...each, at }))).at(0)
    : undefined;
  if (!found) return expr;
  const { written, choice, around, at } = found;
  const type = c.typeOf(written).name;
  const compared = (value: Expr): Expr => ({
    ...expr,
    args: expr.args.with(at, around(c.typeOf(value).name === type ? value : cast(value, type))),
  });
  const results = resultsOf(choice);
  const args = choice.args.map((arg, i) => hoistChoices(c, results.includes(i) ? compared(arg) : arg, depth + 1));
  return { ...choice, args };
}

interface End {
  readonly value: Expr;
  readonly isClosed: Expr;
}

interface Span {
  readonly isNull: Expr;
  readonly isEmpty: Expr;
  readonly low: End;
  readonly high: End;
}

/** A range or a single instant. An end is NULL where a range has none. */
function spanOf(c: Compilation, value: Expr): Span | undefined {
  const type = c.typeOf(value).name;
  if (type.startsWith('timestamp') && !type.endsWith(']'))
    return { isNull: isNull(value), isEmpty: FALSE, low: { value, isClosed: TRUE }, high: { value, isClosed: TRUE } };
  if (!/^ts(tz)?range$/.test(type)) return undefined;
  if (!isRestless(value)) {
    const end = (name: string): End => ({
      value: call(`fn:${name}`)`${name}(${value})`,
      isClosed: call('test')`${name}_inc(${value})`,
    });
    return { isNull: isNull(value), isEmpty: call('test')`isempty(${value})`, low: end('lower'), high: end('upper') };
  }
  const [low, high, brackets = constant('[)', 'text')] = isCall(value, `fn:${type}`) ? value.args : [];
  if (!isCall(value, `fn:${type}`) || brackets.kind !== 'constant') return undefined;
  const closed = (bracket: string): Expr => (brackets.value.includes(bracket) ? TRUE : FALSE);
  const isEmpty = brackets.value === '[]' ? FALSE : binary('=', low, high);
  return {
    isNull: FALSE,
    isEmpty,
    low: { value: low, isClosed: closed('[') },
    high: { value: high, isClosed: closed(']') },
  };
}

/** Two spans meet if each starts before the other ends. */
function meeting(c: Compilation, a: Span, b: Span): Expr {
  const compare = (op: string, low: End, high: End): Expr => hoistChoices(c, binary(op, low.value, high.value));
  const startsBefore = (low: End, high: End): Expr => {
    const closed = [low.isClosed, high.isClosed].filter((each) => each !== TRUE);
    const isBefore =
      closed.length === 0 || closed.includes(FALSE)
        ? compare(closed.length === 0 ? '<=' : '<', low, high)
        : caseOf([[and(closed), compare('<=', low, high)]], compare('<', low, high));
    return call('test')`(${isBefore} IS NOT FALSE)`;
  };
  const empties = [a.isEmpty, b.isEmpty].map((isEmpty) => hoistChoices(c, isEmpty));
  return caseOf(
    [
      [or([a.isNull, b.isNull]), UNKNOWN],
      [or(empties), FALSE],
    ],
    and([startsBefore(a.low, b.high), startsBefore(b.low, a.high)]),
  );
}

/** The standard's definition of OVERLAPS, which takes a period's ends in either order. */
function overlapping(c: Compilation, args: readonly Expr[]): Expr {
  const [[start, end], [otherStart, otherEnd]] = [args.slice(0, 2), args.slice(2)].map(([from, to]) => {
    const until = c.typeOf(to).name === 'interval' ? binary('+', from, to) : to;
    return [
      call('extreme')`least(${from}, ${until})`,
      caseOf(
        [[and([isNotNull(from), isNotNull(until)]), call('extreme')`greatest(${from}, ${until})`]],
        nullOf(c.typeOf(until).name),
      ),
    ];
  });
  const less = (a: Expr, b: Expr): Expr => hoistChoices(c, binary('<', a, b));
  const orUnknown = (test: Expr, value: Expr): Expr => or([test, and([isNull(value), UNKNOWN])]);
  return caseOf(
    [
      [less(otherStart, start), orUnknown(less(start, otherEnd), end)],
      [less(start, otherStart), orUnknown(less(otherStart, end), otherEnd)],
    ],
    or([and([isNotNull(end), isNotNull(otherEnd)]), UNKNOWN]),
  );
}

/** Whether a value is NULL does not depend on the time, so any instant will do in its place. */
function atAnyTime(value: Expr): Expr {
  if (value.kind === 'clock') return constant('2000-01-01 00:00:00+00', TIMESTAMPTZ);
  if (value.kind !== 'call' || !isRestless(value) || !KEEPS_NULLS.test(value.op)) return value;
  return {
    ...value,
    args: value.args.map((arg, i) => (value.op !== 'case' || resultsOf(value).includes(i) ? atAnyTime(arg) : arg)),
  };
}

/** An equal expression in which the clock meets the rows in plain comparisons, as far as that is possible. */
export function uncoverComparisons(c: Compilation, expr: Expr): Expr {
  if (expr.kind !== 'call' || !mentions(expr, 'column') || !expr.args.some(isRestless)) return expr;
  if (expr.op === 'test' && /NULL\)$/.test(String(expr.form.at(-1))))
    return { ...expr, args: expr.args.map(atAnyTime) };
  if (expr.op === 'fn:overlaps' && !expr.args.some(isMixed)) return overlapping(c, expr.args);
  if (!['@>', '<@', '&&'].includes(expr.op)) return hoistChoices(c, expr);
  const [a, b] = expr.args.map((arg) => spanOf(c, arg));
  return a && b && (expr.op === '&&' || a.low.value === a.high.value || b.low.value === b.high.value)
    ? meeting(c, a, b)
    : expr;
}
