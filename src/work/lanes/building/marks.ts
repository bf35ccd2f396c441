// Between two pieces a table may be altered or swapped for another, or a right revoked. The build must not read on.
import { type Client, valueOf } from '../../../database/database.js';
import { movedOnError } from '../../../database/failures.js';

export type Marks = readonly { readonly role: string; readonly name: string; readonly mark: string }[];

/** What the catalog says of all that some profiles use. */
export function readMarks(client: Client, ids: readonly number[]): Promise<Marks> {
  return valueOf<Marks>(
    client,
    `SELECT coalesce(json_agg(d ORDER BY role, name), '[]')
     FROM (SELECT *, argus_private.dependency_mark(role, name) AS mark FROM argus_private.dependencies_of($1)) AS d`,
    [ids],
  );
}

export async function requireMarks(client: Client, marks: Marks): Promise<void> {
  const hasChanged = await valueOf<boolean>(
    client,
    `SELECT EXISTS (SELECT FROM json_to_recordset($1) AS d (role oid, name text, mark text)
                    WHERE mark <> argus_private.dependency_mark(role, name))`,
    [JSON.stringify(marks)],
  );
  if (hasChanged) throw movedOnError('its tables or its rights keep changing');
}
