// An edit silences the old rows that its text matches. But a profile that was paused, or waiting for its next rerun,
// still owes alerts for rows that its former text matched. Their keys are noted here, and the new baseline leaves them
// out.
import { sql } from 'kysely';
import type { Subject } from '../catalog/definitions.js';
import { type Client, transaction } from '../database/database.js';
import { diagnose } from '../database/failures.js';
import { anyOf, call, queries } from '../database/queries.js';
import type { Runtime } from '../scheduler/runtime.js';
import { recipeFor } from '../work/reruns/recipe.js';

async function formerTexts(client: Client, ids: readonly number[]): Promise<Subject[]> {
  const rows = await queries(client)
    .selectFrom('argus_private.runs as r')
    .innerJoin('argus_private.superseded as s', (join) =>
      join.onRef('s.profile_id', '=', 'r.id').onRef('s.version', '=', 'r.lagging'),
    )
    .select(['r.id', 's.key', 's.analysis'])
    .where('r.id', '=', anyOf(ids))
    .where('r.from_step', 'is not', null)
    .where(sql`s.analysis -> 'pattern'`, 'is distinct from', sql`'true'`)
    .$narrowType<{ analysis: Omit<Subject, 'id' | 'key'> }>()
    .execute();
  return rows.map(({ analysis, id, key }) => ({ ...analysis, id, key }));
}

/**
 * A former text that no longer runs has matched nothing. It is often the one that was too slow, so it gets only the
 * time of a step.
 */
export async function noteUnseen(runtime: Runtime, client: Client, ids: readonly number[]): Promise<void> {
  for (const former of await formerTexts(client, ids)) {
    const allowance = runtime.allowance('step');
    try {
      const recipe = await recipeFor(runtime, client, former, 'step');
      await transaction(
        client,
        async () => call(client, 'note_unseen', former.id, await recipe.sql(client)),
        recipe.begin(),
      );
    } catch (error) {
      if (diagnose(error, allowance).kind === 'passing') throw error;
    }
  }
}
