// The states that an attempt to compute a profile can leave it in.
import { type Client, timestampSql, valueOf } from '../database/database.js';
import type { Moment } from '../log/timeline.js';

/** `reason` is given for a profile that is rerun. Returns those that were computed only for their silent matches, and are now paused. */
export function activate(
  client: Client,
  ids: readonly number[],
  key: readonly string[],
  reason: string | null,
): Promise<number[]> {
  return valueOf<number[]>(client, 'SELECT argus_private.activate($1, $2, $3)::float8[]', [ids, key, reason]);
}

/** The log is not kept for a failed profile: when it recovers, it starts from the present. */
export async function fail(client: Client, ids: readonly number[], error: string): Promise<void> {
  await client.query(
    `
    WITH unreported AS (DELETE FROM argus_private.deferred WHERE profile = ANY ($1))
    UPDATE argus_private.runs SET state = 'failed', error = $2, from_step = NULL
    WHERE id = ANY ($1) AND (state, error) IS DISTINCT FROM ('failed', $2)`,
    [ids, error],
  );
}

/** Sends profiles back to be computed afresh: from `at`, where they are, if `replay`, else from the present. */
export async function sendBack(client: Client, ids: readonly number[], at: Moment, replay: boolean): Promise<void> {
  await client.query(
    `
    UPDATE argus_private.runs SET state = 'pending', from_step = CASE WHEN $3 AND (silent_until > $2) IS NOT TRUE THEN $2::bigint END,
      from_clock = CASE WHEN silent_until > $2 THEN from_clock ELSE ${timestampSql(at.clock)} END
    WHERE id = ANY ($1)`,
    [ids, at.step, replay],
  );
}
