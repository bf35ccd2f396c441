import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { Client } from '../database/database.js';
import { QueryError } from './core/errors.js';
import { DEFAULTS, type ProfileSpec } from './core/spec.js';
import { formatProfile } from './file-format.js';
import { checkPatterns, type Edit, editing, readStored, writeProfiles } from './save.js';

export interface ApplyOptions {
  /** Checks everything as a real run would, and changes nothing. */
  readonly dryRun?: boolean;
  /** Also removes the profiles of the connected role that are not among those given. Other roles' are never removed. */
  readonly prune?: boolean;
  readonly onProgress?: (done: number, total: number) => void;
}

const PROFILES_PER_STATEMENT = 500;
const DIFF_TIME_LIMIT_MS = 2000;

function refuseDuplicates(specs: readonly ProfileSpec[]): void {
  const seen = new Map<string, ProfileSpec>();
  for (const spec of specs) {
    const first = seen.get(spec.name);
    if (first)
      throw new QueryError(`the name is also that of ${first.origin?.file ?? 'an earlier profile'}`, {
        profile: spec.name,
        file: spec.origin?.file,
        hint: 'Rename one of them.',
      });
    seen.set(spec.name, spec);
  }
}

async function removeOthers(client: Client, specs: readonly ProfileSpec[]): Promise<Edit[]> {
  const others = await readStored(
    client,
    'owner = quote_ident(current_user)::regrole AND name NOT IN (SELECT unnest($1::text[]))',
    [specs.map(({ name }) => name)],
  );
  if (others.size > 0) await client.query('DELETE FROM argus.profiles WHERE name = ANY ($1)', [[...others.keys()]]);
  return [...others.values()].map(({ version, ...before }) => ({
    name: before.name,
    action: 'removed',
    version,
    before,
  }));
}

/** Makes the profiles exactly as given, in one transaction. A setting that is left out goes back to its default. */
export async function applyProfiles(
  client: Client,
  specs: readonly ProfileSpec[],
  { dryRun, prune, onProgress }: ApplyOptions = {},
): Promise<Edit[]> {
  refuseDuplicates(specs);
  const whole = specs.map((spec) => ({ ...DEFAULTS, ...spec }));
  await checkPatterns(client, whole, onProgress);
  return editing(
    client,
    specs,
    async () => {
      const removed = prune ? await removeOthers(client, specs) : [];
      const edits: Edit[] = [];
      while (edits.length < specs.length) {
        edits.push(
          ...(await writeProfiles(client, whole.slice(edits.length, edits.length + PROFILES_PER_STATEMENT), true)),
        );
        onProgress?.(edits.length, specs.length);
      }
      return [...edits, ...removed];
    },
    dryRun ? 'ROLLBACK' : 'COMMIT',
  );
}

type Text = Parameters<typeof formatProfile>[0];

/** A unified diff of two profiles, each written as a file. */
export function diffProfiles(name: string, before: Text | undefined, after: Text | undefined): string {
  const [from, to] = [before, after].map((profile) => (profile ? name : '/dev/null'));
  const [old, fresh] = [before, after].map((profile) => (profile ? formatProfile(profile) : ''));
  return (
    createTwoFilesPatch(from, to, old, fresh, undefined, undefined, {
      context: 3,
      headerOptions: FILE_HEADERS_ONLY,
      timeout: DIFF_TIME_LIMIT_MS,
    }) ?? `--- ${from}\n+++ ${to}\n(too different to compare)\n`
  );
}
