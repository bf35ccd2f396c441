// Compares alerts with a fresh run of each profile's own text.
import { setTimeout as sleep } from 'node:timers/promises';
import { PatternError } from '../../patterns/errors.js';
import { loadParser } from '../../rete/analysis/syntax.js';
import { groupBy } from '../../rete/collections.js';
import { clockColumns } from '../../rete/rerun.js';
import { type Client, rowsOf, transaction, valueOf, withConnection } from './connection/database.js';
import { type Definition, loadDefinitions } from './admission/definitions.js';
import { KnownFacts } from './admission/facts.js';
import { beginReading } from './admission/past.js';
import { diagnose } from './connection/failures.js';
import { Session } from './patterns/session.js';
import { planPattern, wholeAnswer } from './patterns/whole.js';

export interface VerifyOptions {
  readonly name?: string;
  readonly repair?: boolean;
}

export interface Verdict {
  readonly name: string;
  /** Rows of the query that have no open alert and are not silent. */
  readonly missing: number;
  /** Open alerts that are no row of the query. */
  readonly extra: number;
  readonly error?: string;
}

interface Difference {
  readonly missing: readonly string[];
  readonly extra: readonly string[];
  readonly silent: number;
}

/** A difference that lasts through this many looks is no change in flight. */
const LOOKS = 3;
const FLOAT_DIGITS = 15;
const TRUSTED_DIGITS = 12;

/** $3 is SQL for the rows of a pattern, whose `definition` is not to be run. */
const DIFFERENCE = `
  WITH profile AS (SELECT * FROM argus.profiles WHERE id = $1),
  want AS (SELECT r - $2::text[] FROM profile, argus_private.run_as_owner(id, coalesce($3, format(E'SELECT to_jsonb(_q.*) FROM (%s\\n) AS _q', analysis ->> 'definition'))) AS r),
  have AS (SELECT a.data - $2::text[] FROM argus.alerts a, profile p WHERE a.profile = p.name AND a.resolved_at IS NULL)
  SELECT ARRAY(SELECT d::text FROM (TABLE want EXCEPT ALL TABLE have) AS d) AS missing, ARRAY(SELECT d::text FROM (TABLE have EXCEPT ALL TABLE want) AS d) AS extra,
         (SELECT count(*)::integer FROM argus_private.matches WHERE profile = $1 AND alert IS NULL) AS silent`;

/** Makes the record of matches agree with argus.alerts again, in case that was edited by hand. */
const REALIGN = `
  WITH dropped AS (
    DELETE FROM argus_private.matches m WHERE profile = $1 AND alert IS NOT NULL AND NOT EXISTS (SELECT FROM argus.alerts a WHERE a.id = m.alert AND a.resolved_at IS NULL)),
  copied AS (UPDATE argus_private.matches m SET data = a.data FROM argus.alerts a WHERE m.profile = $1 AND a.id = m.alert AND a.resolved_at IS NULL AND a.data <> m.data)
  INSERT INTO argus_private.matches
  SELECT $1, jsonb_hash_extended(to_jsonb(a.id), 0), to_jsonb(a.id), a.id, a.data FROM argus.alerts a
  WHERE a.profile = $2 AND a.resolved_at IS NULL AND a.id NOT IN (SELECT alert FROM argus_private.matches WHERE profile = $1 AND alert IS NOT NULL)`;

/** The last digits of a float sum depend on the order of its rows, and every order is right. */
function rounded(row: string): string {
  return row.replace(/\d+\.\d+/g, (number) =>
    number.length > FLOAT_DIGITS ? String(Number(Number(number).toPrecision(TRUSTED_DIGITS))) : number,
  );
}

/** The rows that `others` has no copy of, rounding aside. */
function unmatched(rows: readonly string[], others: readonly string[]): string[] {
  const copies = groupBy(others, rounded);
  return rows.filter((row) => copies.get(rounded(row))?.pop() === undefined);
}

async function catchUp(client: Client): Promise<void> {
  await client.query(`CALL argus.sync('1 hour')`);
}

