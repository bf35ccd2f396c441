// Takes row patterns as far as the engine would before it reads a row.
import { remember } from '../../common/collections.js';
import { contextKey } from '../catalog/definitions.js';
import { KnownFacts } from '../catalog/facts.js';
import type { Client } from '../database/database.js';
import { aggregateNames } from '../work/feeds/whole.js';
import { analyzeQuery } from './backtest/analysis.js';
import { planAsUser } from './backtest/matching.js';
import { Session } from './backtest/session.js';
import { blame } from './core/errors.js';
import type { ProfileSpec } from './core/spec.js';

/**
 * Throws a QueryError for the first that would fail.
 * Those that turn out to be plain SQL pass as registration passes them.
 */
export async function tryPatterns(
  client: Client,
  specs: readonly ProfileSpec[],
  onProgress?: (done: number, total: number) => void,
): Promise<void> {
  const [session, aggregates, known] = [
    new Session(client),
    await aggregateNames(client),
    new Map<string, KnownFacts>(),
  ];
  for (const [i, spec] of specs.entries()) {
    try {
      const { pattern, ...analysis } = await analyzeQuery(client, spec, aggregates);
      if (pattern)
        await planAsUser(
          session,
          remember(known, contextKey(analysis.context), () => new KnownFacts(analysis.context)),
          { ...analysis, pattern },
        );
    } catch (error) {
      throw blame(error, { profile: spec.name, file: spec.origin?.file });
    }
    onProgress?.(i + 1, specs.length);
  }
}
