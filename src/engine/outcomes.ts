// The states that an attempt to compute a profile can leave it in.
import type { Client } from './database.js';

/** `reason` is given for a profile that is rerun. One that was paused meanwhile gets an edit, which takes it out again. */
export async function activate(client: Client, ids: readonly number[], key: readonly string[], reason: string | null): Promise<void> {
  await client.query(`
    WITH activated AS (
      UPDATE argus_private.runs SET state = 'active', strategy = CASE WHEN $3::text IS NULL THEN 'incremental' ELSE 'rerun' END, reason = $3, key = $2,
        error = NULL, fresh = false, stale = false, from_step = NULL WHERE id = ANY ($1))
    SELECT argus_private.recheck(array_agg(id)) FROM argus.profiles WHERE id = ANY ($1) AND NOT enabled HAVING count(*) > 0`, [ids, key, reason]);
}

/** The log is not kept for a failed profile: when it recovers, it starts from the present. */
export async function fail(client: Client, ids: readonly number[], error: string): Promise<void> {
  await client.query(`
    UPDATE argus_private.runs SET state = 'failed', error = $2, from_step = NULL
    WHERE id = ANY ($1) AND (state, error) IS DISTINCT FROM ('failed', $2)`, [ids, error]);
}
