import { createHash } from 'node:crypto';

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function operatorName(schema: string, name: string): string {
  return `OPERATOR(${identifier(schema)}.${name})`;
}

/** Needs `standard_conforming_strings`, which the engine's connections set. */
export function literal(value: string): string {
  return `'${value.replaceAll("'", "''")}'`;
}

/** A label without the table aliases before its columns. */
export function unqualified(label: string): string {
  return label.replace(/'[^']*'|\b[A-Za-z_]\w*\.(?=[\p{L}_"])/gu, (part) => (part.endsWith('.') ? '' : part));
}

/** The text form of a one-dimensional array. */
export function arrayText(values: readonly string[]): string {
  return `{${values.map((value) => `"${value.replace(/["\\]/g, '\\$&')}"`).join(',')}}`;
}

/** A name for some content, as a non-negative bigint in decimal. */
export function digest(content: unknown): string {
  return String(createHash('sha256').update(JSON.stringify(content)).digest().readBigUInt64BE() >> 1n);
}
