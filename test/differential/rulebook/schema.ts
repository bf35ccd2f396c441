import type { Database } from '../../support/database.js';

/** What a column holds, with its type. Data and terms are both drawn by domain. */
export const TYPES = {
  id: 'bigint',
  account: 'int',
  region: 'smallint',
  session: 'int',
  device: 'text',
  kind: 'text',
  /** A number where `kind` is 'num', and anything elsewhere. */
  val: 'text',
  int: 'int',
  bigint: 'bigint',
  numeric: 'numeric',
  /** Numerics that no float can hold. */
  huge: 'numeric',
  float: 'float8',
  real: 'float4',
  date: 'date',
  time: 'timestamptz',
  timestamp: 'timestamp',
  enum: 'level',
  bool: 'boolean',
  varchar: 'varchar(40)',
  char: 'char(12)',
  text: 'text',
  prose: 'text',
  bytewise: 'text COLLATE "C"',
  turkish: 'text COLLATE "tr-x-icu"',
  loose: 'text COLLATE loose',
  citext: 'citext',
  tsvector: 'tsvector',
  texts: 'text[]',
  ints: 'int[]',
  numerics: 'numeric[]',
  jsonb: 'jsonb',
  inet: 'inet',
  cidr: 'cidr',
  int4range: 'int4range',
  numrange: 'numrange',
};

export type Domain = keyof typeof TYPES;

export interface Table {
  name: string;
  key?: string;
  /** About how many rows it holds, and how many a large batch touches. */
  size: number;
  columns: Record<string, Domain>;
}

/** What only some servers have. */
export interface Features {
  icu: boolean;
  citext: boolean;
  /** LIKE and `strpos` under a nondeterministic collation. */
  looseSearch: boolean;
}

/** Columns that join have one name in all tables, for USING. */
const TABLES: Table[] = [
  {
    name: 'events',
    key: 'id',
    size: 300,
    columns: {
      ...{ id: 'id', account: 'account', session: 'session', device: 'device', kind: 'kind', val: 'val' },
      ...{ at: 'time', day: 'date', seen: 'timestamp', level: 'enum', ok: 'bool' },
      ...{ v: 'int', big: 'bigint', amount: 'numeric', huge: 'huge', rate: 'float', ratio: 'real' },
      ...{ title: 'text', body: 'prose', code: 'varchar', padded: 'char', words: 'tsvector' },
      ...{ path: 'bytewise', city: 'turkish', nick: 'loose', email: 'citext' },
      ...{ tags: 'texts', nums: 'ints', prices: 'numerics', details: 'jsonb' },
      ...{ ip: 'inet', net: 'cidr', span: 'int4range', band: 'numrange' },
    },
  },
  {
    name: 'accounts',
    key: 'account',
    size: 200,
    columns: {
      ...{ account: 'account', region: 'region', title: 'text', level: 'enum', ok: 'bool', v: 'int' },
      ...{ amount: 'numeric', day: 'date', tags: 'texts', details: 'jsonb', net: 'cidr' },
    },
  },
  { name: 'regions', key: 'region', size: 16, columns: { region: 'region', title: 'text', v: 'int', level: 'enum' } },
  {
    name: 'marks',
    size: 80,
    columns: {
      ...{ account: 'account', device: 'device', kind: 'kind', val: 'val', title: 'text', v: 'int', at: 'time' },
      ...{ nick: 'loose', email: 'citext', amount: 'numeric', ip: 'inet' },
    },
  },
];

/** Creates the tables, less the columns that this server cannot have. */
export async function createSchema(db: Database) {
  const [features] = await db.sql<Features>(`
    SELECT EXISTS (SELECT FROM pg_collation WHERE collname = 'tr-x-icu') AS icu,
           EXISTS (SELECT FROM pg_available_extensions WHERE name = 'citext') AS citext,
           current_setting('server_version_num')::int >= 180000 AS "looseSearch"`);
  const available: Partial<Record<Domain, boolean>> = {
    turkish: features.icu,
    loose: features.icu,
    citext: features.citext,
  };
  const tables = TABLES.map((table) => ({
    ...table,
    columns: Object.fromEntries(Object.entries(table.columns).filter(([, domain]) => available[domain] ?? true)),
  }));

  await db.sql(`CREATE TYPE level AS ENUM ('low', 'medium', 'high', 'critical')`);
  if (features.citext) await db.sql('CREATE EXTENSION citext');
  if (features.icu)
    await db.sql(`CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)`);
  for (const { name, key, columns } of tables) {
    const parts = Object.entries(columns).map(([column, domain]) => `${column} ${TYPES[domain]}`);
    await db.sql(`CREATE TABLE ${name} (${parts.join(', ')}${key ? `, PRIMARY KEY (${key})` : ''})`);
  }
  return { features, tables };
}
