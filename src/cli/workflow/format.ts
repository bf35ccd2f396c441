import type { Row } from '../../profiles/core/rows.js';
import type { Signature } from '../../profiles/core/signature.js';
import { printable } from '../core/output.js';

const MAX_PADDING = 60;

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

export function instant(at: Date): string {
  return at.toISOString().replace(/\.\d+Z$/, 'Z');
}

export function signed({ actor, login, at }: Signature): string {
  return `${instant(at)}  ${actor}${login === actor ? '' : ` (logged in as ${login})`}`;
}

function cell(value: unknown): string {
  if (value === null || value === undefined) return '';
  return printable(typeof value === 'string' ? value : value instanceof Date ? instant(value) : JSON.stringify(value))
    .replaceAll('\n', '\\n')
    .replaceAll('\t', '\\t');
}

/** Columns of numbers are set to the right. */
export function table(rows: readonly (readonly unknown[])[]): string {
  const cells = rows.map((row) => row.map(cell));
  const widths = (cells.at(0) ?? []).map((_, i) =>
    Math.min(
      MAX_PADDING,
      cells.reduce((most, row) => Math.max(most, row[i].length), 0),
    ),
  );
  const isNumeric = widths.map(
    (_, i) => rows.length > 1 && rows.slice(1).every((row) => typeof row[i] === 'number' || row[i] === null),
  );
  return cells
    .map((row) =>
      row
        .map((text, i) => (isNumeric[i] ? text.padStart(widths[i]) : text.padEnd(widths[i])))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** Labels and their values, less those that have none. */
export function fields(values: Readonly<Record<string, unknown>>): string {
  return table(
    Object.entries(values)
      .map(([label, value]) => [label, cell(value)])
      .filter(([, value]) => value !== ''),
  );
}

export function rowTable(rows: readonly Row[], columns: readonly string[] = Object.keys(rows.at(0) ?? {})): string {
  return table([columns, ...rows.map((row) => columns.map((column) => row[column]))]);
}
