// Compares alerts and silent matches with a fresh run of each profile's own text.
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { groupBy } from '../../common/collections.js';
import { PatternError } from '../../patterns/core/errors.js';
import { fill } from '../../patterns/plan/outlet.js';
import { loadParser } from '../../rete/analysis/syntax.js';
import { clockColumns, planRerun } from '../../rete/rerun.js';
import { type Definition, loadDefinitions } from '../catalog/definitions.js';
import { KnownFacts } from '../catalog/facts.js';
import { type Client, transaction, withConnection } from '../database/database.js';
import { diagnose, NO_TIME_LIMIT } from '../database/failures.js';
import { call, milliseconds, queries } from '../database/queries.js';
import { beginReading } from '../log/past.js';
import { PatternSession } from '../work/feeds/matching/session.js';
import { planPattern, wholeAnswer } from '../work/feeds/whole.js';
import { type Difference, findDifference } from './verification/difference.js';
import { floatColumns } from './verification/floats.js';
import { incrementalKeyParts, rerunKeyParts, WHOLE_KEY } from './verification/key-parts.js';
import { realign } from './verification/realign.js';

export interface VerifyOptions {
  readonly name?: string;
  readonly repair?: boolean;
}

export interface Verdict {
  readonly name: string;
  /** Rows of the query that have no open alert and are not silent. */
  readonly missing: number;
  /** Open alerts and silent matches that are no row of the query. */
  readonly extra: number;
  readonly error?: string;
}

/** A difference that lasts through this many looks is no change in flight. */
const LOOKS = 3;

async function catchUp(client: Client): Promise<void> {
  await client.query(`CALL argus.sync('1 hour')`);
}

/** Matches the whole input afresh. Its constants are computed when it is planned, so each look plans it again. */
async function patternDifference(client: Client, profile: Definition, timed: readonly string[]): Promise<Difference> {
  const planned = await planPattern(client, profile);
  const withoutMatches = fill(planned.plan.outlet.definition, () => `'[]'`);
  const floats = await floatColumns(client, profile.id, withoutMatches, profile.columns);
  const session = new PatternSession(client, NO_TIME_LIMIT, profile.opaque ? profile.id : undefined);
  return transaction(
    client,
    async () => {
      const options = await queries(client)
        .selectFrom('argus.settings')
        .select([milliseconds(sql<Date>`now()`).as('clock'), 'max_matches as limit'])
        .executeTakeFirstOrThrow();
      const query = await wholeAnswer(session, planned, options);
      return findDifference(client, { profile: profile.id, query, key: WHOLE_KEY, timed, floats });
    },
    beginReading([], profile.context, 0),
  );
}

async function plainDifference(
  client: Client,
  profile: Definition,
  facts: KnownFacts,
  timed: readonly string[],
): Promise<Difference> {
  const { id, definition, columns } = profile;
  const run = await queries(client)
    .selectFrom('argus_private.runs')
    .select('strategy')
    .where('id', '=', id)
    .executeTakeFirst();
  const { query, key } = await facts.compile(client, (known) => ({
    query: planRerun(known, profile).sql,
    key: (run?.strategy === 'incremental' ? incrementalKeyParts : rerunKeyParts)(known, profile),
  }));
  const floats = await floatColumns(client, id, definition, columns);
  return findDifference(client, { profile: id, query, key, timed, floats });
}

/** The rows that are in both lists, as often as they are in both. */
function inBoth(rows: readonly string[], others: readonly string[]): string[] {
  const copies = groupBy(others, String);
  return rows.filter((row) => copies.get(row)?.pop() !== undefined);
}

async function compare(client: Client, id: number, name: string): Promise<Verdict> {
  await loadParser();
  const profile = (await loadDefinitions(client, [id])).at(0);
  if (!profile || profile.pattern === true) throw new PatternError('it was changed during the check; verify it again');
  const facts = new KnownFacts(profile.context);
  const timed = profile.clock ? await facts.compile(client, (known) => clockColumns(known, profile)) : [];
  let lasting: Difference | undefined;
  for (let look = 1; ; look++) {
    const found = await (profile.pattern
      ? patternDifference(client, profile, timed)
      : plainDifference(client, profile, facts, timed));
    lasting = lasting
      ? { missing: inBoth(found.missing, lasting.missing), extra: inBoth(found.extra, lasting.extra) }
      : found;
    const verdict = { name, missing: lasting.missing.length, extra: lasting.extra.length };
    if (look === LOOKS || verdict.missing + verdict.extra === 0) return verdict;
    await sleep(50);
    await catchUp(client);
  }
}

/**
 * Checks every profile that is not paused, or the one named.
 * With `repair` it mends those that differ, and reports what it found before.
 */
export function verify(databaseUrl: string, { name, repair }: VerifyOptions = {}): Promise<Verdict[]> {
  return withConnection(databaseUrl, 'verify', async (client) => {
    const chosen = queries(client)
      .selectFrom('argus.profiles as p')
      .select(['p.id', 'p.name'])
      .$if(name !== undefined, (query) => query.where('p.name', '=', name ?? ''));
    if (name !== undefined && !(await chosen.executeTakeFirst()))
      throw new Error(`There is no profile named "${name}". See argus.profile_status for the names.`);
    await catchUp(client);
    const profiles = await chosen
      .innerJoin('argus_private.runs as r', 'r.id', 'p.id')
      .select('r.error')
      .where('p.enabled', '=', true)
      .orderBy('p.name')
      .execute();
    const verdicts: Verdict[] = [];
    for (const profile of profiles) {
      const broken = (error: string): Verdict => ({ name: profile.name, missing: 0, extra: 0, error });
      const verdict =
        profile.error === null
          ? await compare(client, profile.id, profile.name).catch((error: unknown) =>
              broken(diagnose(error).error.message),
            )
          : broken(profile.error);
      verdicts.push(verdict);
      if (!repair || verdict.missing + verdict.extra === 0) continue;
      await transaction(client, async () => {
        await realign(client, profile.id, profile.name);
        await call(client, 'recheck', [profile.id], 'verify');
      });
    }
    if (repair) await catchUp(client);
    return verdicts;
  });
}
