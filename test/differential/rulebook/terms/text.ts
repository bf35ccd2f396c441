import type { Column, Draft } from '../draft.js';
import type { Domain } from '../schema.js';
import { quote } from '../values.js';
import { regularExpression } from './regex.js';
import { equality } from './scalars.js';

export const TEXTS: Domain[] = ['text', 'prose', 'varchar', 'char', 'bytewise', 'turkish', 'citext', 'loose'];

export function textTerm(d: Draft, column: Column) {
  const { random, features } = d;
  const { sql, domain } = column;
  d.constructs.add(`text column: ${domain}`);
  if (domain === 'loose') return looseTerm(d, sql);
  if (features.icu && random.chance(0.03)) return looseTerm(d, `(${sql} COLLATE loose)`);
  if (random.chance(0.85)) return search(d, sql, '');
  const collate = ` COLLATE "${random.pick(features.icu ? ['C', 'tr-x-icu', 'und-x-icu', 'lt-x-icu'] : ['C'])}"`;
  return d.choose('collation', {
    'on the column': () => search(d, `(${sql}${collate})`, ''),
    'on the literal': () => search(d, sql, collate),
  });
}

/** Most searches refuse a nondeterministic collation. */
function looseTerm(d: Draft, sql: string) {
  return d.choose('nondeterministic', {
    equality: () => equality(d, sql, () => quote(d.word())),
    ANY: () => `${sql} = ANY (ARRAY[${d.list(() => quote(d.word()))}])`,
    order: () => `${sql} ${d.comparison()} ${quote(d.word())}`,
    overridden: !sql.includes('COLLATE') && (() => search(d, `(${sql} COLLATE "C")`, '')),
    LIKE: d.features.looseSearch && (() => `${sql}::text LIKE ${quote(likePattern(d))}`),
    strpos: d.features.looseSearch && (() => `strpos(${sql}::text, ${quote(d.word())}) > 0`),
  });
}

/** A test of any text expression. `collate` follows each literal. */
export function search(d: Draft, value: string, collate: string): string {
  const { random } = d;
  const [sql, fold] = folded(d, value);
  const literal = (text: string) => `${quote(fold(text))}${collate}`;
  const like = () => `${d.not()}${random.pick(['LIKE', 'ILIKE'])}`;
  const patterns = () => `ARRAY[${d.list(() => literal(likePattern(d)))}]`;
  const regex = () => `${quote(regularExpression(d))}${collate}`;
  const found = () => random.pick(['> 0', '> 0', '> 0', '>= 1', '<> 0', '= 1', '= 0', '>= 0', '< 3', '> 2']);
  const word = d.word();
  return d.choose('text', {
    LIKE: () => `${sql} ${d.not()}LIKE ${literal(likePattern(d))}`,
    ILIKE: () => `${sql} ${d.not()}ILIKE ${literal(likePattern(d))}`,
    ESCAPE: () => {
      const escape = random.pick(['!', '#', '', '%', '_', 'é']);
      return `${sql} ${like()} ${quote(likePattern(d, escape))}${collate} ESCAPE '${escape}'`;
    },
    'LIKE ANY': () => `${sql} ${like()} ANY (${random.chance(0.05) ? `'{}'::text[]` : patterns()})`,
    'LIKE ALL': () => `${sql} ${like()} ALL (${random.chance(0.1) ? `'{}'::text[]` : patterns()})`,
    strpos: () =>
      random.chance(0.5)
        ? `strpos(${sql}, ${literal(d.fragment())}) ${found()}`
        : `position((${literal(d.fragment())}) IN ${sql}) ${found()}`,
    prefix: () =>
      random.pick([
        `starts_with(${sql}, ${literal(d.fragment())})`,
        `${sql}::text ^@ ${literal(d.fragment())}`,
        `${random.pick(['left', 'right'])}(${sql}, ${[...word].length}) = ${literal(word)}`,
      ]),
    'SIMILAR TO': () => `${sql} ${d.not()}SIMILAR TO ${literal(similarPattern(d))}`,
    '~': () => `${sql} ${random.pick(['~', '~', '~', '!~'])} ${regex()}`,
    '~*': () => `${sql} ${random.pick(['~*', '~*', '~*', '!~*'])} ${regex()}`,
    '~ ANY': () => `${sql} ${random.pick(['~', '~*'])} ${random.pick(['ANY', 'ANY', 'ALL'])} (ARRAY[${d.list(regex)}])`,
    'a function with a regular expression': () => {
      const [pattern, flags] = [regex(), quote(random.pick(['i', 'c', '', 'in']))];
      const isThere = random.pick(['IS NOT NULL', 'IS NOT NULL', 'IS NULL']);
      return random.pick([
        `regexp_like(${sql}::text, ${pattern}, ${flags})`,
        `regexp_match(${sql}::text, ${pattern}${random.pick(['', `, ${flags}`])}) ${isThere}`,
        `substring(${sql}::text FROM ${pattern}) ${random.pick([isThere, `<> ''`])}`,
        `regexp_substr(${sql}::text, ${pattern}, ${random.between(1, 2)}, 1, ${flags}) ${isThere}`,
        `regexp_count(${sql}::text, ${pattern}, ${random.between(1, 2)}, ${flags}) ${found()}`,
        `regexp_instr(${sql}::text, ${pattern}) ${found()}`,
      ]);
    },
    'among its words': () =>
      random.pick([
        `${literal(word)} = ANY (string_to_array(${sql}::text, ' '))`,
        `regexp_split_to_array(${sql}::text, ` +
          `'\\s') ${random.pick(['&&', '@>'])} ARRAY[${d.list(() => literal(d.word()))}, '']`,
      ]),
    equality: () => equality(d, sql, () => `(${literal(d.word())})`),
    order: () => `${sql} BETWEEN (${literal(word)}) AND (${literal(`${word}z`)})`,
    'column as the needle': () => `strpos(${literal(`${word} ${d.word()}`)}, ${sql}) > 0`,
  });
}

