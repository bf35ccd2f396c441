export type Json = string | number | boolean | null | Json[] | { [name: string]: Json };

/** A result row, as an alert's `data` holds it. A number that JavaScript would round is a string. */
export type Row = Readonly<Record<string, unknown>>;

/** A double holds any number of 15 digits. */
const LONG_NUMBER = /[\d.]{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.]*/g;

function significantDigits(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/\.|e.*/g, ''))?.[0] ?? '';
}

function isExact(text: string): boolean {
  const value = Number(text);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER && significantDigits(String(value)) === significantDigits(text);
}

/**
 * Parses the text of a `jsonb`, which has no exponents.
 * A number that JavaScript would round becomes a string of its digits, as `pg` does with `bigint` and `numeric`.
 */
export function parseExactly(text: string): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return JSON.parse(
    text.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') || isExact(token) ? token : `"${token}"`)),
  );
}

export function parseRow(jsonb: string): Row {
  return parseExactly(jsonb) as Row;
}
