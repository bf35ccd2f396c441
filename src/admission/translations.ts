// Parses the row patterns among some profiles, and stores their surrogates for registration to check.
import { PatternError } from '../../patterns/core/errors.js';
import { translate } from '../../patterns/syntax/translate.js';
import { type Client, rowsOf } from '../database/database.js';
import { diagnose } from '../database/failures.js';
import type { Runtime } from '../scheduler/runtime.js';
import { aggregateNames } from '../work/feeds/whole.js';

const STORE = `
  INSERT INTO argus_private.translations AS t SELECT * FROM jsonb_populate_recordset(NULL::argus_private.translations, $1)
  ON CONFLICT (profile) DO UPDATE SET (query, surrogate, pattern) = (excluded.query, excluded.surrogate, excluded.pattern) WHERE t <> excluded`;

/** Returns the profiles that have not failed here. */
export async function translateAll(
  runtime: Runtime,
  client: Client,
  ids: readonly number[],
): Promise<readonly number[]> {
  const started = runtime.clock.now();
  const profiles = await rowsOf<{ id: number; query: string }>(
    client,
    `
    SELECT id::float8, p.query FROM argus.profiles p JOIN argus_private.runs USING (id, version) WHERE id = ANY ($1) AND p.analysis ? 'pattern'`,
    [ids],
  );
  if (profiles.length === 0) return ids;
  const aggregates = await aggregateNames(client);
  const [translations, failed] = [[] as object[], new Set<number>()];
  for (const { id, query } of profiles) {
    try {
      const { sql: surrogate, legend: pattern } = translate(query, aggregates);
      translations.push({ profile: id, query, surrogate, pattern });
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      await runtime.failures.afterComputing(client, [id], diagnose(error), started);
      failed.add(id);
    }
  }
  await client.query(STORE, [JSON.stringify(translations)]);
  return ids.filter((id) => !failed.has(id));
}
