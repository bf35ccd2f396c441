// PostgreSQL's `numeric`, as far as exact sums and comparisons need it.

/** `units` / 10^`scale`, unless `special` is NaN or an infinity. */
export interface Decimal {
  units: bigint;
  scale: number;
  special: number;
}

export function parseDecimal(text: string): Decimal {
  if (text === 'NaN' || text.endsWith('Infinity')) return { units: 0n, scale: 0, special: Number(text) };
  const point = text.indexOf('.');
  return point < 0
    ? { units: BigInt(text), scale: 0, special: 0 }
    : { units: BigInt(text.replace('.', '')), scale: text.length - point - 1, special: 0 };
}

function unitsAt({ units, scale }: Decimal, wanted: number): bigint {
  return scale === wanted ? units : units * 10n ** BigInt(wanted - scale);
}

export function addTo(sum: Decimal, term: Decimal): void {
  const scale = Math.max(sum.scale, term.scale);
  sum.units = unitsAt(sum, scale) + unitsAt(term, scale);
  sum.scale = scale;
  sum.special += term.special;
}

export function square({ units, scale, special }: Decimal): Decimal {
  return { units: units * units, scale: 2 * scale, special: special * special };
}

export function compareDecimals(a: Decimal, b: Decimal): number {
  const scale = Math.max(a.scale, b.scale);
  return Number(unitsAt(a, scale) - unitsAt(b, scale));
}

export function printDecimal({ units, scale, special }: Decimal): string {
  if (special !== 0) return String(special);
  if (scale === 0) return String(units);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
