import { expect } from 'chai';
import type { Expected } from '../support/incidents.js';
import { expectAgreement, openRows } from './expectations.js';
import { serverVersion, skip, useSharedEngine } from './fixtures.js';

export interface Scenario {
  /** Runs before the profile is registered. The tables `t` and `u` exist already. */
  given?: string;
  query: string;
  /** Statements, each with the number of alerts that are open after it. */
  steps: [statement: string, open: number][];
  /** Set where either strategy will do; otherwise it must be incremental. */
  mayRerun?: boolean;
  /** The first major version of PostgreSQL with this syntax. */
  since?: number;
  /** The repairs and warnings that it brings about. */
  expects?: Expected[];
}

/** A test for each scenario, which compares its profile with PostgreSQL at the start and after every step. */
export function playScenarios(scenarios: Record<string, Scenario>) {
  const db = useSharedEngine();

  for (const [name, { given, query, steps, mayRerun, since, expects = [] }] of Object.entries(scenarios)) {
    it(name, async function () {
      if (since && (await serverVersion(db)) < since) skip(this, `needs PostgreSQL ${since}`);
      db.expects(...expects);
      if (given) await db.sql(given);
      await db.add(name, query);
      await expectAgreement(db, name);
      for (const [statement, open] of steps) {
        await db.sql(statement);
        await expectAgreement(db, name).catch((error: Error) => expect.fail(`after ${statement}: ${error.message}`));
        expect(await openRows(db, name), `after ${statement}`).to.have.length(open);
      }
      const { strategy, reason } = await db.status(name);
      if (!mayRerun) expect(strategy, reason ?? undefined).to.equal('incremental');
    });
  }
}
