import type { Type } from './values.js';

export interface Relation {
  name: string;
  columns: Record<string, Type>;
  /** Columns that are never NULL and tell the rows apart. */
  key?: string[];
}

/** Every relation has a column `k`, so that any two can be joined with USING. */
export const TABLES: Relation[] = [
  {
    name: 'accounts',
    key: ['id'],
    columns: {
      id: 'int',
      k: 'int',
      name: 'text',
      tier: 'enum',
      balance: 'numeric',
      opened: 'date',
      doc: 'jsonb',
      tags: 'array',
    },
  },
  {
    name: 'payments',
    key: ['id'],
    columns: {
      id: 'int',
      k: 'int',
      src: 'int',
      dst: 'int',
      amount: 'numeric',
      rate: 'float',
      kind: 'text',
      ts: 'time',
      raw: 'json',
    },
  },
  {
    name: 'readings',
    columns: {
      k: 'int',
      day: 'date',
      v: 'int',
      big: 'bigint',
      rate: 'float',
      ts: 'time',
      '"Flag"': 'bool',
      raw: 'json',
    },
  },
  { name: 'watchlist', columns: { k: 'int', name: 'text', tier: 'enum', amount: 'numeric' } },
  {
    name: 'limits',
    key: ['k', 'kind'],
    columns: { k: 'int', kind: 'text', v: 'int', amount: 'numeric', day: 'date' },
  },
];

export const VIEWS: (Relation & { query: string })[] = [
  {
    name: 'large_payments',
    key: ['id'],
    columns: { id: 'int', k: 'int', src: 'int', amount: 'numeric', ts: 'time' },
    query: 'SELECT id, k, src, amount, ts FROM payments WHERE amount > 1',
  },
  {
    name: 'account_payments',
    key: ['id'],
    columns: { id: 'int', k: 'int', tier: 'enum', amount: 'numeric' },
    query: 'SELECT p.id, a.k, a.tier, p.amount FROM large_payments p JOIN accounts a ON a.id = p.src',
  },
  {
    name: 'payment_totals',
    columns: { k: 'int', n: 'int', total: 'numeric', latest: 'time' },
    query: 'SELECT k, count(*) AS n, sum(amount) AS total, max(ts) AS latest FROM payments GROUP BY k',
  },
  {
    name: 'recent_readings',
    columns: { k: 'int', v: 'int', ts: 'time' },
    query: `SELECT k, v, ts FROM readings WHERE ts > now() - interval '1 day'`,
  },
];

export const SCHEMA = `
  CREATE TYPE level AS ENUM ('low', 'medium', 'high');
  CREATE AGGREGATE bits(bigint) (SFUNC = int8or, STYPE = bigint);

  CREATE TABLE accounts (
    id int PRIMARY KEY, k int, name text, tier level, balance numeric(10, 2), opened date, doc jsonb, tags int[]
  );
  CREATE INDEX ON accounts (k);
  CREATE TABLE payments (
    id bigint PRIMARY KEY, k int, src int, dst int, amount numeric, rate float8, kind text, ts timestamptz, raw json
  );
  CREATE TABLE readings (k smallint, day date, v int, big bigint, rate float8, ts timestamptz, "Flag" boolean,
                         raw json);
  CREATE INDEX ON readings (ts);
  CREATE INDEX ON readings (k, v);
  CREATE TABLE watchlist (k int, name varchar(10), tier level, amount numeric(10, 2));
  CREATE TABLE limits (k int, kind text, v int, amount numeric, day date, PRIMARY KEY (k, kind));

  ${VIEWS.map(({ name, query }) => `CREATE VIEW ${name} AS ${query};`).join('\n')}
`;
