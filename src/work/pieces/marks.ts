// Between two pieces a table may be altered or swapped for another, or a right revoked. The build must not read on.
import { sql } from 'kysely';
import type { Client } from '../../database/database.js';
import { movedOnError } from '../../database/failures.js';
import { queries } from '../../database/queries.js';

interface Mark {
  readonly role: number;
  readonly name: string;
  readonly mark: string;
}

export type Marks = readonly Mark[];

const MARK_NOW = sql<string>`argus_private.dependency_mark(role, name)`;

/** What the catalog says of all that some profiles use. */
export function readMarks(client: Client, ids: readonly number[]): Promise<Marks> {
  return queries(client)
    .selectFrom(sql<Omit<Mark, 'mark'>>`argus_private.dependencies_of(${ids})`.as('d'))
    .select(['role', 'name', MARK_NOW.as('mark')])
    .orderBy('role')
    .orderBy('name')
    .execute();
}

export async function requireMarks(client: Client, marks: Marks): Promise<void> {
  const known = sql<Mark>`json_to_recordset(${JSON.stringify(marks)})`;
  const changed = await queries(client)
    .selectFrom(known.as<'d'>(sql`d (role oid, name text, mark text)`))
    .select('name')
    .where('mark', '<>', MARK_NOW)
    .executeTakeFirst();
  if (changed) throw movedOnError('its tables or its rights keep changing');
}
