// The operations that are common enough to compute here. Each gives PostgreSQL's own answer, or undefined:
// then PostgreSQL is asked, which is also how an overflow or a division by zero gets its error.
import { compareDecimals, decimalOperation, PLAIN_DECIMAL } from './decimal.js';
import { DAY, type Family, intervalParts, type Value } from './value.js';

export type Native = (a: Value, b: Value) => Value | undefined;
export type Comparator = (a: Known, b: Known) => number | undefined;
type Known = NonNullable<Value>;
type Operand = number | string;

const strictly =
  (compute: (a: Operand, b: Operand) => Value | undefined): Native =>
  (a, b) =>
    a === null || b === null ? null : compute(a as Operand, b as Operand);
const numerically = (compute: (a: number, b: number) => Value | undefined): Native =>
  strictly((a, b) => (typeof a === 'number' && typeof b === 'number' ? compute(a, b) : undefined));

const byNumber: Comparator = (a, b) => (typeof a === 'number' && typeof b === 'number' ? a - b : undefined);
const bySpelling: Comparator = (a, b) => (a < b ? -1 : Number(a > b));

function lengthOf(interval: Known): number | undefined {
  const parts = typeof interval === 'string' ? intervalParts(interval) : { days: 0, time: interval as number };
  return parts && parts.days + parts.time;
}

export const COMPARATORS: Readonly<Partial<Record<Family, Comparator>>> = {
  integer: (a, b) => byNumber(a, b) ?? compareDecimals(a as Operand, b as Operand),
  numeric: (a, b) => compareDecimals(a as Operand, b as Operand),
  float: byNumber,
  timestamp: byNumber,
  timestamptz: byNumber,
  boolean: bySpelling,
  uuid: bySpelling,
  date: (a, b) => ((a as string).length === 10 && (b as string).length === 10 ? bySpelling(a, b) : undefined),
  interval: (a, b) => byNumber(lengthOf(a) ?? '', lengthOf(b) ?? ''),
};

/** The signs of a comparison for which each operator holds: bit 0 for less, 1 for equal, 2 for greater. */
export const SIGNS: Readonly<Partial<Record<string, number>>> = { '<': 1, '=': 2, '<=': 3, '>': 4, '<>': 5, '>=': 6 };

const holds = (signs: number, order: number): boolean => (signs & (order < 0 ? 1 : order > 0 ? 4 : 2)) !== 0;

function comparison(compare: Comparator, signs: number): Native {
  return (a, b) => {
    if (typeof a === 'number' && typeof b === 'number') return holds(signs, a - b);
    if (a === null || b === null) return null;
    const order = compare(a, b);
    return order === undefined ? undefined : holds(signs, order);
  };
}

/** As XPath compares a node's text with a literal: as numbers, unless a string is tested for equality. */
function pathComparison(signs: number): Native {
  const toNumber = (value: Value): number =>
    typeof value === 'number' || /^\s*-?(\d+\.?\d*|\.\d+)\s*$/.test(String(value)) ? Number(value) : NaN;
  return (a, b) => {
    if (typeof b === 'string' && (signs === SIGNS['='] || signs === SIGNS['<>'])) return holds(signs, Number(a !== b));
    const order = toNumber(a) - toNumber(b);
    return Number.isNaN(order) ? signs === SIGNS['<>'] : holds(signs, order);
  };
}

const LIMITS = { smallint: 2 ** 15 - 1, integer: 2 ** 31 - 1, bigint: Number.MAX_SAFE_INTEGER };
const upTo = (limit: number, value: number): number | undefined => (Math.abs(value) <= limit ? value + 0 : undefined);
const ARITHMETIC: Readonly<Record<string, (a: number, b: number) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
};
const WHOLE: typeof ARITHMETIC = { ...ARITHMETIC, '/': (a, b) => (a - (a % b)) / b, '%': (a, b) => a % b };