/** Matches the whole input afresh. Its constants are computed when it is planned, so each look plans it again. */
async function patternDifference(client: Client, profile: Definition, timed: readonly string[]): Promise<Difference[]> {
  const planned = await planPattern(client, profile);
  const session = new Session(
    client,
    { started: Date.now(), milliseconds: Infinity, setting: '' },
    profile.opaque ? profile.id : undefined,
  );
  return transaction(
    client,
    async () => {
      const [options] = await rowsOf<{ clock: number; limit: number }>(
        client,
        'SELECT extract(epoch FROM now())::float8 * 1000 AS clock, max_matches::float8 AS limit FROM argus.settings',
      );
      return rowsOf<Difference>(client, DIFFERENCE, [
        profile.id,
        timed,
        `SELECT _a.r -> 1 FROM (${await wholeAnswer(session, planned, options)}) AS _a (r)`,
      ]);
    },
    beginReading([], profile.context, 0),
  );
}

async function compare(
  client: Client,
  { id, name, clock, isPattern }: { id: string; name: string; clock: boolean; isPattern: boolean },
): Promise<Verdict> {
  await loadParser();
  const profile = clock || isPattern ? (await loadDefinitions(client, [Number(id)])).at(0) : undefined;
  if (isPattern && (!profile || profile.pattern === true))
    throw new PatternError('it was changed during the check; verify it again');
  // Values that move with the clock cannot be compared across two moments.
  const timed =
    profile && clock
      ? await new KnownFacts(profile.context).compile(client, (facts) => clockColumns(facts, profile))
      : [];
  let lasting: Difference | undefined;
  for (let look = 1; ; look++) {
    const [{ missing, extra, silent }] = await (profile?.pattern
      ? patternDifference(client, profile, timed)
      : rowsOf<Difference>(client, DIFFERENCE, [id, timed, null]));
    const found = { missing: unmatched(missing, extra), extra: unmatched(extra, missing), silent };
    const both = (side: 'missing' | 'extra'): readonly string[] => {
      const before = new Set(lasting?.[side] ?? found[side]);
      return found[side].filter((row) => before.has(row));
    };
    lasting = { ...found, missing: both('missing'), extra: both('extra') };
    const verdict = { name, missing: Math.max(0, lasting.missing.length - found.silent), extra: lasting.extra.length };
    if (look === LOOKS || verdict.missing + verdict.extra === 0) return verdict;
    await sleep(50);
    await catchUp(client);
  }
}

/** Checks every profile that is not paused, or the one named. With `repair` it mends those that differ, and reports what it found before. */
export function verify(databaseUrl: string, { name, repair }: VerifyOptions = {}): Promise<Verdict[]> {
  return withConnection(databaseUrl, 'verify', async (client) => {
    if (
      name !== undefined &&
      !(await valueOf<boolean>(client, 'SELECT EXISTS (SELECT FROM argus.profiles WHERE name = $1)', [name]))
    ) {
      throw new Error(`There is no profile named "${name}". See argus.profile_status for the names.`);
    }
    await catchUp(client);
    const profiles = await rowsOf<{
      id: string;
      name: string;
      error: string | null;
      clock: boolean;
      isPattern: boolean;
    }>(
      client,
      `
      SELECT p.id, p.name, r.error, (p.analysis -> 'clock')::boolean AS clock, p.analysis ? 'pattern' AS "isPattern"
      FROM argus.profiles p JOIN argus_private.runs r USING (id) WHERE p.enabled AND p.name = coalesce($1, p.name) ORDER BY p.name`,
      [name],
    );
    const verdicts: Verdict[] = [];
    for (const profile of profiles) {
      const broken = (error: string): Verdict => ({ name: profile.name, missing: 0, extra: 0, error });
      const verdict =
        profile.error === null
          ? await compare(client, profile).catch((error: unknown) => broken(diagnose(error).error.message))
          : broken(profile.error);
      verdicts.push(verdict);
      if (!repair || verdict.missing + verdict.extra === 0) continue;
      await transaction(client, async () => {
        await client.query(REALIGN, [profile.id, profile.name]);
        await client.query('SELECT argus_private.recheck($1)', [[profile.id]]);
      });
    }
    if (repair) await catchUp(client);
    return verdicts;
  });
}
