import { NotFoundError } from '../profiles/core/errors.js';
import type { Json } from '../profiles/core/rows.js';
import { ask, type Database } from './core/session.js';

export interface SilenceOptions {
  /** A name, in which `*` stands for anything. */
  profile: string;
  /** An interval as PostgreSQL reads it, such as `2 hours`. */
  duration: string;
  /** Only the alerts whose data contains this. JSON text keeps long numbers exact. */
  match?: Record<string, Json> | string;
  /** Now by default. */
  startsAt?: Date | string;
  reason?: string;
}

export interface Silence {
  id: number;
  profile: string;
  match: Record<string, Json>;
  startsAt: Date;
  endsAt: Date;
  reason: string | null;
  owner: string;
}

export async function addSilence(
  database: Database,
  { profile, duration, match = {}, startsAt, reason }: SilenceOptions,
): Promise<Silence> {
  const [silence] = await ask<Silence>(
    database,
    `
    INSERT INTO argus.silences AS s (profile, match, starts_at, ends_at, reason)
    VALUES ($1, $2, coalesce($3, now()), coalesce($3, now()) + $4::interval, $5) RETURNING s`,
    [profile, match, startsAt, duration, reason],
  );
  return silence;
}

export function listSilences(database: Database, { expired = false }: { expired?: boolean } = {}): Promise<Silence[]> {
  return ask(database, 'SELECT s FROM argus.silences s WHERE $1 OR ends_at > now() ORDER BY id', [expired]);
}

/** Its row stays, to explain what it withheld. */
export async function endSilence(database: Database, id: number): Promise<Silence> {
  const ended = await ask<Silence>(
    database,
    `
    UPDATE argus.silences s SET starts_at = least(starts_at, now()), ends_at = least(ends_at, now()) WHERE id = $1
    RETURNING s`,
    [id],
  );
  if (ended.length === 0) throw new NotFoundError(`you have no silence ${id}`, 'See "argus silence list".');
  return ended[0];
}
