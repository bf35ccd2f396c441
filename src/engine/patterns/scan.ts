// Runs a feed over its whole input.
import type { Row } from '../../../patterns/automaton/sequence.js';
import type { Feed, Results } from '../../../patterns/feed/feed.js';
import type { Shelf } from '../../../patterns/feed/shelf.js';
import { sortBy } from '../../../rete/collections.js';
import type { Session } from './session.js';

export function blameSlowest(session: Session, { desk }: Feed): void {
  session.slowest = () => sortBy(desk.spent, ([, work]) => -work).at(0)?.[0] || undefined;
}

/** `sql` is as `wholeInput` gives it. `clock` is in milliseconds. */
export async function scan(
  session: Session,
  feed: Feed,
  shelf: Shelf,
  sql: string,
  clock: number,
  limit: number,
): Promise<Results> {
  const results: Results = new Map();
  const omitted = new Map<string, number>();
  const isKept = (row: Row): boolean => {
    const [spelling, isOmission] = [JSON.stringify(row.slice(0, -1)), Number(row.at(-1)) < 0];
    const copies = omitted.get(spelling) ?? 0;
    if (isOmission || copies > 1) omitted.set(spelling, copies + (isOmission ? 1 : -1));
    else omitted.delete(spelling);
    return !isOmission && copies === 0;
  };
  blameSlowest(session, feed);
  for await (const { rows, isLast } of session.pages(sql, feed.input.fields)) {
    const kept = omitted.size > 0 || Number(rows.at(0)?.at(-1)) < 0 ? rows.filter(isKept) : rows;
    await feed.apply(
      shelf,
      { rows: kept, ended: clock * 1000, ends: clock * 1000, continues: !isLast },
      results,
      limit,
    );
  }
  return results;
}
