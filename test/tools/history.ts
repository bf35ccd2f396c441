import type { Database } from '../support/database.js';

/**
 * Alerts whose events do not tell their story: one `raised`, then `updated` for each change of data,
 * then `resolved` if and only if the alert is. With none, a replay of the events gives exactly the open alerts.
 */
export function brokenHistories(db: Database) {
  return db.sql<{ profile: string; id: string; kinds: string | null }>(`
    WITH events AS (
      SELECT *, kind = 'updated' AND data::text = lag(data::text) OVER (PARTITION BY alert_id ORDER BY seq) AS repeated
      FROM argus.alert_events
    ), histories AS (
      SELECT alert_id AS id, min(profile) AS profile, string_agg(kind, ' ' ORDER BY seq) AS kinds,
             bool_or(repeated) AS repeated,
             (array_agg(data ORDER BY seq DESC) FILTER (WHERE kind <> 'resolved'))[1] AS data
      FROM events GROUP BY alert_id
    )
    SELECT coalesce(a.profile, h.profile) AS profile, id, h.kinds
    FROM argus.alerts a FULL JOIN histories h USING (id)
    WHERE (h.kinds ~ ('^raised( updated)*' || CASE WHEN a.resolved_at IS NULL THEN '$' ELSE ' resolved$' END)
           AND h.data = a.data AND h.repeated IS NOT TRUE) IS NOT TRUE
    ORDER BY id`);
}
