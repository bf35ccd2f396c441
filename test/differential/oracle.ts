import type { ManualClock } from '../tools/clock.js';
import type { Database } from '../support/database.js';
import type { Profile } from './population.js';
import { VIEWS } from './schema.js';

type Query = Pick<Profile, 'sql' | 'zone'>;

/** PostgreSQL's own answers, at the time of a manual clock and in each profile's time zone. */
export class Oracle {
  constructor(
    private readonly db: Database,
    private readonly clock: ManualClock,
  ) {}

  async count(profile: Query) {
    const [{ count }] = await this.#ask<{ count: string }>(
      profile,
      (rows) => `SELECT count(data) FROM (${rows}) result`,
    );
    return Number(count);
  }

  /** The finite values of a query's numeric column `value`, in ascending order. */
  async numbers(query: Query) {
    const found = await this.#ask<{ value: string }>(
      query,
      (rows) => `SELECT data ->> 'value' AS value FROM (${rows}) result
                 WHERE jsonb_typeof(data -> 'value') = 'number' ORDER BY data -> 'value'`,
    );
    return found.map(({ value }) => value);
  }

  /** Rows travel as text, which keeps large numbers exact. */
  async compare(profile: Profile) {
    const open = `SELECT data FROM argus.alerts WHERE profile = '${profile.name}' AND resolved_at IS NULL`;
    const [result] = await this.#ask<{ rows: number; missing: string[]; extra: string[] }>(
      profile,
      (rows) => `
        WITH wanted AS (${rows}), open AS (${open})
        SELECT (SELECT count(*)::int FROM wanted) AS rows,
               ARRAY(TABLE wanted EXCEPT ALL TABLE open)::text[] AS missing,
               ARRAY(TABLE open EXCEPT ALL TABLE wanted)::text[] AS extra`,
    );
    return result;
  }

  #ask<R>({ sql, zone }: Query, question: (rows: string) => string) {
    const rows = `SELECT to_jsonb(result_row) AS data FROM (${this.clock.freeze(inlineClockViews(sql))}) result_row`;
    return this.db.sql<R>(`SET LOCAL TimeZone = '${zone}'; SET LOCAL jit = off; ${question(rows)}`);
  }
}

/** A view's own `now()` can be replaced only once the view is spelled out. */
function inlineClockViews(sql: string) {
  return VIEWS.filter(({ query }) => query.includes('now()')).reduce(
    (text, { name, query }) => text.replaceAll(name, `(${query})`),
    sql,
  );
}
