import { ManualClock } from '../tools/clock.js';
import type { Database } from '../support/database.js';
import type { Profile } from './population.js';
import { VIEWS } from './schema.js';
import type { Answers, Cells } from './silence.js';

type Query = Pick<Profile, 'sql' | 'zone'>;

/** PostgreSQL's own answers, at the time of a manual clock and in each profile's time zone. */
export class Oracle {
  /** The times that the engine's clock may show until the next sync. */
  times: readonly number[] = [];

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
    const [result] = await this.#ask<{ rows: number; missing: string[]; extra: string[] }>(
      profile,
      (rows) => `
        WITH wanted AS (${rows}), open AS (${openAlerts(profile)})
        SELECT (SELECT count(*)::int FROM wanted) AS rows,
               ARRAY(TABLE wanted EXCEPT ALL TABLE open)::text[] AS missing,
               ARRAY(TABLE open EXCEPT ALL TABLE wanted)::text[] AS extra`,
    );
    return result;
  }

  /** The rows now, and those of them that have no open alert. */
  async quietRows(profile: Profile) {
    const [result] = await this.#ask<{ rows: Cells[]; quiet: Cells[] }>(
      profile,
      (rows) => `
        WITH wanted AS (${rows})
        SELECT ${cellsOf('TABLE wanted')} AS rows,
               ${cellsOf(`TABLE wanted EXCEPT ALL ${openAlerts(profile)}`)} AS quiet`,
    );
    return result;
  }

  /** The rows at each of `times`. */
  async answers(query: Query): Promise<Answers> {
    const sql = inlineClockViews(query.sql);
    const answers = [];
    for (const time of this.clock.freeze(sql) === sql ? [this.clock.now] : this.times) {
      const question = (rows: string) => `SELECT ${cellsOf(rows)} AS rows`;
      answers.push((await this.#ask<{ rows: Cells[] }>(query, question, new ManualClock(time)))[0].rows);
    }
    return answers;
  }

  #ask<R>({ sql, zone }: Query, question: (rows: string) => string, clock = this.clock) {
    const rows = `SELECT to_jsonb(result_row) AS data FROM (${clock.freeze(inlineClockViews(sql))}) result_row`;
    return this.db.sql<R>(`SET LOCAL TimeZone = '${zone}'; SET LOCAL jit = off; ${question(rows)}`);
  }
}

function openAlerts({ name }: Profile) {
  return `SELECT data FROM argus.alerts WHERE profile = '${name}' AND resolved_at IS NULL`;
}

function cellsOf(rows: string) {
  return `ARRAY(SELECT (SELECT json_object_agg(key, value::text) FROM jsonb_each(data)) FROM (${rows}) each_row)`;
}

/** A view's own `now()` can be replaced only once the view is spelled out. */
function inlineClockViews(sql: string) {
  return VIEWS.filter(({ query }) => query.includes('now()')).reduce(
    (text, { name, query }) => text.replaceAll(name, `(${query})`),
    sql,
  );
}
