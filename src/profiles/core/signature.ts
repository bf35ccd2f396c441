import { type Client, rowsOf } from '../../database/database.js';

/** `actor` is the role whose rights were used, and `login` the one that connected. */
export interface Signature {
  readonly actor: string;
  readonly login: string;
  readonly at: Date;
}

/** Times travel as JSON, because `pg` can read them only under the ISO DateStyle, and the connection is the user's. */
export async function readSigned<T extends Signature>(
  client: Client,
  columns: string,
  from: string,
  id: string,
): Promise<T[]> {
  const rows = await rowsOf<Omit<T, 'at'> & { at: string }>(
    client,
    `SELECT ${columns}, actor, login, to_json(at) AS at FROM ${from}`,
    [id],
  );
  return rows.map((row) => ({ ...row, at: new Date(row.at) }) as unknown as T);
}
