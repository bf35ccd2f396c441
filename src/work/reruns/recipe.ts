// How to compute a profile whole, be it plain SQL or a row pattern.
import type { Changed } from '../../../patterns/plan/reading.js';
import { planRerun } from '../../../rete/rerun.js';
import type { Subject } from '../../catalog/definitions.js';
import { KnownFacts } from '../../catalog/facts.js';
import { type Client, transaction } from '../../database/database.js';
import { queries } from '../../database/queries.js';
import { atTime, beginReading, tablesOf } from '../../log/past.js';
import type { Moment } from '../../log/timeline.js';
import type { ProfileState } from '../../scheduler/roster.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { PatternSession } from '../feeds/matching/session.js';
import { type Planned, planPattern, wholeAnswer } from '../feeds/whole.js';
import { silencePlainRows } from './baseline.js';
import { makeSilent, silenceWhatIsOld, warnOfLateStart } from './silence.js';

type Work = Parameters<Runtime['allowance']>[0];

export interface Recipe {
  readonly key: readonly string[];
  /** Begins the transaction in which to call `sql` and run what it gives, which is a query for [key, data] rows. */
  begin(): string;
  sql(client: Client): Promise<string>;
  /** Makes the rows that it returned at a moment silent. */
  silence(client: Client, sources: readonly number[], from: Moment): Promise<void>;
}

/** For this long after its start, a pattern on what has no log is taken to have seen no change. */
const UNCHANGED_MS = 5000;

/** Its constants are computed when it is planned, so it holds for one run. */
async function patternRecipe(runtime: Runtime, client: Client, profile: Subject, work: Work): Promise<Recipe> {
  const {
    settings: { maxMatches },
    resources: { timeline },
  } = runtime;
  const sessionOn = (on: Client): PatternSession =>
    new PatternSession(
      on,
      runtime.allowance(work),
      profile.opaque ? profile.id : undefined,
      () => runtime.ended.aborted || runtime.revised().has(profile.id),
    );
  const planned = await planPattern(client, profile);
  return {
    key: planned.plan.key,
    begin: () => beginReading([], profile.context, runtime.allowance(work).milliseconds),
    sql: (on) => wholeAnswer(sessionOn(on), planned, { clock: timeline.horizon.clock, limit: maxMatches }),
    async silence(on, sources, from) {
      if (
        !timeline.reachesBack(sources, from.step) ||
        (sources.length === 0 && profile.opaque && timeline.horizon.clock - from.clock > UNCHANGED_MS)
      )
        return;
      const past =
        profile.clock && !timeline.fixedClock
          ? await planPattern(on, { ...profile, definition: atTime(profile.definition, from.clock) })
          : planned;
      const [{ id, opaque }, session] = [profile, sessionOn(on)];
      const run = async (which: Planned, clock: number, later?: Changed): Promise<void> => {
        const sql = await wholeAnswer(session, which, { clock, limit: maxMatches, later });
        await makeSilent(on, id, sql, from, !opaque);
      };
      const inThePresent = (): Promise<void> => run(planned, timeline.horizon.clock);
      const inThePast = async (later: Changed): Promise<void> => {
        if (!opaque || later.size === 0) return run(past, from.clock, later);
        // Its owner cannot read the logs. Only on the first try does every match then alert.
        if (runtime.roster.get(id)?.state !== 'failed') return;
        await inThePresent();
        warnOfLateStart(runtime, [id], 'it runs as its owner, and cannot read the past');
      };
      await transaction(
        on,
        () => silenceWhatIsOld(runtime, on, { id, sources, from, inThePast, inThePresent }),
        beginReading(opaque ? [] : await tablesOf(on, sources), profile.context, runtime.allowance(work).milliseconds),
      );
    },
  };
}

export async function recipeFor(runtime: Runtime, client: Client, profile: Subject, work: Work): Promise<Recipe> {
  if (profile.pattern) return patternRecipe(runtime, client, profile, work);
  const plan = await new KnownFacts(profile.context).compile(client, (facts) => planRerun(facts, profile));
  return {
    key: plan.key,
    begin: () => `BEGIN; SET LOCAL statement_timeout = ${runtime.allowance(work).milliseconds}`,
    sql: () => Promise.resolve(plan.sql),
    silence: (on, sources, from) => silencePlainRows(runtime, on, profile, plan, sources, from),
  };
}

export async function silenceOldRows(
  client: Client,
  recipe: Recipe,
  { id, from, sources }: ProfileState,
): Promise<void> {
  const staysSilent =
    from &&
    (await queries(client)
      .selectFrom('argus_private.runs')
      .select('id')
      .where('id', '=', id)
      .where('silent_until', '>=', from.step)
      .executeTakeFirst());
  if (staysSilent) await recipe.silence(client, sources, from);
}
