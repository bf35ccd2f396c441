// Makes the rows that a rerun profile returned at its start silent.
import { planRerun, type Rerun } from '../../../rete/rerun.js';
import type { Subject } from '../../catalog/definitions.js';
import { KnownFacts } from '../../catalog/facts.js';
import { type Client, transaction } from '../../database/database.js';
import { call } from '../../database/queries.js';
import { atTime, beginReading, tablesOf } from '../../log/past.js';
import type { Moment } from '../../log/timeline.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { makeSilent, silenceWhatIsOld } from './silence.js';

async function runInThePast(
  runtime: Runtime,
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
  const stopsClock = profile.clock && !runtime.resources.timeline.fixedClock;
  const inThePresent = (): Promise<void> => makeSilent(client, profile.id, plan.sql, from, false);
  const inThePast = (later: ReadonlyMap<number, string>): Promise<void> => {
    if (later.size === 0 && !stopsClock) return inThePresent();
    const { sql } = planRerun(facts, profile, ({ source }) => later.get(source));
    return makeSilent(client, profile.id, stopsClock ? atTime(sql, from.clock) : sql, from, true);
  };
  await transaction(
    client,
    () => silenceWhatIsOld(runtime, client, { id: profile.id, sources, from, inThePast, inThePresent }),
    beginReading(tables, profile.context, runtime.settings.maxBuildMs),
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
      () => call(client, 'adopt_baseline', profile.id, plan.sql, plan.keyIsShown ? plan.key : null, from.step),
      `BEGIN; SET LOCAL statement_timeout = ${runtime.settings.maxBuildMs}`,
    );
  } else if (runtime.resources.timeline.reachesBack(sources, from.step)) {
    await runInThePast(runtime, client, profile, plan, sources, from);
  }
}
