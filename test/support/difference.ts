import type pg from 'pg';

/** How a backfilled profile's open alerts differ from PostgreSQL's own answer to `query`; undefined if they agree. */
export async function difference(client: pg.ClientBase, name: string, query: string): Promise<string | undefined> {
  const { rows } = await client.query<{ wanted: number; missing: number; extra: number }>(
    `SELECT coalesce(sum(wanted), 0)::int AS wanted,
            coalesce(sum(greatest(wanted - open, 0)), 0)::int AS missing,
            coalesce(sum(greatest(open - wanted, 0)), 0)::int AS extra
     FROM (SELECT count(*) FILTER (WHERE from_query) AS wanted, count(*) FILTER (WHERE NOT from_query) AS open
           FROM (SELECT to_jsonb(oracle_row.*), true FROM (${query.replace(/;\s*$/, '')}\n) AS oracle_row
                 UNION ALL
                 SELECT data, false FROM argus.alerts
                 WHERE profile = $1 AND resolved_at IS NULL) AS sides (data, from_query)
           GROUP BY data) AS counts`,
    [name],
  );
  const [{ wanted, missing, extra }] = rows;
  return missing + extra === 0 ? undefined : `${missing} of ${wanted} missing, ${extra} extra`;
}
