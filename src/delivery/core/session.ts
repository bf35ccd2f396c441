// Users' own calls. They SET nothing and read JSON, so they work through a pooler and under any DateStyle.
import pg from 'pg';
import { type Client, rowsOf, withClient } from '../../database/database.js';
import { NotFoundError, QueryError } from '../../profiles/core/errors.js';
import { parseExactly } from '../../profiles/core/rows.js';

/** A connection, or the URL to open one with. */
export type Database = Client | string;

const NOT_FOUND = 'P0002';
const CHECK_FAILED = '23514';
/** Bad data, and broken constraints. */
const REFUSED = /^2[23]/;
const TIME_COLUMN = /(^|_)(at|until)$|^last_success$|^oldest_pending$/;

const REMEDIES: Partial<Record<string, string>> = {
  '3F000': 'Argus is not installed in this database. Run "argus install".',
  '42P01': 'Argus is not installed in this database, or is out of date. Run "argus install".',
  '42501':
    'Destinations need the role that installed Argus. ' +
    'For the rest, that role runs argus.grant_analyst or argus.grant_reader.',
  '23505': 'That name is taken. Choose another, or change the one that exists.',
  '22007':
    'Write a length of time with its unit, such as "90 seconds", "30m" or "2h", and a moment as "2026-03-02 09:30".',
};

function explained(error: unknown): unknown {
  if (!(error instanceof pg.DatabaseError)) return error;
  const { message, code = '', hint = REMEDIES[code] } = error;
  if (code === NOT_FOUND) return new NotFoundError(message, hint);
  // Each check is named as the sentence that it upholds.
  if (code === CHECK_FAILED)
    return new QueryError(`it breaks the rule "${error.constraint?.replaceAll('_', ' ')}"`, { code, hint });
  return REFUSED.test(code) ? new QueryError(message, { code, hint }) : Object.assign(error, { hint });
}

/** A row as the rest of the library gives them: names in camel case, and times as dates. */
function recordOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([column, field]) => [
      column.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()),
      typeof field === 'string' && TIME_COLUMN.test(column) ? new Date(field) : field,
    ]),
  );
}

/** Runs one statement, which gives one column: a scalar or a whole row. */
export async function ask<Row>(database: Database, statement: string, values: unknown[] = []): Promise<Row[]> {
  if (typeof database === 'string')
    return withClient(database, 'client', (client) => ask<Row>(client, statement, values));
  try {
    const rows = await rowsOf<{ json: string }>(
      database,
      `WITH answer (value) AS (${statement}) SELECT to_jsonb(value)::text AS json FROM answer`,
      values,
    );
    return rows.map(({ json }) => recordOf(parseExactly(json)) as Row);
  } catch (error) {
    throw explained(error);
  }
}

/** The fields that were given, as quoted column names with the placeholders of their values. */
export function columnsOf(fields: object): { names: string; places: string; values: unknown[] } {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return {
    names: given.map(([name]) => pg.escapeIdentifier(name)).join(', '),
    places: given.map((_, i) => `$${i + 1}`).join(', '),
    values: given.map(([, value]) => value as unknown),
  };
}
