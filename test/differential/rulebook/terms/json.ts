import type { Column, Draft } from '../draft.js';
import { quote } from '../values.js';
import { equality } from './scalars.js';
import { search } from './text.js';

export function jsonTerm(d: Draft, { sql }: Column) {
  const { random, values } = d;
  const key = () => quote(random.chance(0.7) ? d.word() : random.pick(['score', 'labels', 'device', 'id', '1']));
  const holder = () => random.pick([sql, sql, `${sql} -> 'labels'`, `${sql} -> 'mixed'`]);
  const name = () => random.pick([`(${sql} #>> '{device,os,name}')`, `(${sql} -> 'labels' ->> 0)`]);
  const member = () =>
    random.pick([
      `${sql} -> 'mixed'`,
      `${sql}['mixed']`,
      `${sql} #> '{labels,-1}'`,
      `${sql}['labels']['0']`,
      `${sql} #> '{mixed}'`,
    ]);
  const deviceId = () =>
    random.pick([
      `${sql} -> 'device' ->> 'id'`,
      `${sql} #>> '{device,id}'`,
      `jsonb_extract_path_text(${sql}, 'device', 'id')`,
      `${sql}['device']['id'] #>> '{}'`,
    ]);
  return d.choose('json', {
    '->> equality': () => equality(d, `(${deviceId()})`, () => d.untyped('device')),
    '->> of a number': () => `${sql} ->> 'mixed' IN (${d.list(() => quote(random.pick(['1', '1.0', '100', 'true'])))})`,
    '->> search': () => search(d, name(), ''),
    '-> equality': () => `${member()} = ${quote(values.jsonValue())}`,
    '@>': () => `${sql} @> ${quote(part(d))}`,
    '<@': () => random.pick([`${quote(part(d))} <@ ${sql}`, `${holder()} <@ ${quote(values.jsonArray())}`]),
    '@> below the top': () => `${holder()} @> ${quote(random.chance(0.5) ? values.jsonScalar() : values.jsonValue())}`,
    '@> ANY': () => `${sql} @> ANY (ARRAY[${d.list(() => quote(part(d)))}]::jsonb[])`,
    '?': () => `${holder()} ? ${key()}`,
    '?| and ?&': () =>
      `${holder()} ${random.pick(['?|', '?|', '?&'])} ARRAY[${random.chance(0.1) ? '' : d.list(key)}]::text[]`,
    '@?': () => `${sql} @? ${quote(`${random.pick(['', '', 'strict '])}$ ? (${condition(d, '@')})`)}`,
    '@? of a predicate': () => `${sql} @? ${quote(condition(d, '$'))}`,
    'a function': () =>
      random.pick([
        `jsonb_path_exists(${sql}, ${quote(`$ ? (${condition(d, '@')})`)})`,
        `jsonb_path_match(${sql}, ${quote(condition(d, '$'))})`,
        `jsonb_exists(${holder()}, ${key()})`,
        `jsonb_contains(${sql}, ${quote(part(d))})`,
      ]),
    '@@': () => `${sql} @@ ${quote(condition(d, '$'))}`,
  });
}

/** Something that a document may contain. */
function part(d: Draft) {
  const { random, values } = d;
  const member = () =>
    random.pick([
      `"device": {"id": "${values.text('device')}"}`,
      `"device": {"os": {"name": ${JSON.stringify(d.word())}}}`,
      `"price": ${random.between(0, 20)}${random.pick(['', '.0', '.50', '.000'])}`,
      `"labels": ${random.chance(0.7) ? `[${values.jsonScalar()}]` : values.jsonValue()}`,
      `"mixed": ${values.jsonValue()}`,
      `"items": [{"sku": ${values.text('int')}}${random.pick(['', ', {}', `, {"sku": ${values.text('int')}}`])}]`,
      random.pick([`"channel": "web"`, `"device": {}`, `"items": []`, `"score": null`]),
    ]);
  return random.chance(0.1) ? values.jsonValue() : `{${random.several(1, random.pick([1, 1, 2]), member)}}`;
}

function condition(d: Draft, root: string) {
  const { random, values } = d;
  const test = () =>
    random.pick([
      `${root}.device.id == "${values.text('device')}"`,
      `${root}.labels${random.pick(['', '[*]', '[0]'])} == ${values.jsonScalar()}`,
      `${root}.items[*].sku == ${values.text('int')}`,
      `${root}.price > ${random.between(10, 20)}`,
      `${root}.**.name starts with ${JSON.stringify(d.fragment())}`,
      `!(${root}.channel == "web")`,
      `exists (${root}.labels[*] ? (@ == ${values.jsonScalar()}))`,
      `(${root}.device.id == "${values.text('device')}") is unknown`,
      `(${root}.channel == "web" || ${JSON.stringify(d.word())} == ${root}.device.os.name)`,
    ]);
  return random.several(1, 2, test).join(random.pick([' && ', ' || ']));
}
