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
import { atTime } from '../../log/past.js';
import type { FeedMember } from './member.js';

/** Short values take several times as much room in jsonb as in text. */
const PIECE_BYTES = BATCH_BYTES / 2;

/** The members' rows, as JSON arrays of bounded size. */
function piecesOf(members: readonly FeedMember[], results: Results): string[] {
  const rows = holeRows(members.map(({ id }) => [id, results.get(id)]));
  return cutBySize(rows, ({ length }) => length, PIECE_BYTES).map((some) => `[${some.join(',')}]`);
}

/**
 * Seats with one query around them share a run of it. All changes must be settled by one statement, or a row that is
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

/** Runs a statement for some members. If it raises an error, they are tried one by one, to find whose it is. */
async function blaming(
  client: Client,
  members: readonly FeedMember[],
  statement: (some: readonly FeedMember[]) => string | Promise<string>,
): Promise<void> {
  const sql = await statement(members);
  try {
    await client.query(`SAVEPOINT publishing; ${sql}`);
  } catch (error) {
    const failure = diagnose(error);
    if (failure.kind === 'passing' || failure.profiles !== undefined) throw error;
    if (members.length === 1) throw new PatternError(failure.message, members[0].id);
    await client.query('ROLLBACK TO publishing');
    for (const member of members) await blaming(client, [member], statement);
    throw error;
  }
}

/** With `isWhole`, the results are all that the members have, and otherwise changes. */
export async function publish(
  client: Client,
  members: readonly FeedMember[],
  results: Results,
  moment: number | null,
  isWhole: boolean,
): Promise<void> {
  const concerned = isWhole ? members : members.filter(({ id }) => results.get(id)?.size);
  if (concerned.length === 0) return;
  await blaming(client, concerned, async (some) => {
    const matches = await matchesSql(client, some, results);
    return isWhole
      ? `SELECT argus_private.replace_matches(${idsSql(some.map(({ id }) => id))}, ${matches}, ${moment})`
      : `SELECT argus_private.settle(${matches}, ${moment}, false)`;
  });
}

export async function storeOutputs(
  client: Client,
  members: readonly FeedMember[],
  results: Results,
  isWhole: boolean,
): Promise<void> {
  if (isWhole)
    await client.query('DELETE FROM argus_private.feed_outputs WHERE profile = ANY ($1)', [
      members.map(({ id }) => id),
    ]);
  for (const piece of piecesOf(members, results)) await client.query('SELECT argus_private.store_outputs($1)', [piece]);
}

/** Runs the query around a pattern over its stored output, with other tables as they were before the `later` changes, and if given at a past time. */
export async function republish(
  client: Client,
  member: FeedMember,
  facts: Facts,
  later: Changed,
  moment: number | null,
  clock?: number,
): Promise<void> {
  const { id, plan } = member;
  const sql = later.size > 0 ? answers(facts, plan.outlet, ({ source }) => later.get(source)).sql : plan.sql;
  const stored = `(SELECT pg_catalog.jsonb_agg(_o.row) FROM argus_private.feed_outputs AS _o, pg_catalog.generate_series(1, _o.copies) WHERE _o.profile = ${id})`;
  const query = fill(member.clock && clock !== undefined ? atTime(sql, clock) : sql, () => stored);
  await blaming(client, [member], () => `SELECT argus_private.rerun(${id}, ${literal(query)}, ${moment}, true)`);
}
