// Makes the rows that a rerun profile returned at its start silent.
import { planRerun, type Rerun } from '../../../rete/rerun.js';
import type { Subject } from '../../catalog/definitions.js';
import { KnownFacts } from '../../catalog/facts.js';
import { type Client, transaction } from '../../database/database.js';
import { diagnose } from '../../database/failures.js';
import { atTime, beginReading, laterChanges, tablesOf } from '../../log/past.js';
import type { Moment } from '../../log/timeline.js';
import type { Runtime } from '../../scheduler/runtime.js';

/** If the old rows cannot be had, every match alerts. Running out of time counts as passing here, and the caller then sees that the limit was reached. */
export async function unlessItFails(work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => {
    if (diagnose(error).kind === 'passing') throw error;
  });
}

async function runInThePast(
  { settings, resources: { timeline } }: Runtime,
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
  runtime: Runtime,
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
      `BEGIN; SET LOCAL statement_timeout = ${runtime.settings.maxBuildMs}`,
    );
  } else if (runtime.resources.timeline.reachesBack(sources, from.step)) {
    await unlessItFails(runInThePast(runtime, client, profile, plan, sources, from));
  }
}
