import type { Database } from '../support/database.js';
import type { Case } from './generate-pattern.js';
import { applied, COLUMNS, commit, printTransaction, type Transaction } from './history.js';
import { Judge, observe } from './judge.js';
import type { Row } from './reference-values.js';

let replays = 0;

/** Runs the first transaction, registers the query, and runs the others, on a table of its own. */
async function replay(db: Database, subject: Case, [first, ...rest]: Transaction[]) {
  const table = `replay_${++replays}`;
  await db.sql(`CREATE TABLE ${table} ${COLUMNS}; ${printTransaction(first, table)}`);
  await db.add(table, subject.sql(table));
  let rows: Row[] = applied([], first);
  const judge = new Judge(subject, rows, true);
  let problem = judge.verdict((await observe(db)).get(table)!);
  if (!problem && !judge.mayLag) {
    await commit(db, table, rest);
    for (const transaction of rest) judge.follow((rows = applied(rows, transaction)));
    problem = judge.verdict((await observe(db)).get(table)!);
  }
  await db.sql('DELETE FROM argus.profiles WHERE name = $1', [table]);
  return problem;
}

export function printScript([first, ...rest]: Transaction[]) {
  return [
    `CREATE TABLE t ${COLUMNS};`,
    printTransaction(first, 't'),
    '-- sync',
    ...rest.map((transaction) => printTransaction(transaction, 't')),
  ].join('\n');
}

/** Leaves out as many rows as it can while the profile still goes wrong. */
export async function shrink(db: Database, subject: Case, script: Transaction[]): Promise<string> {
  const keeping = (ids: unknown[]) =>
    script.map((changes) =>
      changes.map(({ verb, rows }) => ({ verb, rows: rows.filter(({ id }) => ids.includes(id)) })),
    );
  let ids = [...new Set(script.flat().flatMap(({ rows }) => rows.map(({ id }) => id)))];
  let problem = await replay(db, subject, script);
  if (!problem)
    return (
      `${printScript(script)}\n-- The last round alone does not show it: ` +
      `it needs earlier rounds, other profiles or a restart.`
    );
  for (let size = ids.length >> 1; size >= 1; size >>= 1) {
    for (let from = 0; from < ids.length;) {
      const fewer = ids.toSpliced(from, size);
      const found = await replay(db, subject, keeping(fewer));
      if (found) [ids, problem] = [fewer, found];
      else from += size;
    }
  }
  return `${printScript(keeping(ids))}\n-- On this shrunk input:\n${problem}`;
}