const CASES: [name: string, fold: (text: string) => string][] = [
  ['', (text) => text],
  ['lower', (text) => text.toLowerCase()],
  ['upper', (text) => text.toUpperCase()],
];

function piece({ random }: Draft, value: string) {
  const sql = `(${value})::text`;
  return random.pick([
    `${random.pick(['left', 'right'])}(${sql}, ${random.between(-3, 12)})`,
    `substr(${sql}, ${random.between(1, 3)})`,
    `split_part(${sql}, ' ', ${random.pick([1, 1, 2, -1])})`,
    `trim(${sql})`,
    `substring(${sql} FROM '\\S+')`,
    `(regexp_match(${sql}, '(\\S+)$'))[1]`,
    `(string_to_array(${sql}, ' '))[1]`,
  ]);
}

/** The value under a change of case, and the change that its literals mostly get too. */
function folded(d: Draft, sql: string): [string, (text: string) => string] {
  if (d.random.chance(0.6)) return [sql, (text) => text];
  const matching = d.random.chance(0.85);
  return d.choose<[string, (text: string) => string]>('text under', {
    lower: () => [`lower(${sql})`, (text) => (matching ? text.toLowerCase() : text)],
    upper: () => [`upper(${sql})`, (text) => (matching ? text.toUpperCase() : text)],
    'a piece': () => {
      const [change, fold] = d.random.pick(CASES);
      return [d.random.chance(0.5) ? `${change}(${piece(d, sql)})` : piece(d, `${change}(${sql})`), fold];
    },
    'a default': () => [`coalesce(${sql}, ${quote(d.word())})`, (text) => text],
    'another function': () => [
      d.random.pick([`btrim(${sql})`, `coalesce(${sql}, '')`, `(${sql} || '/')`, `replace(${sql}::text, ' ', '')`]),
      (text) => text,
    ],
  });
}

function likePattern(d: Draft, escape = '\\') {
  const { random } = d;
  const wildcard = (mark: string) => (mark === escape ? '' : mark);
  const letter = (text: string) => {
    if (random.chance(0.04)) return wildcard(random.pick(['_', '_', '%']));
    const isSpecial = text === escape || ('%_'.includes(text) && random.chance(0.8));
    return isSpecial || random.chance(0.03) ? escape + text : text;
  };
  const parts = random.several(1, random.pick([1, 1, 1, 2]), () => [...d.fragment()].map(letter).join(''));
  const end = () => wildcard(random.pick(['%', '%', '%', '%', '%', '', '', '_%']).replace(escape || '?', ''));
  return end() + parts.join(wildcard('%')) + end();
}

function similarPattern(d: Draft) {
  const word = () => d.word().replace(/[\\%_|*+?{}()[\]]/g, '\\$&');
  return d.random.pick([
    `%${word()}%`,
    `%(${word()}|${word()})%`,
    `${word()}%|%${word()}`,
    `%(${word()})?${word()}_*`,
    `%${word()}q{0,2}[ /0-9]%`,
  ]);
}
