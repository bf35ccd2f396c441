import { type Client, rowsOf } from '../../database/database.js';
import { NotFoundError } from './errors.js';
import { readSigned, type Signature } from './signature.js';
import type { Settings } from './spec.js';

export type ProfileState = 'pending' | 'active' | 'paused' | 'failed';
export type Strategy = 'incremental' | 'rerun';

export interface ProfileSummary extends Settings {
  readonly name: string;
  readonly owner: string;
  readonly version: number;
  readonly state: ProfileState;
  readonly strategy: Strategy | null;
  readonly reason: string | null;
  readonly error: string | null;
  readonly openAlerts: number;
}

export interface ProfileVersion extends Signature {
  readonly version: number;
  readonly query: string;
  readonly key: readonly string[] | null;
}

export interface SettingsChange extends Signature {
  readonly before: Readonly<Record<string, unknown>>;
  readonly after: Readonly<Record<string, unknown>>;
}

export interface Profile extends ProfileSummary {
  readonly query: string;
  readonly keyInUse: readonly string[] | null;
  readonly suppressed: number;
  /** Newest first, the present one included. */
  readonly versions: readonly ProfileVersion[];
  readonly changes: readonly SettingsChange[];
}

export interface ProfileFilter {
  /** Part of the name, in any case. */
  readonly search?: string;
  readonly state?: ProfileState;
  readonly limit?: number;
  readonly offset?: number;
}

const SUMMARY = `p.name, p.owner::text, p.version, s.state, s.strategy, s.reason, s.error, p.severity, p.key,
  p.every::text, p.backfill, p.enabled, p.description,
  (SELECT open_alerts::float8 FROM argus.profile_load l WHERE l.name = p.name) AS "openAlerts"`;

export function noSuchProfiles(names: readonly string[]): NotFoundError {
  return new NotFoundError(
    `There is no profile named ${names.map((name) => JSON.stringify(name)).join(' or ')}.`,
    '"argus list" shows the profiles that you may see.',
  );
}

/** The profiles that the connected role may see, in order of name. */
export function listProfiles(
  client: Client,
  { search, state, limit, offset }: ProfileFilter = {},
): Promise<ProfileSummary[]> {
  return rowsOf(
    client,
    `
    SELECT ${SUMMARY} FROM argus.profiles p JOIN argus.profile_status s USING (name)
    WHERE ($1::text IS NULL OR strpos(lower(p.name), lower($1)) > 0) AND ($2::text IS NULL OR s.state = $2)
    ORDER BY p.name LIMIT $3 OFFSET $4`,
    [search, state, limit, offset],
  );
}

export async function showProfile(client: Client, name: string): Promise<Profile> {
  const found = await rowsOf<Omit<Profile, 'versions' | 'changes'> & { id: string }>(
    client,
    `
    SELECT p.id, ${SUMMARY}, p.query, s.key AS "keyInUse", s.suppressed::float8 FROM argus.profiles p
    JOIN argus.profile_status s USING (name) WHERE name = $1`,
    [name],
  );
  if (found.length === 0) throw noSuchProfiles([name]);
  const [{ id, ...profile }] = found;
  return {
    ...profile,
    versions: await readSigned(
      client,
      'version, query, key',
      'argus.profile_versions WHERE profile_id = $1 ORDER BY version DESC',
      id,
    ),
    changes: await readSigned(
      client,
      'before, after',
      'argus.profile_changes WHERE profile_id = $1 ORDER BY seq DESC',
      id,
    ),
  };
}
