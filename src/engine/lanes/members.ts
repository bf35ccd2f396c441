// The rows of the constants table and the predicate index.
import type { Compiled } from '../../../rete/compile.js';
import { armId, fileSql } from '../../../rete/delta/production.js';
import { arrayText } from '../../../rete/text.js';
import { type Client, idsSql, rowsOf } from '../connection/database.js';
import { type Group, widen } from './layout.js';

/** A profile, and its place among those that were compiled together. */
export interface Member {
  readonly id: number;
  readonly index: number;
}

/** Needs the lane's context to be set. Returns the extents of the members' ranges. */
export async function enroll(
  client: Client,
  lane: number,
  group: string,
  { production, args }: Compiled,
  members: readonly Member[],
): Promise<Group['extents']> {
  const ids = members.map(({ id }) => id);
  let extents: Group['extents'] = {};
  for (const [number, arm] of production.arms.entries()) {
    await client.query(
      'INSERT INTO argus_private.members SELECT id, $3, $4, $5, $6, $7, $8, $9, args::text[] FROM unnest($1::bigint[], $2::text[]) AS m (id, args)',
      [
        ids,
        members.map(({ index }) => arrayText(args.map((vector) => vector[index]))),
        number,
        lane,
        group,
        arm.filing ? null : armId(production, arm),
        production.key.id,
        production.data.id,
        arm.conditions.map(({ id }) => id),
      ],
    );
    if (!arm.filing) continue;
    const [{ low, high }] = await rowsOf<{ low: string | null; high: string }>(
      client,
      fileSql(arm.filing, number, idsSql(ids)),
    );
    if (arm.filing.kind === 'range' && low !== null)
      extents = widen(extents, { [arm.filing.id]: [low.replace('NaN', '-Infinity'), high.replace('NaN', 'Infinity')] });
  }
  return extents;
}

export async function withdraw(client: Client, ids: readonly number[]): Promise<void> {
  await client.query(
    'WITH unfiled AS (DELETE FROM argus_private.filed WHERE profile = ANY ($1)) DELETE FROM argus_private.members WHERE profile = ANY ($1)',
    [ids],
  );
}
