// Exact arithmetic on PostgreSQL's `numeric`, with the scales that PostgreSQL gives its results.

/** `units` / 10^`scale`. Stored states of streams hold these fields. */
export interface Decimal {
  units: bigint;
  scale: number;
  /** NaN or an infinity, if that is the value, and otherwise 0. */
  special: number;
}

/** The text of a `numeric`, or a whole number. */
type Operand = number | string;

/** A finite value that is short enough for no operation on it to meet PostgreSQL's limits. */
export const PLAIN_DECIMAL = /^-?(?:0|[1-9]\d{0,99})(?:\.\d{1,100})?$/;
/** A quotient has at least this many significant digits. */
const QUOTIENT_DIGITS = 16;
/** PostgreSQL keeps a numeric in groups of this many digits, and sizes a quotient by its operands' first groups. */
const GROUP = 4;
const POWERS: bigint[] = [];

const abs = (units: bigint): bigint => (units < 0n ? -units : units);

function unitsAt({ units, scale }: Decimal, wanted: number): bigint {
  return scale === wanted ? units : units * (POWERS[wanted - scale] ??= 10n ** BigInt(wanted - scale));
}

export function parseDecimal(text: Operand): Decimal {
  if (typeof text === 'number') return { units: BigInt(text), scale: 0, special: 0 };
  const point = text.indexOf('.');
  if (point >= 0) return { units: BigInt(text.replace('.', '')), scale: text.length - point - 1, special: 0 };
  if (text === 'NaN' || text.endsWith('Infinity')) return { units: 0n, scale: 0, special: Number(text) };
  return { units: BigInt(text), scale: 0, special: 0 };
}

export function printDecimal({ units, scale, special }: Decimal): string {
  if (special !== 0) return String(special);
  if (scale === 0) return String(units);
  const digits = String(abs(units)).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** Changes `sum`, and returns it. */
export function addTo(sum: Decimal, term: Decimal): Decimal {
  const scale = Math.max(sum.scale, term.scale);
  sum.units = unitsAt(sum, scale) + unitsAt(term, scale);
  sum.scale = scale;
  sum.special += term.special;
  return sum;
}

export function square({ units, scale, special }: Decimal): Decimal {
  return { units: units * units, scale: 2 * scale, special: special * special };
}

function firstGroup(value: Decimal): { weight: number; digits: number } {
  if (value.units === 0n) return { weight: 0, digits: 0 };
  const groups = Math.ceil(value.scale / GROUP);
  const text = String(abs(unitsAt(value, groups * GROUP)));
  return {
    weight: Math.ceil(text.length / GROUP) - groups - 1,
    digits: Number(text.slice(0, text.length % GROUP || GROUP)),
  };
}

function divide(a: Decimal, b: Decimal): Decimal {
  const [above, below] = [firstGroup(a), firstGroup(b)];
  const scale = Math.max(
    QUOTIENT_DIGITS - GROUP * (above.weight - below.weight - Number(above.digits <= below.digits)),
    a.scale,
    b.scale,
  );
  const rounded = (2n * abs(unitsAt(a, scale + b.scale)) + abs(b.units)) / (2n * abs(b.units));
  return { units: a.units < 0n === b.units < 0n ? rounded : -rounded, scale, special: 0 };
}

const isPlain = (value: Operand): boolean => typeof value === 'number' || PLAIN_DECIMAL.test(value);

/** One of + - * /. It has no answer for a division by zero, or for operands that are not plain. */
export function decimalOperation(operator: string, left: Operand, right: Operand): string | undefined {
  if (!isPlain(left) || !isPlain(right)) return undefined;
  const [a, b] = [parseDecimal(left), parseDecimal(right)];
  if (operator === '/') return b.units === 0n ? undefined : printDecimal(divide(a, b));
  if (operator === '*') return printDecimal({ units: a.units * b.units, scale: a.scale + b.scale, special: 0 });
  if (operator === '-') b.units = -b.units;
  return printDecimal(addTo(a, b));
}

/** The sign of the result gives the order. It has no answer for NaN or an infinity, but against itself. */
export function compareDecimals(left: Operand, right: Operand): number | undefined {
  if (left === right) return 0;
  // Rounding to a double keeps order, so only values that round alike need their digits compared.
  const rough = Number(left) - Number(right);
  if (rough !== 0 && Number.isFinite(rough)) return rough;
  const [a, b] = [parseDecimal(left), parseDecimal(right)];
  if (a.special !== 0 || b.special !== 0) return undefined;
  const scale = Math.max(a.scale, b.scale);
  return Math.sign(Number(unitsAt(a, scale) - unitsAt(b, scale)));
}
