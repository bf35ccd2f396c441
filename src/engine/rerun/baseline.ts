// Makes the rows that a rerun profile returned at its start silent.
import { clockOf } from '../../../rete/analysis/clock.js';
import { deparse, mapNodes, parseSelect, targetsOf } from '../../../rete/analysis/syntax.js';
import { sql as raw } from '../../../rete/expr/expr.js';
import { print } from '../../../rete/expr/print.js';
import { planRerun, type Rerun } from '../../../rete/rerun.js';
import { type Client, timestampSql, transaction, valueOf } from '../connection/database.js';
import type { Definition } from '../admission/definitions.js';
import { KnownFacts } from '../admission/facts.js';
import { diagnose } from '../connection/failures.js';
import { beginReading, laterChanges } from '../admission/past.js';
import type { Entry } from '../roster.js';
import type { Term } from '../term.js';
import type { Moment } from '../timeline.js';

/** The query as it would read with the clock stopped. */
function atTime(query: string, clock: number): string {
  const SelectStmt = mapNodes(parseSelect(query), (node) => {
    if ('SQLValueFunction' in node && !/TIME|DATE/.test(node.SQLValueFunction.op ?? '')) return undefined;
    const reading = clockOf(node, (argument) => raw`(${deparse(argument)})`);
    return reading && targetsOf(parseSelect(`SELECT ${print(reading, { column: String, clock: timestampSql(clock) })}`))[0].node;
  });
  return deparse({ SelectStmt });
}

async function runInThePast({ settings, resources: { timeline } }: Term, client: Client, profile: Definition, plan: Rerun, sources: readonly number[], from: Moment): Promise<void> {
  // The facts are fetched first, since that cannot be done inside the transaction.
  const facts = new KnownFacts(profile.context);
  await facts.compile(client, (known) => planRerun(known, profile, () => undefined));
  const tables = await valueOf<string[]>(client, 'SELECT ARRAY(SELECT relation::text FROM argus_private.sources WHERE id = ANY ($1))', [sources]);
  const stopsClock = profile.clock && !timeline.fixedClock;
  await transaction(client, async () => {
    const later = await laterChanges(client, sources, from.step);
    const isRewritten = later.size > 0 || stopsClock;
    const { sql } = isRewritten ? planRerun(facts, profile, ({ source }) => later.get(source)) : plan;
    await client.query('SELECT argus_private.rerun($1, $2, $3, $4)', [profile.id, stopsClock ? atTime(sql, from.clock) : sql, from.step, isRewritten]);
  }, beginReading(tables, profile.context, settings.maxBuildMs));
}

/** If those rows cannot be had, every match alerts. */
export async function silenceOldRows(term: Term, client: Client, profile: Definition, plan: Rerun, { from, sources }: Entry): Promise<void> {
  const silentUntil = await valueOf<number | null>(client, 'SELECT silent_until::float8 FROM argus_private.runs WHERE id = $1', [profile.id]);
  if (!from || silentUntil === null || from.step > silentUntil) return;
  if (profile.opaque) {
    await transaction(client, () => client.query('SELECT argus_private.adopt_baseline($1, $2, $3, $4)', [profile.id, plan.sql, plan.keyIsShown ? plan.key : null, from.step]),
      `BEGIN; SET LOCAL statement_timeout = ${term.settings.maxBuildMs}`);
  } else if (term.resources.timeline.reachesBack(sources, from.step)) {
    // Running out of time counts as passing here, and the caller then sees that the limit was reached.
    await runInThePast(term, client, profile, plan, sources, from).catch((error: unknown) => {
      if (diagnose(error).kind === 'passing') throw error;
    });
  }
}
