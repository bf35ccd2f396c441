import type { Column, Draft } from '../draft.js';
import type { Domain } from '../schema.js';
import { quote } from '../values.js';
import { equality } from './scalars.js';
import { search } from './text.js';

export const LISTED: Domain[] = ['texts', 'ints', 'jsonb', 'prose', 'text', 'turkish', 'device', 'account', 'int'];

/** A subquery that reads no table, but an array, a document, the words of a text, or a list of constants. */
export function listTerm(d: Draft, column: Column): string {
  const { sql, domain } = column;
  const word = () => quote(d.word());
  const ofText = (value: string) =>
    d.random.chance(0.5)
      ? equality(d, value, word)
      : d.random.pick([search(d, value, ''), `lower(${value}) = ${word()}`]);
  if (domain === 'texts') return some(d, `unnest(${sql})`, ofText, word);
  if (domain === 'ints') {
    const number = () => String(d.random.between(0, 40));
    return some(d, `unnest(${sql})`, (value) => equality(d, value, number), number);
  }
  if (domain === 'jsonb') return documentTerm(d, sql, ofText);
  if (['prose', 'text', 'turkish'].includes(domain) && d.random.chance(0.6)) {
    const rows = d.random.pick([
      `unnest(string_to_array(${sql}, ' '))`,
      `regexp_split_to_table(lower(${sql}), '\\s+')`,
      `string_to_table(${sql}, ${d.random.pick([`' '`, `'a'`, 'NULL'])})`,
    ]);
    return some(d, rows, ofText, word);
  }
  return constantsTerm(d, column);
}

function some(d: Draft, rows: string, test: (value: string) => string, constant?: () => string) {
  const { random } = d;
  const one = () => `${d.not()}(${test('w')})`;
  const from = () => `FROM ${rows} AS l (w) WHERE ${random.several(1, 2, one).join(random.pick([' OR ', ' AND ']))}`;
  return d.choose('list', {
    EXISTS: () => `${d.not()}EXISTS (SELECT ${random.pick(['', '1', 'w', 'w', 'count(*)'])} ${from()})`,
    count: () => `(SELECT count(*) ${from()}) ${random.pick(['> 0', '> 0', '>= 2', '= 0', '< 2'])}`,
    IN: !!constant && (() => `${constant()} ${d.not()}IN (SELECT ${random.pick([rows, `w FROM ${rows} AS l (w)`])})`),
  });
}

function documentTerm(d: Draft, sql: string, ofText: (value: string) => string) {
  const { random, values } = d;
  const at = (key: string, type: string) =>
    `CASE WHEN jsonb_typeof(${sql} -> '${key}') = '${type}' THEN ${sql} -> '${key}' END`;
  const ofJson = (value: string) =>
    random.pick([
      `${value} ${random.pick(['=', '@>', '<@'])} ${quote(values.jsonScalar())}`,
      `${value} @> '{"sku": ${values.text('int')}}'`,
      `${value} ->> 'sku' = '${values.text('int')}'`,
      `${value} ? ${quote(d.word())}`,
      ofText(`(${value} #>> '{}')`),
    ]);
  const array = () => at(random.pick(['labels', 'labels', 'items', 'mixed']), 'array');
  return d.choose('list of JSON', {
    elements: () => some(d, `jsonb_array_elements(${array()})`, ofJson),
    texts: () => some(d, `jsonb_array_elements_text(${array()})`, ofText, () => quote(d.word())),
    keys: () => some(d, `jsonb_object_keys(${at('mixed', 'object')})`, ofText),
  });
}

function constantsTerm(d: Draft, { sql, domain }: Column) {
  const { random, values } = d;
  const isText = ['prose', 'text', 'turkish'].includes(domain);
  const typed = (item: string) => (item === 'NULL' ? `NULL::${isText || domain === 'device' ? 'text' : 'int'}` : item);
  const items = random.several(1, 4, () => typed(random.chance(0.1) ? 'NULL' : values.typed(isText ? 'text' : domain)));
  const [array, rows] = [`ARRAY[${items.join(', ')}]`, `VALUES (${items.join('), (')})`];
  const test = () =>
    random.pick([
      `${sql} ${d.comparison()} w`,
      `${sql} IS NOT DISTINCT FROM w`,
      `w IS NULL OR ${sql} = w`,
      ...(isText ? [`strpos(${sql}, w) > 0`, `${sql} ^@ w`, `${sql} ILIKE '%' || replace(w, '\\', '') || '%'`] : []),
    ]);
  return d.choose('list of constants', {
    'IN VALUES': () => `${sql} ${d.not()}IN (${rows})`,
    'ANY or ALL': () => `${sql} ${d.comparison()} ${random.pick(['ANY', 'ALL'])} (SELECT unnest(${array}))`,
    'a row IN VALUES': () => `(${sql}, 1) IN (VALUES ${items.map((item, i) => `(${item}, ${i % 2})`).join(', ')})`,
    EXISTS: () => `EXISTS (SELECT FROM ${random.pick([`unnest(${array})`, `(${rows})`])} AS l (w) WHERE ${test()})`,
    array_position: () => `array_position(${array}, ${sql}) ${random.pick(['IS NOT NULL', 'IS NULL', '> 1'])}`,
  });
}
