// What PostgreSQL does for a stream with its owner's rights.
import { sql } from 'kysely';
import type { Client } from '../../../database/database.js';
import { allow, conflictError, diagnose, limitError } from '../../../database/failures.js';
import { queries } from '../../../database/queries.js';
import type { Stream } from './stream.js';

export interface Analysis {
  readonly definition: string;
  readonly columns: readonly string[];
  readonly relations: readonly string[];
  readonly functions: readonly string[];
  readonly opaque: string | null;
}

export interface Type {
  readonly name: string;
  /** The built-in type that holds its values. */
  readonly stored: string;
  readonly isArray: boolean;
  /** A COLLATE clause, or nothing for the default. */
  readonly collate: string;
}

export const INTEGER = /^(smallint|integer|bigint)$/;

/** Hundreds of times what a routine usually takes. */
const MS_PER_ROW = 20;

export class Owner {
  constructor(
    readonly client: Client,
    readonly stream: Stream,
  ) {}

  /** `query` gives one jsonb column. */
  async select<T>(query: string, setup?: string): Promise<T[]> {
    const rows = await queries(this.client)
      .selectNoFrom(sql<T>`argus_private.as_stream_owner(${this.stream.id}, ${query}, ${setup})`.as('result'))
      .$castTo<{ result: T }>()
      .execute();
    return rows.map(({ result }) => result);
  }

  /**
   * As `select`, for work on some rows, of which none should take `max_step_time`.
   * One that loops then holds its thread no longer than that.
   */
  async selectWithin<T>(rows: number, query: string, setup: string): Promise<T[]> {
    const {
      client,
      stream: { maxMs, maxStepMs },
    } = this;
    const allowance = allow(Math.min(maxMs, maxStepMs + MS_PER_ROW * rows), 'max_step_time');
    await client.query(`SET LOCAL statement_timeout = ${allowance.milliseconds}`);
    const results = await this.select<T>(query, setup).catch((error: unknown) => {
      const failure = diagnose(error, allowance);
      throw failure.kind === 'limit' && allowance.milliseconds < maxMs ? limitError(failure.message) : error;
    });
    await client.query(`SET LOCAL statement_timeout = ${maxMs}`);
    return results;
  }

  async analyze(query: string): Promise<Analysis> {
    const analysis = sql<Analysis>`argus_private.analyze_query(owner, ${query}, NULL, analysis -> 'context', true)`;
    const found = await queries(this.client)
      .selectFrom('argus.streams')
      .select(analysis.as('analysis'))
      .where('id', '=', this.stream.id)
      .executeTakeFirstOrThrow(() => conflictError('the stream has been deleted'));
    return found.analysis;
  }

  async typesOf(query: string, count: number): Promise<Type[]> {
    if (count === 0) return [];
    const names = Array.from({ length: count }, (_, i) => `_${i}`);
    const facts = (name: string): string => `ARRAY[CAST(pg_typeof(_q.${name}) AS oid),
      CASE WHEN (SELECT typcollation <> 0 FROM pg_type WHERE oid = pg_typeof(_q.${name}))
        THEN CAST(to_regcollation(pg_collation_for(_q.${name})) AS oid) END]`;
    const [ids] = await this.select<(string | null)[][]>(`
      SELECT to_jsonb(ARRAY[${names.map(facts).join(', ')}]) FROM (SELECT) AS _one
      LEFT JOIN (${query}) AS _q (${names.join(', ')}) ON false`);
    const given = sql<{ id: number; n: number }>`
      unnest(${ids.map(([id]) => id)}::oid[], ${ids.map(([, sorting]) => sorting)}::oid[]) WITH ORDINALITY`;
    const collation = sql`nullif(sorting, 'pg_catalog.default'::regcollation)::regcollation`;
    return queries(this.client)
      .selectFrom(given.as<'u'>(sql`u (id, sorting, n)`))
      .innerJoin('pg_type as t', 't.oid', 'u.id')
      .select([
        sql<string>`format_type(t.oid, -1)`.as('name'),
        sql<string>`format_type(argus_private.stored_type(t.oid), -1)`.as('stored'),
        sql<boolean>`t.typcategory = 'A'`.as('isArray'),
        sql<string>`coalesce(' COLLATE ' || ${collation}, '')`.as('collate'),
      ])
      .orderBy('n')
      .execute();
  }
}

/** A value's text. For a user's type a cast could call the user's code, but `concat` calls only its output function. */
export function textSql(value: string, { name, stored }: Type): string {
  if (name === stored && !/^(boolean|bpchar|inet|cidr|xml)$/.test(name)) return `CAST(${value} AS text)`;
  return `CASE WHEN num_nulls(${value}) = 0 THEN concat(${value}) END`;
}
