// Answers the compiler's questions about tables, functions and types from PostgreSQL's catalog.
import { sql } from 'kysely';
import { operatorName } from '../../common/text.js';
import { parseSelect } from '../../rete/analysis/syntax.js';
import type { Described, Table, View } from '../../rete/core/facts.js';
import type { Type } from '../../rete/core/types.js';
import { type Client, rowsOf } from '../database/database.js';
import { queries } from '../database/queries.js';
import type { SystemTables } from './system-tables.js';

const DEFAULT_COLLATION = 100;
const FIRST_UNPINNED_OID = 12_000;
const BTREE_EQUAL = 3;
const NO_HASH_FUNCTION = '42883';

/**
 * With `assumesCapture`, every table counts as captured whole, as it would be for a new profile.
 * Its role then need not read which are.
 */
export type CatalogClient = Client & { readonly assumesCapture?: boolean };

type Base = Type & { readonly collatable: boolean };

function originOf(oid: number, typtype: string): Type['origin'] {
  if (typtype === 'p') return 'pseudo';
  if (typtype === 'e') return 'enum';
  return oid < FIRST_UNPINNED_OID ? 'built-in' : 'user';
}

export class Catalog {
  readonly #types = new Map<number, Base>();

  /** The type under any domains. Must not be called in a transaction, which its test for a hash function may abort. */
  async #base(client: Client, oid: number): Promise<Base> {
    const known = this.#types.get(oid);
    if (known) return known;
    const { under, typtype, typcategory, ...named } = await queries(client)
      .withTables<SystemTables>()
      .selectFrom('pg_type')
      .where('oid', '=', oid)
      .select((eb) => [
        sql<string>`format_type(oid, -1)`.as('name'),
        eb('typcollation', '<>', 0).$castTo<boolean>().as('collatable'),
        'typbasetype as under',
        'typtype',
        'typcategory',
      ])
      .executeTakeFirstOrThrow();
    const found = { ...named, origin: originOf(oid, typtype) };
    const isScalar = typtype === 'b' && typcategory !== 'A';
    const hashable = async (): Promise<boolean> =>
      found.origin !== 'pseudo' &&
      client.query(`SELECT hash_record_extended(ROW((SELECT NULL::${found.name} WHERE false)), 0)`).then(
        () => true,
        (error: Error & { code?: string }) =>
          error.code === NO_HASH_FUNCTION || error.code === '42501' ? false : Promise.reject(error),
      );
    const base = under
      ? await this.#base(client, under)
      : {
          ...found,
          hashable: await hashable(),
          equality: isScalar && found.origin === 'user' ? await this.#equality(client, oid) : undefined,
        };
    this.#types.set(oid, base);
    return base;
  }

  async #equality(client: Client, type: number): Promise<string> {
    const found = await queries(client)
      .withTables<SystemTables>()
      .selectFrom('pg_opclass as c')
      .innerJoin('pg_am as m', 'm.oid', 'c.opcmethod')
      .innerJoin('pg_amop as a', 'a.amopfamily', 'c.opcfamily')
      .innerJoin('pg_operator as o', 'o.oid', 'a.amopopr')
      .innerJoin('pg_namespace as n', 'n.oid', 'o.oprnamespace')
      .where('c.opcdefault', '=', true)
      .where('c.opcintype', '=', type)
      .where('m.amname', '=', 'btree')
      .where('a.amoplefttype', '=', type)
      .where('a.amoprighttype', '=', type)
      .where('a.amopstrategy', '=', BTREE_EQUAL)
      .select(['n.nspname as schema', 'o.oprname as name'])
      .executeTakeFirst();
    return found ? operatorName(found.schema, found.name) : '';
  }

  async #type(client: Client, oid: number, modifier: number, collation: string | null): Promise<Type> {
    const { name, origin, hashable, equality } = await this.#base(client, oid);
    const fixedScale = (name === 'numeric' && modifier >= 0) || undefined;
    return {
      name,
      origin,
      hashable,
      equality,
      fixedScale,
      collation: collation && collation !== '"default"' ? collation : undefined,
    };
  }

  async describe(client: Client, select: string): Promise<Described[]> {
    const { fields } = await client.query(`SELECT * FROM (${select}) AS _d LIMIT 0`);
    const described: Described[] = [];
    for (const [i, { name, dataTypeID, dataTypeModifier }] of fields.entries()) {
      const mayBeCollated = /COLLATE/i.test(select) && (await this.#base(client, dataTypeID)).collatable;
      const [{ collation }] = mayBeCollated
        ? await rowsOf<{ collation: string | null }>(
            client,
            `SELECT pg_collation_for(c${i}) AS collation
            FROM (SELECT) AS _o LEFT JOIN (
              SELECT * FROM (${select}) AS _d LIMIT 0) AS _d (${fields.map((_, at) => `c${at}`).join(', ')}) ON true`,
          )
        : [{ collation: null }];
      described.push({ name, type: await this.#type(client, dataTypeID, dataTypeModifier, collation) });
    }
    return described;
  }

  async functionKind(client: Client, schema: string, name: string): Promise<'aggregate' | 'set' | 'plain'> {
    const overloads = await queries(client)
      .withTables<SystemTables>()
      .selectFrom('pg_proc as p')
      .innerJoin('pg_namespace as n', 'n.oid', 'p.pronamespace')
      .where('n.nspname', '=', schema)
      .where('p.proname', '=', name)
      .select(['p.prokind', 'p.proretset'])
      .execute();
    return overloads.some(({ prokind }) => prokind === 'a')
      ? 'aggregate'
      : overloads.some(({ proretset }) => proretset)
        ? 'set'
        : 'plain';
  }

  /** A table that is not captured has source 0. Only queries that are rerun can name one. */
  async relation(client: CatalogClient, qualified: string): Promise<Table | View | undefined> {
    const db = queries(client).withTables<SystemTables>();
    const found = await db
      .selectFrom('pg_class as c')
      .innerJoin('pg_namespace as n', 'n.oid', 'c.relnamespace')
      .where('n.nspname', '=', sql<string>`(parse_ident(${qualified}))[1]::name`)
      .where('c.relname', '=', sql<string>`(parse_ident(${qualified}))[2]::name`)
      .select(['c.oid', 'c.relkind', 'c.reltuples', 'c.relname', 'n.nspname'])
      .select([
        sql<string>`format('%I.%I', n.nspname, c.relname)`.as('name'),
        sql<string | null>`CASE WHEN c.relkind = 'v' THEN pg_get_viewdef(c.oid) END`.as('definition'),
        sql<boolean>`c.relkind = 'p' OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid)`.as('hasChildren'),
      ])
      .executeTakeFirst();
    if (!found) return undefined;
    const { oid, name, definition, hasChildren } = found;
    if (definition !== null) return { kind: 'view', name, statement: parseSelect(definition) };

    const attributes = await db
      .selectFrom('pg_attribute')
      .where('attrelid', '=', oid)
      .where('attnum', '>', 0)
      .where('attisdropped', '=', false)
      .orderBy('attnum')
      .select([
        'attname',
        'attnum',
        'atttypid',
        'atttypmod',
        'attnotnull',
        sql<
          string | null
        >`CASE WHEN attcollation NOT IN (0, ${DEFAULT_COLLATION}) THEN attcollation::regcollation::text END`.as(
          'collation',
        ),
      ])
      .execute();
    const indexes = await db
      .selectFrom('pg_index')
      .where('indrelid', '=', oid)
      .where('indisvalid', '=', true)
      .where('indpred', 'is', null)
      .where(
        sql<boolean>`(
          SELECT amname FROM pg_am a JOIN pg_class c ON c.relam = a.oid WHERE c.oid = indexrelid) = 'btree'`,
      )
      .orderBy('indexrelid')
      .select([
        'indisprimary',
        'indisunique',
        sql<string[]>`ARRAY(SELECT coalesce((
          SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = indkey[i]), '')
                                                   FROM generate_series(0, indnkeyatts - 1) AS i)`.as('columns'),
      ])
      .execute();
    const statistics = await db
      .selectFrom('pg_stats')
      .where('schemaname', '=', found.nspname)
      .where('tablename', '=', found.relname)
      .select(['attname', 'n_distinct'])
      .execute();

    const source = client.assumesCapture
      ? { id: oid, columns: attributes.map(({ attname, attnum }) => ({ name: attname, slot: attnum })) }
      : await db
          .selectFrom('argus_private.sources')
          .where('relation', '=', String(oid))
          .select(['id', 'columns'])
          .$narrowType<{ columns: { name: string; slot: number }[] | null }>()
          .executeTakeFirst();

    const columns = [];
    // The children of a plain parent need not keep its constraints.
    const isConstrained = found.relkind === 'p' || !hasChildren;
    for (const { attname, atttypid, atttypmod, attnotnull, collation } of attributes) {
      const slot = source?.columns?.find((each) => each.name === attname)?.slot ?? 0;
      columns.push({
        name: attname,
        slot,
        notNull: attnotnull && isConstrained,
        type: await this.#type(client, atttypid, atttypmod, collation),
      });
    }
    return {
      kind: 'table',
      name,
      source: source?.id ?? 0,
      hasChildren,
      columns,
      primaryKey: (isConstrained ? indexes.find(({ indisprimary }) => indisprimary)?.columns : undefined) ?? [],
      uniqueKeys: indexes
        .filter((index) => isConstrained && index.indisunique && !index.indisprimary && !index.columns.includes(''))
        .map((index) => index.columns),
      indexes: indexes.map((index) => index.columns),
      distinct: Object.fromEntries(
        statistics
          .filter((each) => each.n_distinct !== 0)
          .map(({ attname, n_distinct: n }) => [attname, Math.max(1, n < 0 ? -n * found.reltuples : n)]),
      ),
    };
  }
}
