// Arithmetic on the text of `numeric` values, with the scales that PostgreSQL gives its results. NaN, the infinities and
// very long values have no answer here. Whole numbers may be given as numbers.

type Operand = number | string;

interface Decimal {
  readonly units: bigint;
  readonly scale: number;
}

export const PLAIN_DECIMAL = /^-?(?:0|[1-9]\d{0,99})(?:\.\d{1,100})?$/;
/** A quotient has at least this many significant digits. */
const QUOTIENT_DIGITS = 16;
/** PostgreSQL keeps a numeric in groups of this many digits, and sizes a quotient by its operands' first groups. */
const GROUP = 4;

function parse(value: Operand): Decimal | undefined {
  if (typeof value === 'number') return { units: BigInt(value), scale: 0 };
  if (!PLAIN_DECIMAL.test(value)) return undefined;
  const point = value.indexOf('.');
  return { units: BigInt(value.replace('.', '')), scale: point < 0 ? 0 : value.length - point - 1 };
}

const POWERS: bigint[] = [];

const abs = (units: bigint): bigint => (units < 0n ? -units : units);
const unitsAt = ({ units, scale }: Decimal, wanted: number): bigint =>
  units * (POWERS[wanted - scale] ??= 10n ** BigInt(wanted - scale));

function print(units: bigint, scale: number): string {
  const digits = String(abs(units)).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`}`;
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

function divide(a: Decimal, b: Decimal): string | undefined {
  if (b.units === 0n) return undefined;
  const [above, below] = [firstGroup(a), firstGroup(b)];
  const scale = Math.max(
    QUOTIENT_DIGITS - GROUP * (above.weight - below.weight - Number(above.digits <= below.digits)),
    a.scale,
    b.scale,
  );
  const rounded = (2n * abs(unitsAt(a, scale + b.scale)) + abs(b.units)) / (2n * abs(b.units));
  return print(a.units < 0n === b.units < 0n ? rounded : -rounded, scale);
}

export function decimalOperation(operator: string, left: Operand, right: Operand): string | undefined {
  const [a, b] = [parse(left), parse(right)];
  if (!a || !b) return undefined;
  if (operator === '/') return divide(a, b);
  if (operator === '*') return print(a.units * b.units, a.scale + b.scale);
  const scale = Math.max(a.scale, b.scale);
  return print(unitsAt(a, scale) + (operator === '-' ? -unitsAt(b, scale) : unitsAt(b, scale)), scale);
}

/** Rounding to a double keeps order, so only values that round alike need their digits compared. */
export function compareDecimals(left: Operand, right: Operand): number | undefined {
  if (left === right) return 0;
  const rough = Number(left) - Number(right);
  if (rough !== 0 && Number.isFinite(rough)) return rough;
  const difference = decimalOperation('-', left, right);
  return difference === undefined ? undefined : Number(difference);
}
