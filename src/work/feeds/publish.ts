// Turns the output of a feed's patterns into alerts, through the queries around them.
import { groupBy } from '../../../common/collections.js';
import { literal } from '../../../common/text.js';
import { PatternError } from '../../../patterns/core/errors.js';
import type { Results } from '../../../patterns/feed/feed.js';
import { answers, fill, holeRows } from '../../../patterns/plan/outlet.js';
import type { Changed } from '../../../patterns/plan/reading.js';
import type { Facts } from '../../../rete/core/facts.js';
import { BATCH_BYTES, cutBySize } from '../../../values/size.js';
import { type Client, idsSql } from '../../database/database.js';
import { diagnose } from '../../database/failures.js';
import { anyOf, call, queries } from '../../database/queries.js';
import { atTime } from '../../log/past.js';
import { findSlow } from '../matching/culprits.js';
import type { PatternSession } from './matching/session.js';
import type { FeedMember } from './member.js';

/** Short values take several times as much room in jsonb as in text. */
const PIECE_BYTES = BATCH_BYTES / 2;

/** The members' rows, as JSON arrays of bounded size. */
function piecesOf(members: readonly FeedMember[], results: Results): string[] {
  const rows = holeRows(members.map(({ id }) => [id, results.get(id)]));
  return cutBySize(rows, ({ length }) => length, PIECE_BYTES).map((some) => `[${some.join(',')}]`);
}

/**
 * Members with one query around them share a run of it. All changes must be settled by one statement, or a row that is
 * updated would be resolved and raised. So what does not fit in its text is sent ahead, in settings of the transaction.
 */
async function matchesSql(client: Client, members: readonly FeedMember[], results: Results): Promise<string> {
  const arrays = [`(CAST('{}' AS argus_private.match[]))`];
  let room = PIECE_BYTES;
  for (const [sql, alike] of groupBy(members, ({ plan }) => plan.sql)) {
    for (const piece of piecesOf(alike, results)) {
      const setting = `argus.matches_${arrays.length}`;
      room -= piece.length;
      if (room < 0) await client.query('SELECT pg_catalog.set_config($1, $2, true) IS NULL', [setting, piece]);
      const rows = room < 0 ? `pg_catalog.current_setting('${setting}')` : literal(piece);
      arrays.push(`(ARRAY(
        SELECT CAST(ROW(r ->> 2, r -> 0, r -> 1, r ->> 3) AS argus_private.match)
        FROM (${fill(sql, () => rows)} OFFSET 0) AS _x (r)))`);
    }
  }
  return `ARRAY(SELECT m FROM (VALUES ${arrays.join(', ')}) AS _v (a), unnest(a) AS m)`;
}

/** Does some members' work. If it raises an error, they are tried one by one, to find whose it is. */
async function blaming<T>(
  client: Client,
  members: readonly FeedMember[],
  work: (some: readonly FeedMember[]) => Promise<T>,
): Promise<T> {
  if (members.length > 1) await client.query('SAVEPOINT publishing');
  try {
    return await work(members);
  } catch (error) {
    const failure = diagnose(error);
    if (failure.kind === 'passing' || failure.profiles !== undefined) throw error;
    if (members.length === 1) throw new PatternError(failure.message, members[0].id);
    await client.query('ROLLBACK TO publishing');
    for (const member of members) await blaming(client, [member], work);
    throw error;
  }
}

const idsOf = (members: readonly FeedMember[]): number[] => members.map(({ id }) => id);

function replaceSql(members: readonly FeedMember[], matches: string, moment: number): string {
  return `SELECT argus_private.replace_matches(${idsSql(idsOf(members))}, ${matches}, ${moment})`;
}

/** With `isWhole`, the results are all that the members have, and otherwise changes. */
export async function publish(
  session: PatternSession,
  members: readonly FeedMember[],
  results: Results,
  moment: number,
  isWhole: boolean,
): Promise<void> {
  const { client } = session;
  const concerned = isWhole ? members : members.filter(({ id }) => results.get(id)?.size);
  if (concerned.length === 0) return;
  const trial = async (some: readonly FeedMember[]): Promise<string> =>
    `SELECT pg_catalog.cardinality(${await matchesSql(client, some, results)})`;
  await blaming(client, concerned, async (some) => {
    const sql = await matchesSql(client, some, results);
    // The queries are timed by themselves, since settling may have to wait for other workers.
    const matches = session.fairness
      ? await session.hold(sql, async (statements) => idsOf(await findSlow(statements, some, trial)))
      : sql;
    await client.query(
      isWhole ? replaceSql(some, matches, moment) : `SELECT argus_private.settle(${matches}, ${moment}, false)`,
    );
  });
}

export async function storeOutputs(
  client: Client,
  members: readonly FeedMember[],
  results: Results,
  isWhole: boolean,
): Promise<void> {
  if (isWhole)
    await queries(client)
      .deleteFrom('argus_private.feed_outputs')
      .where('profile', '=', anyOf(idsOf(members)))
      .execute();
  for (const piece of piecesOf(members, results)) await call(client, 'store_outputs', piece);
}

/** How to read the other tables: as they were before the `later` changes, and at a past time if one is given. */
export interface Reading {
  readonly facts: Facts;
  readonly later: Changed;
  readonly clock?: number;
}

/** An array of what the query around a pattern makes of its stored output. */
function resultSql({ id, plan, clock: readsClock }: FeedMember, { facts, later, clock }: Reading): string {
  const sql = later.size > 0 ? answers(facts, plan.outlet, ({ source }) => later.get(source)).sql : plan.sql;
  const stored = `(SELECT pg_catalog.jsonb_agg(_o.row)
    FROM argus_private.feed_outputs AS _o, pg_catalog.generate_series(1, _o.copies) WHERE _o.profile = ${id})`;
  const query = fill(readsClock && clock !== undefined ? atTime(sql, clock) : sql, () => stored);
  return `ARRAY(SELECT CAST(ROW(${id}, r -> 0, r -> 1, 1) AS argus_private.match) FROM (${query}) AS _x (r)
    LIMIT (SELECT max_matches + 1 FROM argus.settings))`;
}

/**
 * Runs the queries around some patterns over their stored output. All run before any alert is written, since from then
 * until the commit no other worker can write one.
 */
export async function republish(
  session: PatternSession,
  members: readonly FeedMember[],
  reading: Reading,
  moment: number,
): Promise<void> {
  const { client } = session;
  const held: string[] = [];
  for (const member of members)
    held.push(await blaming(client, [member], () => session.hold(resultSql(member, reading), () => [member.id])));
  for (const [i, member] of members.entries())
    await blaming(client, [member], (alone) => client.query(replaceSql(alone, held[i], moment)));
}
