import { type Client, rowsOf } from '../../database/database.js';
import type { ActivityBlock } from '../core/api.js';
import { nextBlock, Parameters, scanSql } from './scan.js';

export interface Period {
  /** In seconds since 1970. */
  readonly since: number;
  /** The width of a bar. */
  readonly seconds: number;
}

/**
 * Counts the alerts raised in the next block. Ids rise with time, so the first block that is all too old is the end.
 */
export async function countBlock(
  client: Client,
  profile: string | undefined,
  { since, seconds }: Period,
  before?: string,
): Promise<ActivityBlock | null> {
  const block = await nextBlock(client, { profile }, before);
  if (!block) return null;
  // Or the planner reads the whole block by its primary key, and sorts it, twice for each owner.
  await client.query('SET LOCAL enable_sort = off');
  const parameters = new Parameters();
  const rows = await rowsOf<{ time: number; alerts: number }>(
    client,
    `
    SELECT date_part('epoch', bar) AS time, alerts
    FROM (SELECT date_bin(make_interval(secs => ${parameters.add(seconds, 'float8')}), raised_at, 'epoch') AS bar,
            count(*)::integer AS alerts
          FROM (${scanSql(parameters, { profile }, 'a.raised_at', [parameters.within('a.id', block)])}) AS a
          WHERE raised_at >= to_timestamp(${parameters.add(since, 'float8')}) GROUP BY 1) AS bars`,
    parameters.values,
  );
  return rows.length > 0 ? { first: block.first, counts: rows.map(({ time, alerts }) => [time, alerts]) } : null;
}
