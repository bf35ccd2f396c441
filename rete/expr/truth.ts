// Takes IS TRUE, `= false` and their kin off a condition, or moves them one level down, in three-valued logic.
import { partsOfCase } from './case.js';
import { isComparison, oriented } from './comparison.js';
import { and, call, columnsOf, type Expr, FALSE, isCall, isNull, keyOf, not, or, sql, TRUE } from './expr.js';

/** What a condition asks of a boolean. */
interface Asked {
  readonly subject: Expr;
  readonly value: boolean;
  readonly orNull: boolean;
}

/** These are NULL if an argument is, and only then. `lower` is not, since a range may have no lower end. */
const TOTAL =
  /^(any:|all:)?([<>]=?|=|<>|!?~~?\*?|\^@|&&|@>|<@|<<=?|>>=?|fn:(regexp_like|starts_with|left|right|host))$/;
const LISTED = /^(any|all):/;
/** These are NULL if an argument is. */
const STRICT = /^([-+*/%]|prefix:-|cast:.*|not|[-#]>>?|fn:(abs|round|lower|upper|btrim|length|cardinality))$/;

export const isTrue = (value: Expr): Expr => call('test')`(${value} IS TRUE)`;
export const isNotTrue = (value: Expr): Expr => call('test')`(${value} IS NOT TRUE)`;

/** The words after IS. */
export function testOf(expr: Expr): string | undefined {
  return isCall(expr, 'test') && expr.args.length === 1 ? /IS (.*)\)$/.exec(String(expr.form.at(-1)))?.[1] : undefined;
}

/** The value of a literal `true` or `false`. */
export function truthOf(expr: Expr): boolean | undefined {
  if (!isCall(expr, 'value')) return undefined;
  return keyOf(expr) === keyOf(TRUE) ? true : keyOf(expr) === keyOf(FALSE) ? false : undefined;
}

export function isNullLiteral(expr: Expr): boolean {
  if (expr.kind !== 'call') return false;
  return expr.op.startsWith('cast:')
    ? isNullLiteral(expr.args[0])
    : /^\(?(CAST\()?NULL\b/.test(keyOf(expr)) && expr.op === 'value';
}

/** The parts of a value that make it NULL if they are, itself among them. */
export function strictParts(value: Expr): Expr[] {
  if (value.kind !== 'call') return [value];
  // ANY of an empty array is false, even for NULL.
  const isStrict = STRICT.test(value.op) || (TOTAL.test(value.op) && !LISTED.test(value.op));
  return [value, ...(isStrict ? value.args.flatMap(strictParts) : [])];
}

function askedOf(condition: Expr): Asked | undefined {
  if (condition.kind !== 'call') return undefined;
  if (condition.op === 'not') {
    const [inner] = condition.args;
    const asked = askedOf(inner);
    return asked && { ...asked, value: !asked.value, orNull: isTwoValued(inner) && !asked.orNull };
  }
  const [, negation, word] = /^(NOT )?(TRUE|FALSE)$/.exec(testOf(condition) ?? '') ?? [];
  if (word) return { subject: condition.args[0], value: (word === 'TRUE') === !negation, orNull: !!negation };
  const found = oriented(condition, Boolean, (side) => truthOf(side) !== undefined);
  if (!found || !['=', '<>', 'same'].includes(found.op)) return undefined;
  return { subject: found.left, value: truthOf(found.right) === (found.op !== '<>'), orNull: false };
}

function isTwoValued(condition: Expr): boolean {
  if (condition.kind !== 'call') return false;
  if (isCall(condition, 'and', 'or', 'not')) return condition.args.every(isTwoValued);
  if (isCall(condition, 'coalesce')) return condition.args.some(isTwoValued);
  const parts = partsOfCase(condition);
  if (parts) return isTwoValued(parts.otherwise) && parts.arms.every(({ value }) => isTwoValued(value));
  return isCall(condition, 'test', 'same') || truthOf(condition) !== undefined;
}

function ask({ subject, value, orNull }: Asked): Expr {
  if (orNull) return value ? call('test')`(${subject} IS NOT FALSE)` : isNotTrue(subject);
  return value ? subject : not(subject);
}

/** A condition that holds where a value is NULL. */
function whereUnknown(subject: Expr): Expr | undefined {
  if (subject.kind !== 'call') return undefined;
  if (isTwoValued(subject)) return FALSE;
  if (isCall(subject, 'and', 'or', 'not')) return or(subject.args.map(isNull));
  if (!TOTAL.test(subject.op)) return undefined;
  const [, list] = subject.args;
  const holdsNull = LISTED.test(subject.op)
    ? [sql`(SELECT bool_or(num_nulls(_n) = 1) FROM (SELECT unnest(${list}) AS _n) AS _s)`]
    : [];
  const open = subject.args.filter(({ kind }) => kind !== 'constant' && kind !== 'param');
  return or([...open.map(isNull), ...holdsNull]);
}

/** A simpler condition that holds wherever this one does. */
export function simplerTruth(condition: Expr): Expr | undefined {
  if (isCall(condition, 'test') && /^(NULL|UNKNOWN)$/.test(testOf(condition) ?? ''))
    return whereUnknown(condition.args[0]);
  const asked = askedOf(condition);
  if (!asked) return undefined;
  const { subject, value, orNull } = asked;
  if (!orNull || isTwoValued(subject)) return ask({ subject, value, orNull: false });
  if (isCall(subject, 'not')) return ask({ subject: subject.args[0], value: !value, orNull });
  if (isCall(subject, 'and', 'or'))
    return ((subject.op === 'and') === value ? and : or)(subject.args.map((part) => ask({ ...asked, subject: part })));
  const compared = askedOf(subject);
  if (compared) return ask({ subject: compared.subject, value: compared.value === value, orNull });
  const unknown = whereUnknown(subject);
  if (unknown) return or([ask({ subject, value, orNull: false }), unknown]);
  return keyOf(ask(asked)) === keyOf(condition) ? undefined : ask(asked);
}

/** The columns that are not NULL in any row that passes a condition. */
export function requiredColumns(condition: Expr): number[] {
  if (isCall(condition, 'and')) return condition.args.flatMap(requiredColumns);
  if (isCall(condition, 'or')) {
    const [first, ...others] = condition.args.map(requiredColumns);
    return first.filter((id) => others.every((ids) => ids.includes(id)));
  }
  const simpler = simplerTruth(condition);
  if (simpler) return requiredColumns(simpler);
  const isOfOperand =
    condition.kind === 'call' &&
    (testOf(condition) === 'NOT NULL' || (condition.op.startsWith('any:') && isComparison(condition.op.slice(4))));
  const parts = strictParts(isOfOperand ? condition.args[0] : condition);
  return columnsOf(...parts.filter(({ kind }) => kind === 'column'));
}
