// An edit silences the old rows that its text matches. But a profile that was paused, or waiting for its next rerun,
// still owes alerts for rows that its former text matched. Their keys are noted here, and the new baseline leaves them out.
import type { Subject } from '../catalog/definitions.js';
import { type Client, rowsOf, transaction } from '../database/database.js';
import { diagnose } from '../database/failures.js';
import type { Runtime } from '../scheduler/runtime.js';
import { recipeFor } from '../work/reruns/recipe.js';

const FORMER_TEXTS = `
  SELECT r.id::float8, s.key, a.definition, a.columns, a.context, a.opaque, a.pattern
  FROM argus_private.runs r JOIN argus_private.superseded s ON (s.profile_id, s.version) = (r.id, r.lagging),
    jsonb_to_record(s.analysis) AS a (definition text, columns text[], context jsonb, opaque text, pattern jsonb)
  WHERE r.id = ANY ($1) AND r.from_step IS NOT NULL AND a.pattern IS DISTINCT FROM 'true'`;

/** A former text that no longer runs has matched nothing. It is often the one that was too slow, so it gets only the time of a step. */
export async function noteUnseen(runtime: Runtime, client: Client, ids: readonly number[]): Promise<void> {
  for (const former of await rowsOf<Subject>(client, FORMER_TEXTS, [ids])) {
    const allowance = runtime.allowance('step');
    try {
      const recipe = await recipeFor(runtime, client, former, 'step');
      await transaction(
        client,
        async () => client.query('SELECT argus_private.note_unseen($1, $2)', [former.id, await recipe.sql(client)]),
        recipe.begin(),
      );
    } catch (error) {
      if (diagnose(error, allowance).kind === 'passing') throw error;
    }
  }
}
