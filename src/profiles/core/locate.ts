// Registration checks a query inside a function, which loses PostgreSQL's position.
// So a refused query is planned once more on its own.
import pg from 'pg';
import { type Client, transaction } from '../../database/database.js';
import { type Fault, QueryError } from './errors.js';
import type { QuerySource } from './spec.js';

/** With options given, the text cannot add ANALYZE. */
const PLAN_ONLY = 'EXPLAIN (COSTS OFF) ';

/** The text that registration was given in place of a row pattern. */
interface StandIn {
  readonly sql: string;
  /** The place in the query that a place in `sql` came from. */
  offsetInQuery(offset: number): number | undefined;
  reword(text: string): string;
}

const LINE_END = /\r\n?|\n/;
export const withoutMark = (query: string): string => query.replace(/^\uFEFF/, '');

/** `line` and `column` count in the query. */
export function placeAt({ query, origin }: QuerySource, { line, column }: { line: number; column: number }): Fault {
  return {
    file: origin?.file,
    line: line + (origin?.line ?? 1) - 1,
    column,
    excerpt: withoutMark(query).split(LINE_END)[line - 1],
  };
}

function positionOf(query: string, offset: number): { line: number; column: number } {
  const before = query.slice(0, offset).split(LINE_END);
  return { line: before.length, column: Array.from(before[before.length - 1]).length + 1 };
}

/** In UTF-16 units, though PostgreSQL counts characters. */
async function findOffset(client: Client, query: string, code: string | undefined): Promise<number | undefined> {
  // The extended protocol refuses a second statement.
  const plan = { text: PLAN_ONLY + query, queryMode: 'extended' };
  const failure: unknown = await transaction(client, () => client.query(plan), 'BEGIN READ ONLY', 'ROLLBACK').catch(
    (error: unknown) => error,
  );
  if (!(failure instanceof pg.DatabaseError) || failure.code !== code || !failure.position) return undefined;
  // The end of the input is shown where the text stops, and not on a blank line after it.
  return Array.from(query.trimEnd())
    .slice(0, Number(failure.position) - PLAN_ONLY.length - 1)
    .join('').length;
}

/**
 * Turns registration's refusal of one of `sources` into a QueryError, and returns any other error as it is.
 * Call it outside a transaction.
 * Unless `isNamed`, the profile's name would mean nothing to the user.
 */
export async function locate(
  client: Client,
  sources: readonly (QuerySource & { name: string; standIn?: StandIn })[],
  error: unknown,
  isNamed = true,
): Promise<unknown> {
  if (!(error instanceof pg.DatabaseError)) return error;
  const { message, code, hint } = error;
  const prefix = (name: string): string => `profile "${name}": `;
  const source = sources.find(({ name }) => message.startsWith(prefix(name)));
  if (!source) return error;
  const { name, origin, standIn } = source;
  const reword = (text: string): string => standIn?.reword(text) ?? text;
  const cause = reword(message.slice(prefix(name).length));
  const query = withoutMark(source.query);
  const found = await findOffset(client, standIn?.sql ?? query, code);
  const offset = standIn && found !== undefined ? standIn.offsetInQuery(found) : found;
  const setting = /^"(\w+)"/.exec(cause)?.[1] ?? '';
  const place =
    offset === undefined
      ? (origin?.settings?.[setting] ?? { file: origin?.file })
      : placeAt(source, positionOf(query, offset));
  return new QueryError(cause, { ...place, profile: isNamed ? name : undefined, code, hint: hint && reword(hint) });
}
