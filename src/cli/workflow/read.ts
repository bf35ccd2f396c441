import type { Client } from '../../database/database.js';
import { diffProfiles } from '../../profiles/apply.js';
import { listProfiles, type Profile, type ProfileFilter, showProfile } from '../../profiles/core/read.js';
import { formatProfile } from '../../profiles/file-format.js';
import { report } from '../core/output.js';
import { fields, signed, table } from './format.js';

export interface ShowFlags {
  history?: boolean;
  sql?: boolean;
}

export async function list(client: Client, filter: ProfileFilter): Promise<void> {
  const profiles = await listProfiles(client, filter);
  report(profiles, () =>
    profiles.length === 0
      ? 'No profiles.'
      : table([
          ['name', 'state', 'strategy', 'severity', 'version', 'open', 'owner', 'note'],
          ...profiles.map((p) => [
            p.name,
            p.state,
            p.strategy,
            p.severity,
            p.version,
            p.openAlerts,
            p.owner,
            p.error ?? p.reason,
          ]),
        ]),
  );
}

function describe(profile: Profile): string {
  const {
    name,
    description,
    state,
    error,
    strategy,
    reason,
    severity,
    keyInUse,
    key,
    every,
    backfill,
    owner,
    version,
    versions,
    openAlerts,
    suppressed,
  } = profile;
  const edited = versions.slice(0, 1).map(signed).join();
  return `${fields({
    name,
    description,
    state,
    error,
    strategy,
    reason,
    severity,
    key: (keyInUse ?? key)?.join(', '),
    every,
    backfill,
    owner,
    version,
    edited,
    'open alerts': openAlerts,
    'silent rows': suppressed,
  })}\n\n${profile.query}`;
}

function describeHistory({ name, versions, changes }: Profile): string {
  const entries = [
    ...changes.map((change) => ({
      ...change,
      text:
        Object.keys(change.after)
          .map(
            (setting) =>
              `\n${setting}: ${JSON.stringify(change.before[setting])} -> ${JSON.stringify(change.after[setting])}`,
          )
          .join('') + '\n',
    })),
    ...versions.map((version, i) => ({
      ...version,
      text: `  version ${version.version}\n${diffProfiles(name, versions.at(i + 1), version)}`,
    })),
  ];
  return entries
    .sort((a, b) => b.at.getTime() - a.at.getTime())
    .map((entry) => signed(entry) + entry.text)
    .join('\n')
    .trimEnd();
}

export async function show(client: Client, name: string, { history, sql }: ShowFlags): Promise<void> {
  const profile = await showProfile(client, name);
  report(profile, () =>
    sql ? formatProfile(profile).trimEnd() : history ? describeHistory(profile) : describe(profile),
  );
}
