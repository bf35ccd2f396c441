import type { Client } from '../../database/database.js';
import { applyProfiles, diffProfiles } from '../../profiles/apply.js';
import { QueryError } from '../../profiles/core/errors.js';
import { readProfiles } from '../../profiles/files.js';
import { type Edit, saveProfile } from '../../profiles/save.js';
import { pauseProfiles, removeProfiles, resumeProfiles } from '../../profiles/switch.js';
import { EXIT } from '../core/exit.js';
import { report } from '../core/output.js';
import { followBuild } from './follow-build.js';
import { Progress } from './progress.js';
import { readSource } from './source.js';

export interface AddFlags {
  severity?: string;
  description?: string;
  key?: string;
  every?: string;
  backfill?: boolean;
  paused?: boolean;
  replace?: boolean;
  wait?: boolean;
}

export interface ApplyFlags {
  dryRun?: boolean;
  check?: boolean;
  prune?: boolean;
}

const ACTIONS = ['created', 'updated', 'removed', 'unchanged'] as const;
const SWITCHES = { paused: pauseProfiles, resumed: resumeProfiles, removed: removeProfiles };

function describeEdit({ action, name, version }: Edit): string {
  return `${action} ${name} (version ${version})`;
}

export async function add(
  client: Client,
  first: string,
  second: string | undefined,
  { key, paused, replace = false, wait = true, ...settings }: AddFlags,
): Promise<void> {
  const source = await readSource(second ?? first, key);
  const name = second === undefined ? source.name : first;
  if (name === undefined)
    throw new QueryError('a profile needs a name and a query', {
      hint: 'Write "argus add NAME QUERY", or "argus add FILE".',
    });
  const edit = await saveProfile(
    client,
    { ...source, ...settings, ...(paused && { enabled: false }), name },
    { replace },
  );
  report(edit, () => describeEdit(edit));
  if (wait) await followBuild(client, name);
}

export async function apply(client: Client, folder: string, { check, prune, ...flags }: ApplyFlags): Promise<void> {
  const dryRun = Boolean(flags.dryRun ?? check);
  const progress = new Progress();
  const onProgress = (done: number, total: number): void => progress.update('checking profiles', done, total);
  const edits = await applyProfiles(client, readProfiles(folder), { dryRun, prune, onProgress }).finally(() =>
    progress.stop(),
  );
  const changes = edits
    .filter(({ action }) => action !== 'unchanged')
    .map((edit) => ({ ...edit, diff: dryRun ? diffProfiles(edit.name, edit.before, edit.after) : undefined }));
  const counts = Object.fromEntries(
    ACTIONS.map((action) => [action, edits.filter((edit) => edit.action === action).length]),
  );
  const summary = ACTIONS.map((action) => `${counts[action]} ${action}`).join(', ');
  report({ dryRun, ...counts, changes }, () =>
    [
      ...changes.map((edit) => edit.diff ?? describeEdit(edit)),
      dryRun ? `Dry run, so nothing was changed. Otherwise: ${summary}.` : `${summary}.`,
    ].join('\n'),
  );
  if (check && changes.length > 0) process.exitCode = EXIT.different;
}

export async function switchProfiles(client: Client, done: keyof typeof SWITCHES, names: string[]): Promise<void> {
  const changed = new Set(await SWITCHES[done](client, names));
  const outcomes = [...new Set(names)].map((name) => ({ name, action: changed.has(name) ? done : 'unchanged' }));
  report(outcomes, () => outcomes.map(({ action, name }) => `${action} ${name}`).join('\n'));
}