/** A day is not always 24 hours in a time zone. */
function shift(sign: number, hasZone: boolean): Native {
  return strictly((instant, interval) => {
    const parts = intervalParts(interval);
    return typeof instant === 'number' && parts && !(hasZone && parts.days !== 0)
      ? upTo(LIMITS.bigint, instant + sign * (parts.days + parts.time))
      : undefined;
  });
}

function table(): Map<string, Native> {
  const natives = new Map<string, Native>(
    Object.entries({
      not: (a) => (a === null ? null : !a),
      'is null': (a) => a === null,
      coalesce: (a, b) => a ?? b,
      count: (sofar, term) => (term === null ? sofar : Number(sofar) + 1),
      'at most': numerically(Math.min),
      'text =': strictly((a, b) => a === b),
      'text <>': strictly((a, b) => a !== b),
      contains: (a, b) => String(a).includes(String(b)),
      'starts-with': (a, b) => String(a).startsWith(String(b)),
      'normalize-space': (a) =>
        String(a)
          .trim()
          .replace(/[ \t\r\n]+/g, ' '),
      abs: (a) =>
        typeof a === 'string'
          ? PLAIN_DECIMAL.test(a)
            ? a.replace('-', '')
            : undefined
          : a === -(2 ** 15) || a === -(2 ** 31)
            ? undefined
            : a && Math.abs(a as number),
      'integer as double precision': (a) => (a === null ? null : Number(a)),
      'text as numeric': (a) =>
        a === null || (PLAIN_DECIMAL.test(String(a)) && !/^-[0.]*$/.test(String(a))) ? a : undefined,
      'interval +': numerically((a, b) =>
        a * b >= 0 && Math.abs((a % DAY) + (b % DAY)) < DAY ? upTo(LIMITS.bigint, a + b) : undefined,
      ),
      'instant -': numerically((a, b) => upTo(LIMITS.bigint, a - b)),
      'timestamp +': shift(1, false),
      'timestamp -': shift(-1, false),
      'timestamptz +': shift(1, true),
      'timestamptz -': shift(-1, true),
    } satisfies Record<string, Native>),
  );
  for (const [operator, signs = 0] of Object.entries(SIGNS)) natives.set(`path ${operator}`, pathComparison(signs));
  for (const [family, compare] of Object.entries(COMPARATORS)) {
    for (const [operator, signs = 0] of Object.entries(SIGNS))
      natives.set(`${family} ${operator}`, comparison(compare, signs));
    for (const [name, sign] of [
      ['least', 1],
      ['greatest', -1],
    ] as const) {
      natives.set(`${family} ${name}`, (a, b) => {
        const order = a === null || b === null ? 0 : compare(a, b);
        return order === undefined ? undefined : b === null || (a !== null && sign * order < 0) ? a : b;
      });
    }
  }
  for (const [type, limit] of Object.entries(LIMITS)) {
    for (const [operator, compute] of Object.entries(WHOLE))
      natives.set(
        `${type} ${operator}`,
        numerically((a, b) => upTo(limit, compute(a, b))),
      );
    natives.set(`text as ${type}`, (a) =>
      a === null ? null : /^-?\d{1,15}$/.test(String(a)) ? upTo(limit, Number(a)) : undefined,
    );
  }
  for (const [operator, compute] of Object.entries(ARITHMETIC)) {
    natives.set(
      `numeric ${operator}`,
      strictly(
        (a, b) =>
          (operator !== '/' && typeof a === 'number' && typeof b === 'number'
            ? upTo(LIMITS.bigint, compute(a, b))
            : undefined) ?? decimalOperation(operator, a, b),
      ),
    );
    natives.set(
      `double precision ${operator}`,
      numerically((a, b) => {
        const result = compute(a, b);
        // A product of zero may be an underflow, or have a sign.
        return Number.isFinite(result) && (result !== 0 || '+-'.includes(operator)) ? result : undefined;
      }),
    );
  }
  return natives;
}

export const NATIVES: ReadonlyMap<string, Native> = table();
