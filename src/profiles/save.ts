import pg from 'pg';
import { type Client, rowsOf, transaction } from '../database/database.js';
import { QueryError } from './core/errors.js';
import { locate } from './core/locate.js';
import { DEFAULTS, type ProfileSpec, SETTINGS, type Settings } from './core/spec.js';
import { isSameQuery } from './same-query.js';
import { lockProfiles } from './switch.js';

export interface Stored extends Settings {
  readonly name: string;
  readonly query: string;
}

export interface Edit {
  readonly name: string;
  readonly action: 'created' | 'updated' | 'unchanged' | 'removed';
  /** The profile's version after the edit. Only a new query or key raises it. */
  readonly version: number;
  readonly before?: Stored;
  readonly after?: Stored;
}

export interface SaveOptions {
  /** False refuses to overwrite a profile of the same name. The default is true. */
  readonly replace?: boolean;
}

type Versioned = Stored & { readonly version: number };

const FIELDS = ['query', ...SETTINGS] as const;
/** Registration has the last word. This only spares most queries a second look. */
const MAY_BE_PATTERN = /\b(match_recognize|pattern|path)\s*([('$]|--|\/\*|e')/i;
const GIVEN =
  'json_to_recordset($1) AS g (name text, query text, severity text, key text[], every interval, ' +
  'backfill boolean, enabled boolean, description text)';
const INSERT = `INSERT INTO argus.profiles (name, ${FIELDS.join()}) SELECT name, ${FIELDS.join()}
  FROM ${GIVEN} ON CONFLICT (name) DO NOTHING RETURNING name, version`;
const UPDATE = `UPDATE argus.profiles p SET (${FIELDS.join()}) = (${FIELDS.map((field) => `g.${field}`).join()})
  FROM ${GIVEN} WHERE p.name = g.name RETURNING p.name, p.version`;

export async function readStored(
  client: Client,
  condition: string,
  values: unknown[],
): Promise<Map<string, Versioned>> {
  const rows = await rowsOf<Versioned>(
    client,
    `
    SELECT name, version, query, severity, key, every::text, backfill, enabled, description FROM argus.profiles
    WHERE ${condition} ORDER BY name`,
    values,
  );
  return new Map(rows.map((row) => [row.name, row]));
}

/** `5 min` and `00:05:00` are one interval, so each is compared as PostgreSQL prints it. */
async function printIntervals(client: Client, specs: readonly ProfileSpec[]): Promise<Map<string, string>> {
  const printed = new Map<string, string>();
  for (const { name, every, origin } of specs) {
    if (typeof every !== 'string' || printed.has(every)) continue;
    const [{ text }] = await rowsOf<{ text: string }>(client, 'SELECT $1::interval::text AS text', [every]).catch(
      (error: unknown) => {
        if (!(error instanceof pg.DatabaseError && error.code?.startsWith('22'))) throw error;
        throw new QueryError(`"every" is ${JSON.stringify(every)}, which is not an interval`, {
          ...origin?.settings?.every,
          profile: name,
          code: error.code,
          hint: 'Write it like "5 minutes".',
        });
      },
    );
    printed.set(every, text);
  }
  return printed;
}

async function compare(client: Client, specs: readonly ProfileSpec[], replace: boolean): Promise<Edit[]> {
  const intervals = await printIntervals(client, specs);
  const stored = await readStored(client, 'name = ANY ($1)', [replace ? specs.map(({ name }) => name) : []]);
  return specs.map((spec): Edit => {
    const { name } = spec;
    const { version, ...before } = stored.get(name) ?? { version: 0, name, query: '', ...DEFAULTS };
    const given = {
      ...spec,
      every: spec.every && intervals.get(spec.every),
      query: isSameQuery(spec.query, before.query) ? before.query : spec.query,
    };
    const changed = FIELDS.filter(
      (field) => given[field] !== undefined && JSON.stringify(given[field]) !== JSON.stringify(before[field]),
    );
    const after = { ...before, ...Object.fromEntries(changed.map((field) => [field, given[field]])) };
    return version === 0
      ? { name, action: 'created', version, after }
      : { name, action: changed.length > 0 ? 'updated' : 'unchanged', version, before, after };
  });
}

/** Creates or edits profiles inside the caller's transaction, and leaves alone those that are already as given. */
export async function writeProfiles(client: Client, specs: readonly ProfileSpec[], replace: boolean): Promise<Edit[]> {
  const edits = await compare(client, specs, replace);
  const versions = new Map<string, number>();
  for (const [action, statement] of [
    ['updated', UPDATE],
    ['created', INSERT],
  ]) {
    const some = edits.filter((edit) => edit.action === action);
    if (some.length === 0) continue;
    if (action === 'updated')
      await lockProfiles(
        client,
        some.map(({ name }) => name),
      );
    for (const { name, version } of await rowsOf<Versioned>(client, statement, [
      JSON.stringify(some.map(({ after }) => after)),
    ]))
      versions.set(name, version);
  }
  const taken = specs.find(({ name }, i) => edits[i].action === 'created' && !versions.has(name));
  if (taken) {
    const hint = replace
      ? 'It may belong to another role. Choose another name.'
      : 'Choose another name, or replace it.';
    throw new QueryError('a profile of that name already exists', {
      profile: taken.name,
      file: taken.origin?.file,
      code: '23505',
      hint,
    });
  }
  return edits.map((edit) => ({ ...edit, version: versions.get(edit.name) ?? edit.version }));
}

/**
 * Registration cannot parse a row pattern, and would leave a faulty one to fail later. Call it outside a transaction.
 */
export async function checkPatterns(
  client: Client,
  specs: readonly ProfileSpec[],
  onProgress?: (done: number, total: number) => void,
): Promise<void> {
  const likely = specs.filter(({ query }) => MAY_BE_PATTERN.test(query));
  if (likely.length === 0) return;
  const changed = (await compare(client, likely, true)).flatMap(({ before, after }, i) =>
    before?.query === after?.query && String(before?.key) === String(after?.key)
      ? []
      : [{ ...likely[i], key: after?.key }],
  );
  if (changed.length > 0) await (await import('./trial.js')).tryPatterns(client, changed, onProgress);
}

/** Runs `work` in a transaction, and turns registration's refusal of one of `specs` into a QueryError. */
export async function editing<T>(
  client: Client,
  specs: readonly ProfileSpec[],
  work: () => Promise<T>,
  end = 'COMMIT',
): Promise<T> {
  try {
    return await transaction(client, work, 'BEGIN', end);
  } catch (error) {
    throw await locate(client, specs, error);
  }
}

/** Creates a profile, or edits the one of that name. A setting that is left out stays as it is. */
export async function saveProfile(
  client: Client,
  spec: ProfileSpec,
  { replace = true }: SaveOptions = {},
): Promise<Edit> {
  await checkPatterns(client, [spec]);
  const [edit] = await editing(client, [spec], () => writeProfiles(client, [spec], replace));
  return edit;
}
