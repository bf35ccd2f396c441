// The ways to find how many alerts each moment of a replay raises and resolves.
import { type Client, rowsOf } from '../../database/database.js';
import type { Moment } from './moments.js';
import type { Day } from './types.js';

export type Change = Pick<Day, 'raised' | 'resolved'>;

export interface Method {
  /** The tables are read once, however many moments there are. */
  readonly isOnePass: boolean;
  /** A change for each moment, in order, some at a time. */
  run(): AsyncGenerator<Change[]>;
}

/**
 * A statement takes several moments, since it must also run the one before them. It aims to report about this often.
 */
const BATCH_MS = 500;
const MIN_BATCH = 4;
const MAX_BATCH = 48;

export async function* inOnePass(client: Client, sql: string, moments: readonly Moment[]): AsyncGenerator<Change[]> {
  const rows = await rowsOf<Change & { moment: number }>(
    client,
    `SELECT moment, raised::float8, resolved::float8 FROM (${sql}) AS _p`,
    [moments.map(({ end }) => end)],
  );
  const changes = new Map(rows.map((row) => [row.moment, row]));
  yield moments.map((_, i) => changes.get(i) ?? { raised: 0, resolved: 0 });
}

/**
 * Counts the copies of each key at each moment. A rise is an alert raised, and a fall one resolved.
 * `matchesAt` is never asked to go back.
 */
export async function* stepByStep(
  client: Client,
  total: number,
  matchesAt: (moment: number) => Promise<string>,
): AsyncGenerator<Change[]> {
  for (let next = 0, size = MIN_BATCH; next < total;) {
    const started = performance.now();
    const batch = Array.from({ length: Math.min(size, total - next) }, (_, i) => next + i);
    const runs = [];
    for (const i of next === 0 ? batch : [next - 1, ...batch]) {
      runs.push(`SELECT ${i} AS moment, key FROM (${await matchesAt(i)}) AS _m`);
    }
    const rises = batch.map(
      (i) => `count(*) FILTER (WHERE moment = ${i}) - count(*) FILTER (WHERE moment = ${i - 1}) AS r${i}`,
    );
    const sums = (sign: string): string =>
      `ARRAY[${batch.map((i) => `coalesce(sum(greatest(${sign}r${i}, 0)), 0)`).join(', ')}]::float8[]`;
    const [{ raised, resolved }] = await rowsOf<Record<keyof Change, number[]>>(
      client,
      `
      SELECT ${sums('')} AS raised, ${sums('-')} AS resolved
      FROM (SELECT ${rises.join(', ')} FROM (${runs.join(' UNION ALL ')}) AS _all GROUP BY key) AS _keys`,
    );
    next += batch.length;
    size = Math.max(
      MIN_BATCH,
      Math.min(MAX_BATCH, 2 * size, Math.round((size * BATCH_MS) / (performance.now() - started))),
    );
    yield batch.map((_, i) => ({ raised: raised[i], resolved: resolved[i] }));
  }
}
