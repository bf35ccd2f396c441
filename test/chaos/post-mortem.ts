import type { Database } from '../support/database.js';
import { asSuperuser } from '../tools/connections.js';

const QUESTIONS = {
  health: 'SELECT * FROM argus.health',
  profiles: `SELECT name, state, error, queued, progress FROM argus.profile_status
    WHERE state <> 'active' OR queued > 0`,
  streams: 'SELECT name, state, error FROM argus.stream_status',
  positions: `
    SELECT 'lane ' || id AS worker, step FROM argus_private.lanes
    UNION ALL SELECT 'feed ' || id, step FROM argus_private.feeds
    UNION ALL SELECT 'stream ' || id, step FROM argus_private.stream_runs`,
  sessions: `
    SELECT pid, application_name, state, wait_event, pg_blocking_pids(pid) AS blockers,
           (now() - backend_start)::text AS age, (now() - state_change)::text AS unchanged, left(query, 100) AS query
    FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() ORDER BY 2`,
};

/** What the database shows after a failure, which the same seed may never bring about again. */
export async function postMortem(db: Database): Promise<string> {
  const lines = (await db.takeIncidents()).map((incident) => `incident: ${incident}`);
  for (const [name, query] of Object.entries(QUESTIONS))
    for (const row of await asSuperuser(db, query).catch((error: Error) => [error.message]))
      lines.push(`${name}: ${JSON.stringify(row)}`);
  return lines.join('\n');
}
