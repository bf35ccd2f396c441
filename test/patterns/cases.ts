// Helpers for tables of fixed cases, which share one engine.
import type { Database } from '../support/database.js';
import { expectActive, openRows } from '../tools/expectations.js';

let profiles = 0;

/** Registers a query with backfill, under a new name. */
export async function register(db: Database, query: string) {
  const name = `pattern_${++profiles}`;
  await db.add(name, query);
  return name;
}

/** After a sync, each open alert as its values of `columns`, sorted: '1-2 3-4'. */
export async function spans(db: Database, name: string, ...columns: string[]) {
  await expectActive(db, name);
  const wanted = columns.length > 0 ? columns : ['lo', 'hi'];
  return (await openRows(db, name))
    .map((data) => wanted.map((column) => String(data[column])).join('-'))
    .sort()
    .join(' ');
}

/** Over the table `t`, in which `v` is 1 for a row that satisfies A, 2 for B, and so on. */
export function lettered(pattern: string, clauses = '') {
  const define = [...new Set(pattern.match(/\b[A-D]\b/g))].map((name) => `${name} AS v = ${'ABCD'.indexOf(name) + 1}`);
  return `SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY k ORDER BY id
    MEASURES FIRST(id) AS lo, LAST(id) AS hi ${clauses} PATTERN ${pattern} DEFINE ${define.join(', ')})`;
}

export function append(db: Database, letters: string, times = 1) {
  return db.sql(
    `INSERT INTO t SELECT (SELECT coalesce(max(id), 0) FROM t) + n, 1, ascii(substr($1, (n - 1) / $2 + 1, 1)) - 96
     FROM generate_series(1, length($1) * $2::int) AS n`,
    [letters, times],
  );
}
