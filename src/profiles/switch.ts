// Each of these is all or nothing: a misspelt name changes none of the others.
import { type Client, rowsOf, transaction } from '../database/database.js';
import { noSuchProfiles } from './core/read.js';

/** A reader sees profiles that it may not change, and row security leaves those out of a write without a word. */
export async function lockProfiles(client: Client, names: readonly string[]): Promise<void> {
  const rows = await rowsOf<{ name: string }>(
    client,
    'SELECT name FROM argus.profiles WHERE name = ANY ($1) ORDER BY id FOR UPDATE',
    [names],
  );
  const locked = new Set(rows.map(({ name }) => name));
  const others = names.filter((name) => !locked.has(name));
  if (others.length === 0) return;
  const foreign = (
    await rowsOf<{ name: string; owner: string }>(
      client,
      'SELECT name, owner::text FROM argus.profiles WHERE name = ANY ($1) LIMIT 1',
      [others],
    )
  ).at(0);
  if (!foreign) throw noSuchProfiles(others);
  throw Object.assign(new Error(`Profile "${foreign.name}" belongs to ${foreign.owner}.`), {
    code: '42501',
    hint: 'Only that role and its members may change it.',
  });
}

function change(client: Client, names: readonly string[], statement: string): Promise<string[]> {
  return transaction(client, async () => {
    await lockProfiles(client, names);
    return (await rowsOf<{ name: string }>(client, `${statement} RETURNING name`, [names]))
      .map(({ name }) => name)
      .sort();
  });
}

/** Returns the names of those that were running. */
export function pauseProfiles(client: Client, names: readonly string[]): Promise<string[]> {
  return change(client, names, 'UPDATE argus.profiles SET enabled = false WHERE name = ANY ($1) AND enabled');
}

/** Returns the names of those that were paused. */
export function resumeProfiles(client: Client, names: readonly string[]): Promise<string[]> {
  return change(client, names, 'UPDATE argus.profiles SET enabled = true WHERE name = ANY ($1) AND NOT enabled');
}

/** Their alerts are resolved and kept, and so are their versions. */
export function removeProfiles(client: Client, names: readonly string[]): Promise<string[]> {
  return change(client, names, 'DELETE FROM argus.profiles WHERE name = ANY ($1)');
}
