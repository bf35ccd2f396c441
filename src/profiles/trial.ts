// Takes row patterns as far as the engine would before it reads a row.
import { remember } from '../../rete/collections.js';
import { contextKey } from '../engine/admission/definitions.js';
import { KnownFacts } from '../engine/admission/facts.js';
import type { Client } from '../engine/connection/database.js';
import { aggregateNames } from '../engine/patterns/whole.js';
import { analyzeQuery } from './backtest/analysis.js';
import { planAsUser } from './backtest/matching.js';
import { Session } from './backtest/session.js';
import { blame } from './errors.js';
import type { ProfileSpec } from './spec.js';

/** Throws a QueryError for the first that would fail. Those that turn out to be plain SQL pass as registration passes them. */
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
