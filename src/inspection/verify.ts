// Compares alerts and silent matches with a fresh run of each profile's own text.
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../../common/collections.js';
import { PatternError } from '../../patterns/core/errors.js';
import { fill } from '../../patterns/plan/outlet.js';
import { loadParser } from '../../rete/analysis/syntax.js';
import { clockColumns, planRerun } from '../../rete/rerun.js';
import { type Definition, loadDefinitions } from '../catalog/definitions.js';
import { KnownFacts } from '../catalog/facts.js';
import { type Client, rowsOf, transaction, valueOf, withConnection } from '../database/database.js';
import { diagnose, NO_TIME_LIMIT } from '../database/failures.js';
import { call } from '../database/queries.js';
import { beginReading } from '../log/past.js';
import { PatternSession } from '../work/feeds/matching/session.js';
import { planPattern, wholeAnswer } from '../work/feeds/whole.js';
import { type Difference, findDifference } from './verification/difference.js';
import { floatColumns } from './verification/floats.js';
import { incrementalKeyParts, rerunKeyParts, WHOLE_KEY } from './verification/key-parts.js';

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

/** Makes the record of matches agree with argus.alerts again, in case that was edited by hand. */
const REALIGN = `
  WITH dropped AS (
    DELETE FROM argus_private.matches m WHERE profile = $1 AND alert IS NOT NULL
      AND NOT EXISTS (SELECT FROM argus.alerts a WHERE a.id = m.alert AND a.resolved_at IS NULL)),
  copied AS (
    UPDATE argus_private.matches m SET data = a.data FROM argus.alerts a
    WHERE m.profile = $1 AND a.id = m.alert AND a.resolved_at IS NULL AND a.data <> m.data)
  INSERT INTO argus_private.matches
  SELECT $1, jsonb_hash_extended(to_jsonb(a.id), 0), to_jsonb(a.id), a.id, a.data FROM argus.alerts a
  WHERE a.profile = $2 AND a.resolved_at IS NULL
    AND a.id NOT IN (SELECT alert FROM argus_private.matches WHERE profile = $1 AND alert IS NOT NULL)`;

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
      const [options] = await rowsOf<{ clock: number; limit: number }>(
        client,
        'SELECT extract(epoch FROM now())::float8 * 1000 AS clock, max_matches::float8 AS limit FROM argus.settings',
      );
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
  const strategy = await valueOf<string>(client, 'SELECT strategy FROM argus_private.runs WHERE id = $1', [id]);
  const { query, key } = await facts.compile(client, (known) => ({
    query: planRerun(known, profile).sql,
    key: (strategy === 'incremental' ? incrementalKeyParts : rerunKeyParts)(known, profile),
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
    if (
      name !== undefined &&
      !(await valueOf<boolean>(client, 'SELECT EXISTS (SELECT FROM argus.profiles WHERE name = $1)', [name]))
    ) {
      throw new Error(`There is no profile named "${name}". See argus.profile_status for the names.`);
    }
    await catchUp(client);
    const profiles = await rowsOf<{ id: number; name: string; error: string | null }>(
      client,
      `SELECT p.id::float8, p.name, r.error FROM argus.profiles p JOIN argus_private.runs r USING (id)
       WHERE p.enabled AND p.name = coalesce($1, p.name) ORDER BY p.name`,
      [name],
    );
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
        await client.query(REALIGN, [profile.id, profile.name]);
        await call(client, 'recheck', [profile.id], 'verify');
      });
    }
    if (repair) await catchUp(client);
    return verdicts;
  });
}
