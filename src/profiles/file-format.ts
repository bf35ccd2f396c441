// A profile as a .sql file: comments such as "-- severity: high", then the query.
import { type Fault, QueryError } from './core/errors.js';
import { DEFAULTS, type ProfileSpec, SETTINGS, type Settings } from './core/spec.js';

type Header = Settings & { readonly name: string };

/** Blank space and comments. A nested comment counts as part of the query. */
const HEADER = /(?:\s|--.*|\/\*(?:(?!\/\*|\*\/)[^])*\*\/)/y;
const SETTING = /^(?<lead>\s*--+\s*)(?<word>[A-Za-z][\w-]*)\s*(?<sign>:(?!\/\/)|=)(?<value>.*)/;
const KEY_COLUMN = /\s*(?:"(?<quoted>(?:[^"]|"")+)"|(?<bare>[^\s",]+))\s*(?:,|$)/gy;

function parseBoolean(text: string): boolean {
  if (!/^(true|yes|on|false|no|off)$/i.test(text)) throw new Error('must be true or false');
  return /^(true|yes|on)$/i.test(text);
}

/** As in SQL, a name is in small letters unless it is quoted. */
export function parseKey(text: string): string[] | null {
  const list = text.replace(/^[{[(](.*)[)\]}]$/, '$1').trim();
  const columns = [...list.matchAll(KEY_COLUMN)];
  if (columns.map(([whole]) => whole).join('') !== list)
    throw new Error('must be column names with commas between them');
  const names = columns.map(
    ({ groups }) =>
      groups?.quoted?.replaceAll('""', '"') ?? (groups?.bare ?? '').replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  );
  return names.length > 0 ? names : null;
}

const orNull = (text: string): string | null => text || null;
const PARSERS: { readonly [Name in keyof Header]: (text: string) => Header[Name] } = {
  name: (text) => text,
  severity: orNull,
  key: parseKey,
  every: orNull,
  backfill: parseBoolean,
  enabled: parseBoolean,
  description: orNull,
};
const isSetting = (word: string): word is keyof Header => Object.hasOwn(PARSERS, word);

function headerLength(text: string): number {
  let length = (HEADER.lastIndex = 0);
  while (HEADER.test(text)) length = HEADER.lastIndex;
  return length;
}

function parseHeader(header: string, file: string): { values: Partial<Header>; places: Record<string, Fault> } {
  const values: Record<string, unknown> = {};
  const places: Record<string, Fault> = {};
  for (const [i, excerpt] of header.split('\n').entries()) {
    const found = SETTING.exec(excerpt)?.groups;
    const place = { file, line: i + 1, column: (found?.lead.length ?? 0) + 1, excerpt };
    if (!found) {
      const word = /^[\s/*]*(\w+)\s*:/.exec(excerpt)?.[1].toLowerCase() ?? '';
      if (isSetting(word))
        throw new QueryError(`"${word}" is inside /* */, where settings are not read`, {
          ...place,
          hint: 'Start its line with -- instead.',
        });
      continue;
    }
    const word = found.word.toLowerCase();
    if (!isSetting(word)) {
      if (found.sign === '=') continue;
      throw new QueryError(`"${found.word}" is not a setting`, {
        ...place,
        hint: `The settings are ${Object.keys(PARSERS).join(', ')}. Put a remark like this inside /* */.`,
      });
    }
    if (word in places) throw new QueryError(`"${word}" is set twice`, { ...place, hint: 'Keep one of the lines.' });
    places[word] = place;
    try {
      values[word] = PARSERS[word](found.value.trim());
    } catch (error) {
      throw new QueryError(`"${word}" ${(error as Error).message}`, place);
    }
  }
  return { values, places };
}

/**
 * The header is no part of the query, so a change to it makes no new version.
 * A setting that it leaves out has its default.
 */
export function parseProfile(source: string, file: string, name: string): ProfileSpec {
  const text = source.replace(/\r\n?/g, '\n');
  const start = headerLength(text);
  const header = text.slice(0, start);
  const { values, places } = parseHeader(header, file);
  const lines = header.split('\n');
  // A comment before the query on its first line becomes blanks, so that columns still count as in the file.
  const query = (lines[lines.length - 1].replace(/\S/gu, ' ') + text.slice(start)).trimEnd();
  return { name, ...DEFAULTS, ...values, query, origin: { file, line: lines.length, settings: places } };
}

export function formatProfile(profile: Partial<Settings> & { readonly query: string }): string {
  const column = (name: string): string => (/^[a-z_][a-z\d_]*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`);
  const header = SETTINGS.flatMap((setting) => {
    const value = profile[setting] ?? DEFAULTS[setting];
    return value === null || value === DEFAULTS[setting]
      ? []
      : [
          `-- ${setting}: ` +
            (typeof value === 'object' ? value.map(column).join(', ') : String(value)).replace(/[\r\n]+/g, ' ') +
            '\n',
        ];
  });
  return `${header.join('')}${profile.query}\n`;
}
