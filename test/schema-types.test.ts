// `src/database/schema.ts` is made from an installed database. ARGUS_REWRITE_SCHEMA=1 writes it again.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { format, resolveConfig } from 'prettier';
import { type Database, useDatabase } from './support/database.js';

const SOURCE = new URL('../src/', import.meta.url);
const FILE = new URL('database/schema.ts', SOURCE);

const HEAD = `// The tables and functions that typed queries use. Do not edit: test/schema-types.test.ts writes it.
import type { ColumnType, Generated } from 'kysely';

/** It is read parsed, and written as text. */
type Json<Null = never> = ColumnType<unknown, string | Null, string | Null>;
/** A bigint that is too large for a number. */
type Digest = ColumnType<never, string, string>;
type Interval = ColumnType<object, string, string>;
`;

const DIGESTS = ['argus_private.members.part', 'argus_private.parts.id'];

const TYPES: Record<string, string> = {
  ...Object.fromEntries(['smallint', 'integer', 'bigint', 'double precision', 'oid'].map((name) => [name, 'number'])),
  boolean: 'boolean',
  bytea: 'Buffer',
  interval: 'Interval',
  json: 'unknown',
  jsonb: 'unknown',
  'timestamp with time zone': 'Date',
  void: 'void',
};

/** node-postgres hands over any other type as text. */
const typeOf = (name: string): string =>
  name.endsWith('[]') ? `${typeOf(name.slice(0, -2))}[]` : (TYPES[name] ?? 'string');

/** The first group of each match of a pattern, in all the source. */
function named(pattern: RegExp) {
  const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.ts'));
  return files.flatMap((path) =>
    [...readFileSync(new URL(path, SOURCE), 'utf8').matchAll(pattern)].map(([, name]) => name),
  );
}

type Column = { name: string; type: string; isNullable: boolean; hasDefault: boolean };

function columnType(table: string, { name, type, isNullable, hasDefault }: Column) {
  if (DIGESTS.includes(`${table}.${name}`)) return 'Digest';
  if (typeOf(type) === 'unknown') return isNullable || hasDefault ? 'Json<null | undefined>' : 'Json';
  if (type === 'interval') return isNullable ? 'Interval | null' : 'Interval';
  const plain = `${typeOf(type)}${isNullable ? ' | null' : ''}`;
  return hasDefault ? `Generated<${plain}>` : plain;
}

async function tableTypes(db: Database) {
  const tables = await db.sql<{ name: string; columns: Column[] }>(
    `SELECT attrelid::regclass::text COLLATE "C" AS name, json_agg(json_build_object(
       'name', attname, 'type', format_type(atttypid, NULL), 'isNullable', NOT attnotnull,
       'hasDefault', atthasdef OR attidentity <> '') ORDER BY attname) AS columns
     FROM pg_attribute WHERE attrelid = ANY ($1::regclass[]) AND attnum > 0 AND NOT attisdropped GROUP BY 1 ORDER BY 1`,
    [named(/(?:From|Join|Into|Table)\(\s*\[?'(argus(?:_private)?\.\w+)/g)],
  );
  return tables.map(
    ({ name, columns }) =>
      `'${name}': {\n${columns.map((each) => `${each.name}: ${columnType(name, each)}`).join(';')} };`,
  );
}

async function functionTypes(db: Database) {
  const functions = await db.sql<{ name: string; names: string[] | null; types: string[]; result: string }>(
    `SELECT proname AS name, proargnames AS names, format_type(prorettype, NULL) AS result,
            ARRAY(SELECT format_type(type, NULL) FROM unnest(proargtypes) AS type) AS types
     FROM pg_proc WHERE pronamespace = 'argus_private'::regnamespace AND proname = ANY ($1) ORDER BY 1`,
    [named(/\bcall\(\s*[\w.]+,\s*'(\w+)'/g)],
  );
  const parameter = (type: string) => (type.endsWith('[]') ? `readonly ${typeOf(type)}` : typeOf(type));
  const nullable = (type: string) => (type === 'unknown' ? type : `${type} | null`);
  return functions.map(({ name, names, types, result }) => {
    const parameters = types.map((type, i) => `${names![i]}: ${nullable(parameter(type))}`);
    return `${name}(${parameters.join(', ')}): ${typeOf(result)};`;
  });
}

describe('the types of the engine’s queries', () => {
  const db = useDatabase();

  it('are those of the installed schema', async () => {
    await db.install();
    const text = `${HEAD}
      export interface Tables { ${(await tableTypes(db)).join('\n')} }

      export interface Functions { ${(await functionTypes(db)).join('\n')} }`;
    const formatted = await format(text, { ...(await resolveConfig(FILE)), filepath: fileURLToPath(FILE) });
    if (process.env.ARGUS_REWRITE_SCHEMA) writeFileSync(FILE, formatted);
    expect(readFileSync(FILE, 'utf8')).to.equal(formatted);
  });
});
