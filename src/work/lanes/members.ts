// Where each profile of a lane belongs, and its literals.
import { sql } from 'kysely';
import type { Compiled } from '../../../rete/compile.js';
import type { Client } from '../../database/database.js';
import { anyOf, queries } from '../../database/queries.js';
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
  const rows = JSON.stringify(members.map(({ id, group, args }) => ({ id, part: group, args })));
  await queries(client)
    .insertInto('argus_private.members')
    .columns(['profile', 'lane', 'part', 'args'])
    .expression(
      sql`SELECT id, ${lane}, part, args FROM json_to_recordset(${rows}) AS m (id bigint, part bigint, args text[])`,
    )
    .execute();
}

export async function withdraw(client: Client, ids: readonly number[]): Promise<void> {
  await queries(client).deleteFrom('argus_private.members').where('profile', '=', anyOf(ids)).execute();
}

export async function loadMembers(client: Client, lane: number, { parts }: Layout): Promise<LaneMember[]> {
  const rows = await queries(client)
    .selectFrom('argus_private.members')
    .select((eb) => ['profile as id', eb.cast<string>('part', 'text').as('group'), 'args'])
    .where('lane', '=', lane)
    .execute();
  return rows.flatMap(({ id, group, args }) => {
    const production = parts.group.get(group)?.production;
    return production ? [{ id, production, args }] : [];
  });
}

export async function moveMembers(client: Client, ids: readonly number[], lane: number): Promise<void> {
  await queries(client).updateTable('argus_private.members').set({ lane }).where('profile', '=', anyOf(ids)).execute();
}
