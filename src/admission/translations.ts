// Parses the row patterns among some profiles, and stores their surrogates for registration to check.
import { sql } from 'kysely';
import { PatternError } from '../../patterns/core/errors.js';
import { translate } from '../../patterns/syntax/translate.js';
import type { Client } from '../database/database.js';
import { diagnose } from '../database/failures.js';
import { anyOf, queries } from '../database/queries.js';
import type { Runtime } from '../scheduler/runtime.js';
import { aggregateNames } from '../work/feeds/whole.js';

async function store(client: Client, translations: readonly object[]): Promise<void> {
  await queries(client)
    .insertInto('argus_private.translations')
    .expression(
      sql`SELECT * FROM jsonb_populate_recordset(NULL::argus_private.translations, ${JSON.stringify(translations)})`,
    )
    .onConflict((conflict) =>
      conflict
        .column('profile')
        .doUpdateSet((eb) => ({
          query: eb.ref('excluded.query'),
          surrogate: eb.ref('excluded.surrogate'),
          pattern: sql`excluded.pattern`,
        }))
        .where(sql<boolean>`translations <> excluded`),
    )
    .execute();
}

/** Returns the profiles that have not failed here. */
export async function translateAll(
  runtime: Runtime,
  client: Client,
  ids: readonly number[],
): Promise<readonly number[]> {
  const started = runtime.clock.now();
  const profiles = await queries(client)
    .selectFrom('argus.profiles as p')
    .innerJoin('argus_private.runs as r', (join) =>
      join.onRef('r.id', '=', 'p.id').onRef('r.version', '=', 'p.version'),
    )
    .select(['p.id', 'p.query'])
    .where('p.id', '=', anyOf(ids))
    .where(sql<boolean>`p.analysis ? 'pattern'`)
    .execute();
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
  await store(client, translations);
  return ids.filter((id) => !failed.has(id));
}
