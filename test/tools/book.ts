import { expect } from 'chai';
import { explain } from '../../src/inspection/explain.js';
import type { Database } from '../support/database.js';

/** Queries by their profiles' names. */
export type Book = Readonly<Record<string, string>>;

export function bookOf(prefix: string, queries: readonly string[]): Book {
  return Object.fromEntries(queries.map((query, i) => [`${prefix}_${i + 1}`, query]));
}

/** Registers backfilled profiles in one statement, so that they are planned together. */
export async function addBook(db: Database, book: Book) {
  await db.sql(
    'INSERT INTO argus.profiles (name, query, backfill) SELECT *, true FROM unnest($1::text[], $2::text[])',
    [Object.keys(book), Object.values(book)],
  );
}

/** After a sync, each profile is still incremental, and its open alerts are the rows of its query. */
export async function expectBook(db: Database, book: Book, asRun = (query: string) => query) {
  await db.sync();
  const faults = [];
  for (const [name, query] of Object.entries(book)) {
    const { state, strategy, error, reason } = await db.status(name);
    const isRunning = state === 'active' && strategy === 'incremental';
    const fault = isRunning ? await db.difference(name, asRun(query)) : `${state}: ${error ?? reason}`;
    if (fault) faults.push(`${name}: ${fault}, in ${query.slice(0, 200)}`);
  }
  expect(faults, faults.join('\n')).to.eql([]);
}

export function planOf(db: Database, name: string) {
  return explain(db.url, name, { sql: false });
}
