// Puts a partition's changes among its stored rows.
import { groupBy, remember } from '../../common/collections.js';
import type { Inquiry, Task } from '../automaton/inquiry.js';
import { type Chunk, lastWhere, type Row } from '../automaton/sequence.js';
import { orderAmong, type RowOrder, type SortKey } from './order.js';

export interface Changes {
  added: Row[];
  removed: Row[];
}

/**
 * A row's first value breaks ties.
 * That is its primary key, or with `identity` a count of arrivals, which a removed row does not know.
 */
export interface Ordering {
  readonly keys: readonly SortKey[];
  readonly identity?: number;
  /** Whether the rows must be measured before they are put in chunks. */
  readonly hasLongValues: boolean;
}

export interface Splice {
  /** The new rows of each chunk that changes, by its index. */
  readonly replaced: ReadonlyMap<number, Row[]>;
  readonly appended: Row[];
}

const TIE: SortKey = { index: 0, type: { name: 'bigint' }, descending: false, nullsFirst: false };

/** The stored rows no longer agree with the table. */
export class LostRow extends Error {
  constructor() {
    super('a row that was removed is not among those stored');
  }
}

/** A row that comes and goes is no change, and nor is an update to a column that no rule reads. */
function net({ added, removed }: Changes, { identity }: Ordering): Changes {
  if (removed.length === 0 || added.length === 0) return { added, removed };
  const spelling = (row: Row): string => JSON.stringify(identity === undefined ? row : row.slice(1));
  const going = groupBy(removed, spelling);
  return {
    added: added.filter((row) => going.get(spelling(row))?.pop() === undefined),
    removed: [...going.values()].flat(),
  };
}

export function* load(inquiry: Inquiry, chunks: readonly Chunk[]): Task {
  yield* inquiry.settle(() => chunks.forEach((chunk) => chunk.rows ?? inquiry.want(chunk)));
}

/**
 * Gives each removed row the arrival of the stored one that it stands for, and an updated row the arrival that it had.
 */
function* identify(
  inquiry: Inquiry,
  chunks: readonly Chunk[],
  { added, removed }: Changes,
  keys: readonly SortKey[],
  identity: number,
): Task {
  const order = yield* orderAmong(inquiry, keys, [...chunks.map(({ first }) => first), ...removed]);
  const near = new Set<Chunk>();
  for (const row of removed) {
    const [from, to] = [
      lastWhere(chunks.length, (i) => order(chunks[i].first, row) < 0),
      lastWhere(chunks.length, (i) => order(chunks[i].first, row) <= 0),
    ];
    if (near.size < chunks.length) for (const chunk of chunks.slice(from, to + 1)) near.add(chunk);
  }
  yield* load(inquiry, [...near]);
  const stored = groupBy(
    [...near].flatMap(({ rows = [] }) => rows),
    (row) => row[identity],
  );
  for (const row of removed) {
    const twin = stored.get(row[identity])?.pop();
    if (!twin) throw new LostRow();
    row[0] = twin[0];
  }
  const left = groupBy(removed, (row) => row[identity]);
  for (const row of added) row[0] = (left.get(row[identity])?.pop() ?? row)[0];
}

function sorted(rows: Row[], order: RowOrder): Row[] {
  return rows.every((row, i) => i === 0 || order(rows[i - 1], row) < 0) ? rows : rows.sort(order);
}

export function* splice(
  inquiry: Inquiry,
  chunks: readonly Chunk[],
  changes: Changes,
  ordering: Ordering,
): Task<Splice> {
  const { added, removed } = net(changes, ordering);
  const keys = [...ordering.keys, TIE];
  if (ordering.identity !== undefined && removed.length > 0)
    yield* identify(inquiry, chunks, { added, removed }, ordering.keys, ordering.identity);
  yield* load(inquiry, chunks.slice(-1));
  const last = chunks.at(-1)?.rows?.at(-1);
  let order = yield* orderAmong(inquiry, keys, last ? added.concat([last]) : added);
  const rows = sorted(added, order);
  const late =
    !last || rows.length === 0 || order(rows[0], last) > 0
      ? 0
      : lastWhere(rows.length, (i) => order(rows[i], last) <= 0) + 1;
  const replaced = new Map<number, Row[]>();
  if (late + removed.length === 0) return { replaced, appended: rows };
  if (!last) throw new LostRow();

  order = yield* orderAmong(inquiry, keys, [...chunks.map(({ first }) => first), ...rows.slice(0, late), ...removed]);
  const touched = new Map<number, Changes>();
  const changesAt = (row: Row): Changes =>
    remember(
      touched,
      lastWhere(chunks.length, (i) => order(chunks[i].first, row) <= 0),
      () => ({ added: [], removed: [] }),
    );
  for (const row of rows.slice(0, late)) changesAt(row).added.push(row);
  for (const row of removed) changesAt(row).removed.push(row);
  yield* load(
    inquiry,
    [...touched.keys()].map((i) => chunks[i]),
  );
  order = yield* orderAmong(
    inquiry,
    keys,
    [...touched].flatMap(([i, each]) => each.added.concat(chunks[i].rows ?? [])),
  );
  for (const [i, each] of [...touched].sort(([a], [b]) => a - b)) {
    const going = new Set(each.removed.map(([tie]) => tie));
    const kept = chunks[i].rows?.filter(([tie]) => !going.has(tie)) ?? [];
    if (kept.length !== chunks[i].size - each.removed.length) throw new LostRow();
    replaced.set(i, sorted(kept.concat(each.added), order));
  }
  return { replaced, appended: rows.slice(late) };
}
