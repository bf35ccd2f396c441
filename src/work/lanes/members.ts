// Where each profile of a lane belongs, and its literals.
import type { Compiled } from '../../../rete/compile.js';
import { type Client, rowsOf } from '../../database/database.js';
import type { LaneMember } from '../matching/dispatchers.js';
import type { Layout } from './layout.js';

/** A profile, and its place among those that were compiled together. */
export interface Place {
  readonly id: number;
  readonly index: number;
}

export interface Enrolment extends LaneMember {
  readonly group: string;
}

export function enrolmentsOf(group: string, { production, args }: Compiled, places: readonly Place[]): Enrolment[] {
  return places.map(({ id, index }) => ({ id, group, production, args: args.map((vector) => vector[index]) }));
}

export async function enroll(client: Client, lane: number, members: readonly Enrolment[]): Promise<void> {
  await client.query(
    `INSERT INTO argus_private.members (profile, lane, part, args)
     SELECT id, $1, "group", args FROM json_to_recordset($2) AS m (id bigint, "group" bigint, args text[])`,
    [lane, JSON.stringify(members.map(({ id, group, args }) => ({ id, group, args })))],
  );
}

export async function withdraw(client: Client, ids: readonly number[]): Promise<void> {
  await client.query('DELETE FROM argus_private.members WHERE profile = ANY ($1)', [ids]);
}

export async function loadMembers(client: Client, lane: number, { parts }: Layout): Promise<LaneMember[]> {
  const rows = await rowsOf<{ id: number; group: string; args: string[] }>(
    client,
    'SELECT profile::float8 AS id, part::text AS "group", args FROM argus_private.members WHERE lane = $1',
    [lane],
  );
  return rows.flatMap(({ id, group, args }) => {
    const production = parts.group.get(group)?.production;
    return production ? [{ id, production, args }] : [];
  });
}

export async function moveMembers(client: Client, ids: readonly number[], lane: number): Promise<void> {
  await client.query('UPDATE argus_private.members SET lane = $1 WHERE profile = ANY ($2)', [lane, ids]);
}
