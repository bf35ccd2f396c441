// Replays a row pattern in one pass, as the engine would have seen it: a feed is given each moment's rows, and gives
// the changes to its output.
import { groupBy } from '../../../common/collections.js';
import { literal } from '../../../common/text.js';
import type { Row } from '../../../patterns/automaton/sequence.js';
import { Feed, type Results } from '../../../patterns/feed/feed.js';
import { memoryStore, type PartitionStore } from '../../../patterns/feed/partition-store.js';
import type { ClausePlan } from '../../../patterns/plan/clause.js';
import type { Input } from '../../../patterns/plan/input.js';
import { expressionOf } from '../../../patterns/plan/marks.js';
import { fill, rowsLiteral } from '../../../patterns/plan/outlet.js';
import { wholeInput } from '../../../patterns/plan/reading.js';
import { deparse, parseSelect, selectOf } from '../../../rete/analysis/syntax.js';
import { type Client, rowsOf } from '../../database/database.js';
import type { PatternSession as Reader } from '../../work/feeds/matching/session.js';
import { type TimeColumn, timeOf } from './history.js';
import type { Change } from './methods.js';
import { microseconds, type Moment } from './moments.js';
import { target } from './syntax.js';

/** The weights of a pattern's output rows. */
type Output = Map<string, number>;

const RULE = 1;
const ROWS_PER_STATEMENT = 20_000;

/**
 * The whole input, with the number of each row's moment, from 1, as its weight.
 * A joined row's weight is the product of its parts', so only one of them can have a time. Otherwise this is undefined.
 */
export function arrivalsSql(
  input: Input,
  times: readonly TimeColumn[],
  moments: readonly Moment[],
): string | undefined {
  const statement = parseSelect(wholeInput(input, new Map()));
  const timed = (statement.withClause?.ctes ?? []).flatMap((node) => {
    const table = selectOf('CommonTableExpr' in node ? node.CommonTableExpr.ctequery : undefined);
    const time = table.fromClause && timeOf(times, table.fromClause[0]);
    return time ? [{ table, time }] : [];
  });
  if (timed.length > 1 || moments.length === 0) return undefined;
  const ends = moments.map(({ end }) => end);
  for (const { table, time } of timed) {
    table.targetList?.splice(
      -1,
      1,
      target(
        expressionOf(
          `1 + width_bucket(CAST(${time} AS timestamptz), CAST(${literal(`{${ends.join()}}`)} AS timestamptz[]))`,
        ),
        'w',
      ),
    );
    table.whereClause = expressionOf(`${time} < CAST(${literal(ends[ends.length - 1])} AS timestamptz)`);
  }
  return deparse({ SelectStmt: statement });
}

/** Partitions do not affect each other, so only some need be in memory at once. */
async function* wholePartitions(reader: Reader, { fields, partition }: Input, sql: string): AsyncGenerator<Row[]> {
  const indexes = partition.map((name) => fields.findIndex((field) => field.name === name));
  let held: Row[] = [];
  for await (const { rows, isLast } of reader.pages(sql, fields)) {
    const last = rows[rows.length - 1];
    const whole = isLast ? rows.length : rows.findLastIndex((row) => indexes.some((i) => row[i] !== last[i])) + 1;
    if (whole > 0 || isLast) yield held.splice(0).concat(rows.slice(0, whole));
    held = held.concat(rows.slice(whole));
  }
}

/** Takes some whole partitions through all the moments, and adds to each moment's results. */
async function relive(
  reader: Reader,
  feed: Feed,
  rows: readonly Row[],
  clocks: readonly number[],
  results: readonly Results[],
  limit: number,
): Promise<void> {
  const [memory, alarms] = [memoryStore(reader), new Map<string, number>()];
  let nextDue = Infinity;
  const shelf: PartitionStore = {
    ...memory,
    save(saved) {
      for (const { key, due } of saved) {
        if (due < Infinity) alarms.set(key, due);
        else alarms.delete(key);
        nextDue = Math.min(nextDue, due);
      }
      return memory.save(saved);
    },
  };
  const arrivals = groupBy(rows, (row) => Number(row.splice(-1, 1, 1)[0]) - 1);
  for (const [i, ends] of clocks.entries()) {
    const due: string[] = [];
    if (nextDue < ends) {
      nextDue = Infinity;
      for (const [key, at] of alarms) {
        if (at < ends) due.push(key);
        else nextDue = Math.min(nextDue, at);
      }
    }
    if (due.length > 0 || arrivals.has(i))
      await feed.apply(
        shelf,
        { rows: arrivals.get(i) ?? [], ended: clocks[Math.max(0, i - 1)], ends, due },
        results[i],
        limit,
      );
  }
}

/** The change to the pattern's output at each moment. `sql` is as `arrivalsSql` gives it. */
export async function feedHistory(
  reader: Reader,
  clause: ClausePlan,
  sql: string,
  moments: readonly Moment[],
  limit: number,
): Promise<Output[]> {
  const feed = new Feed(clause.input);
  feed.add(RULE, clause);
  const [clocks, results] = [moments.map(microseconds), moments.map((): Results => new Map())];
  for await (const rows of wholePartitions(reader, clause.input, sql))
    await relive(reader, feed, rows, clocks, results, limit);
  return results.map((each) => each.get(RULE) ?? new Map<string, number>());
}

/**
 * Puts the changes through the query around the pattern, which must take each row by itself.
 * A row's moment travels where its profile would.
 */
export async function* countChanges(
  client: Client,
  answers: string,
  changes: readonly Output[],
): AsyncGenerator<Change[]> {
  for (let next = 0; next < changes.length;) {
    const batch: [number, Output][] = [];
    for (let rows = 0; next < changes.length && rows < ROWS_PER_STATEMENT; rows += changes[next++].size)
      batch.push([next, changes[next]]);
    const counted = await rowsOf<Change & { moment: number }>(
      client,
      `
      SELECT moment, sum(greatest(rise, 0))::float8 AS raised, sum(greatest(-rise, 0))::float8 AS resolved
      FROM (SELECT (r ->> 2)::integer AS moment, sum((r ->> 3)::integer) AS rise
        FROM (${fill(answers, () => rowsLiteral(batch))} OFFSET 0) AS _a (r) GROUP BY 1, r -> 0) AS _keys
        GROUP BY moment`,
    );
    const found = new Map(counted.map((change) => [change.moment, change]));
    yield batch.map(([moment]) => found.get(moment) ?? { raised: 0, resolved: 0 });
  }
}

/** Gives the whole output at a moment, which must be no earlier than the last that was asked for. */
export function accumulate(changes: readonly Output[]): (moment: number) => Output {
  const output: Output = new Map();
  let next = 0;
  return (moment) => {
    for (; next <= moment; next++) {
      for (const [row, weight] of changes[next]) {
        const total = (output.get(row) ?? 0) + weight;
        if (total === 0) output.delete(row);
        else output.set(row, total);
      }
    }
    return output;
  };
}
