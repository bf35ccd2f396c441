// What a query returns now, and how that differs from what a profile returns.
import { identifier } from '../../../common/text.js';
import { type Client, contextSettings, rowsOf, valueOf } from '../../database/database.js';
import { QueryError } from '../core/errors.js';
import { parseRow, type Row } from '../core/rows.js';
import type { Session } from './session.js';
import type { Subject } from './subject.js';
import type { Difference, Rows } from './types.js';

export async function sampleRows(client: Client, subject: Subject, most: number): Promise<Row[]> {
  return (
    await valueOf<string[]>(
      client,
      `SELECT ARRAY(SELECT to_jsonb(_r.*)::text FROM (${await subject.rows()}) AS _r LIMIT $1)`,
      [most],
    )
  ).map(parseRow);
}

/** Counting whole rows has every column computed, so an error that would fail the profile shows here. */
export async function countRows(client: Client, subject: Subject): Promise<number> {
  return valueOf(client, `SELECT count(_r.*)::float8 FROM (${await subject.rows()}) AS _r`);
}

/** The engine would fail the profile. */
export async function refuseDuplicateKeys(client: Client, subject: Subject): Promise<void> {
  const { key } = subject.analysis;
  if (!key) return;
  const doubled = await valueOf<string | undefined>(
    client,
    `SELECT left(key::text, 200) FROM (${await subject.matches()}) AS _m GROUP BY key HAVING count(*) > 1 LIMIT 1`,
  );
  if (doubled === undefined) return;
  throw new QueryError(`duplicate key: two rows have (${key.map(identifier).join(', ')}) = ${doubled}`, {
    code: '23505',
    hint: 'Add a column to the key, or leave it out.',
  });
}

/**
 * A profile keeps the time zone that it was registered in.
 * If that is not ours, it cannot run in the same statement as the edit.
 */
async function matchesBefore(
  session: Session,
  before: Subject,
  after: Subject,
): Promise<[sql: string, values: string[]]> {
  const [own, ours] = [before, after].map(({ analysis }) => contextSettings(analysis.context));
  const sql = await before.matches();
  if (own.join() === ours.join()) return [sql, []];
  const rows = await valueOf<string>(
    session.reader(own),
    `SELECT coalesce(json_agg(_m), '[]')::text FROM (${sql}) AS _m`,
  );
  return ['SELECT * FROM json_to_recordset($2) AS _r (key jsonb, data jsonb)', [rows]];
}

/** As after an edit, an alert whose key still matches is kept, whatever becomes of its data. */
export async function compareRows(
  session: Session,
  before: Subject,
  after: Subject,
  samples: number,
): Promise<Omit<Difference, 'against'>> {
  const [old, values] = await matchesBefore(session, before, after);
  const [found] = await rowsOf<{
    gained: number;
    lost: number;
    kept: number;
    some_gained: string[];
    some_lost: string[];
  }>(
    session.reader(),
    `
    WITH _keys AS (
      SELECT count(*) FILTER (WHERE is_new) AS new, count(*) FILTER (WHERE NOT is_new) AS old,
             min(data) FILTER (WHERE is_new) AS new_data, min(data) FILTER (WHERE NOT is_new) AS old_data
      FROM (SELECT false AS is_new, key, data::text COLLATE "C" FROM (${old}) AS _m UNION ALL SELECT true, key,
              data::text COLLATE "C" FROM (${await after.matches()}) AS _m) AS _both GROUP BY key)
    SELECT coalesce(sum(greatest(new - old, 0)), 0)::float8 AS gained,
           coalesce(sum(greatest(old - new, 0)), 0)::float8 AS lost, coalesce(sum(least(old, new)), 0)::float8 AS kept,
           ARRAY(SELECT new_data FROM _keys WHERE new > old ORDER BY 1 LIMIT $1) AS some_gained, ARRAY(
             SELECT old_data FROM _keys WHERE new < old ORDER BY 1 LIMIT $1) AS some_lost
    FROM _keys`,
    [samples, ...values],
  );
  const rows = (count: number, some: string[]): Rows => ({ count, samples: some.map(parseRow) });
  return { gained: rows(found.gained, found.some_gained), lost: rows(found.lost, found.some_lost), kept: found.kept };
}
