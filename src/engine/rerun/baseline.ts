// Makes the rows that a rerun profile returned at its start silent.
import { stopClock } from '../../../rete/analysis/clock.js';
import { deparse, parseSelect } from '../../../rete/analysis/syntax.js';
import { planRerun, type Rerun } from '../../../rete/rerun.js';
import { type Client, timestampSql, transaction } from '../connection/database.js';
import type { Subject } from '../admission/definitions.js';
import { KnownFacts } from '../admission/facts.js';
import { diagnose } from '../connection/failures.js';
import { beginReading, laterChanges, tablesOf } from '../admission/past.js';
import type { Term } from '../term.js';
import type { Moment } from '../timeline.js';

/** The query as it would read with the clock stopped. */
export function atTime(query: string, clock: number): string {
  return deparse({ SelectStmt: stopClock(parseSelect(query), timestampSql(clock)) });
}

/** If the old rows cannot be had, every match alerts. Running out of time counts as passing here, and the caller then sees that the limit was reached. */
export async function unlessItFails(work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => {
    if (diagnose(error).kind === 'passing') throw error;
  });
}

async function runInThePast(
  { settings, resources: { timeline } }: Term,
  client: Client,
  profile: Subject,
  plan: Rerun,
  sources: readonly number[],
  from: Moment,
): Promise<void> {
  // The facts are fetched first, since that cannot be done inside the transaction.
  const facts = new KnownFacts(profile.context);
  await facts.compile(client, (known) => planRerun(known, profile, () => undefined));
  const tables = await tablesOf(client, sources);
  const stopsClock = profile.clock && !timeline.fixedClock;
  await transaction(
    client,
    async () => {
      const later = await laterChanges(client, sources, from.step);
      const isRewritten = later.size > 0 || stopsClock;
      const { sql } = isRewritten ? planRerun(facts, profile, ({ source }) => later.get(source)) : plan;
      await client.query('SELECT argus_private.rerun($1, $2, $3, $4)', [
        profile.id,
        stopsClock ? atTime(sql, from.clock) : sql,
        from.step,
        isRewritten,
      ]);
    },
    beginReading(tables, profile.context, settings.maxBuildMs),
  );
}

export async function silencePlainRows(
  term: Term,
  client: Client,
  profile: Subject,
  plan: Rerun,
  sources: readonly number[],
  from: Moment,
): Promise<void> {
  if (profile.opaque) {
    await transaction(
      client,
      () =>
        client.query('SELECT argus_private.adopt_baseline($1, $2, $3, $4)', [
          profile.id,
          plan.sql,
          plan.keyIsShown ? plan.key : null,
          from.step,
        ]),
      `BEGIN; SET LOCAL statement_timeout = ${term.settings.maxBuildMs}`,
    );
  } else if (term.resources.timeline.reachesBack(sources, from.step)) {
    await unlessItFails(runInThePast(term, client, profile, plan, sources, from));
  }
}
