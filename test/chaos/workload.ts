import type { Database } from '../support/database.js';
import type { Random } from '../tools/random.js';
import { expectAllToAgree } from './agreement.js';

const ACCOUNTS = 60;

/** `accounts` and `holds` keep their size. `ledger` only grows. */
const SCHEMA = `
  CREATE TABLE accounts (id int PRIMARY KEY, branch int, balance int);
  CREATE TABLE holds (account int, amount int);
  CREATE TABLE ledger (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, account int, amount int,
                       at timestamptz DEFAULT now());
  INSERT INTO accounts SELECT i, i % 6, 100 FROM generate_series(0, ${ACCOUNTS - 1}) i;
  INSERT INTO ledger (account, amount) SELECT id, 50 FROM accounts`;

/** Profiles whose results, and so whose state, have a bound however long the load runs. */
const PROFILES = {
  overdrawn: 'SELECT id, balance FROM accounts WHERE balance < 50',
  held: 'SELECT a.id, h.amount FROM accounts a JOIN holds h ON h.account = a.id WHERE h.amount > a.balance / 4',
  branches: 'SELECT branch, sum(balance), max(balance) FROM accounts GROUP BY branch HAVING sum(balance) > 900',
  unheld: 'SELECT id FROM accounts a WHERE NOT EXISTS (SELECT FROM holds h WHERE h.account = a.id)',
  richest: `SELECT id FROM (SELECT id, rank() OVER (PARTITION BY branch ORDER BY balance DESC) AS place FROM accounts) r
     WHERE place = 1`,
  turnover: 'SELECT account, count(*), sum(amount) FROM ledger GROUP BY account',
  rerun: `WITH RECURSIVE r AS (SELECT branch FROM accounts WHERE balance < 0
                          UNION SELECT branch - 1 FROM r WHERE branch > 0) TABLE r`,
  // Transfers keep the total, so this matches only if half a transaction is seen.
  unbalanced: `SELECT sum(balance) FROM accounts HAVING sum(balance) <> ${ACCOUNTS * 100}`,
};

export async function setUp(db: Database) {
  await db.install();
  await db.sql(SCHEMA);
  for (const [name, query] of Object.entries(PROFILES)) await db.add(name, query);
}

/** Throws unless every profile of the workload is right. Nobody may be writing. */
export async function expectWorkloadToAgree(db: Database) {
  await expectAllToAgree(
    db,
    Object.entries(PROFILES).map(([name, query]) => ({ name, query })),
  );
}

/**
 * The statements of one transaction.
 * Each of `writers` has accounts of its own, so a deadlock can only be Argus's doing.
 */
export function transfer(random: Random, writer: number, writers: number) {
  const account = () => random.between(0, ACCOUNTS / writers - 1) * writers + writer;
  const [from, to, amount] = [account(), account(), random.between(1, 60)];
  return [
    `UPDATE accounts SET balance = balance - ${amount} WHERE id = ${from}`,
    `INSERT INTO ledger (account, amount) VALUES (${from}, ${amount})`,
    `DELETE FROM holds WHERE account = ${to}`,
    ...random.several(0, 2, () => `INSERT INTO holds VALUES (${to}, ${amount})`),
    // Makes transactions commit in another order than they wrote.
    `SELECT pg_sleep(${random.pick([0, 0, 0.005, 0.05])})`,
    `UPDATE accounts SET balance = balance + ${amount} WHERE id = ${to}`,
  ];
}
