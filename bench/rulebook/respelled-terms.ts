// The payment book's terms, each in the many ways that people write it. `say` picks a spelling.
import { type Draws, quoted, word } from './draws.js';

export type Say = Draws['pick'];

/** A text holds a word, in any case. */
function mentions(say: Say, text: string, sought: string): string {
  const upper = sought.toUpperCase();
  return say([
    `upper(${text}) LIKE '%${upper}%'`,
    `position('${sought}' IN lower(${text})) > 0`,
    `strpos(upper(${text}), '${upper}') <> 0`,
    `lower(${text}) SIMILAR TO '%${sought}%'`,
    `regexp_like(${text}, '${sought}', 'i')`,
    `regexp_match(${text}, '${sought}', 'i') IS NOT NULL`,
    `substring(lower(${text}) FROM '${sought}') IS NOT NULL`,
    `regexp_count(${text}, '${sought}', 1, 'i') >= 1`,
    `${text} ~ '(?ix) ${sought} # as reported'`,
    `coalesce(${text}, '') ILIKE '%${sought}%'`,
    `lower(trim(${text})) LIKE '%${sought}%'`,
    `lower(coalesce(${text}, '')) LIKE '%' || '${sought}' || '%'`,
    `concat_ws(' ', p.merchant, p.descriptor) ILIKE '%${sought}%'`,
    `p.merchant || ' ' || coalesce(p.descriptor, '') ILIKE '%${sought}%'`,
  ]);
}

function startsWith(say: Say, sought: string): string {
  return say([
    `p.descriptor ^@ '${sought} '`,
    `starts_with(p.descriptor, '${sought} ')`,
    `left(p.descriptor, ${sought.length + 1}) = '${sought} '`,
    `substring(p.descriptor FROM 1 FOR ${sought.length + 1}) = '${sought} '`,
    `split_part(p.descriptor, ' ', 1) = '${sought}'`,
    `position('${sought} ' IN p.descriptor) = 1`,
    `substring(p.descriptor FROM '^\\w+') = '${sought}'`,
  ]);
}

function mentionsAny(say: Say, words: string[]): string {
  const patterns = words.map((each) => `%${each}%`);
  return say([
    `lower(p.descriptor) SIMILAR TO '%(${words.join('|')})%'`,
    `upper(p.descriptor) LIKE ANY ('{${patterns.join().toUpperCase()}}')`,
    `NOT (p.descriptor NOT ILIKE ALL (ARRAY[${quoted(patterns)}]))`,
    `p.descriptor ILIKE ANY (VALUES ${patterns.map((each) => `('${each}')`).join(', ')})`,
    `EXISTS (SELECT FROM unnest(ARRAY[${quoted(words)}]) w WHERE p.descriptor ILIKE '%' || w || '%')`,
  ]);
}

function hasWord(say: Say, words: string[]): string {
  return say([
    `string_to_array(lower(p.descriptor), ' ') && ARRAY[${quoted(words)}]`,
    `(${words.map((each) => `'${each}' = ANY (string_to_array(lower(p.descriptor), ' '))`).join(' OR ')})`,
    `to_tsvector('simple', p.descriptor) @@ to_tsquery('simple', '${words.join(' | ')}')`,
    `regexp_like(p.descriptor, '\\y(?:${words.join('|')})\\y', 'i')`,
    `EXISTS (SELECT FROM regexp_split_to_table(lower(p.descriptor), '\\s+') w WHERE w IN (${quoted(words)}))`,
  ]);
}

function mailedFrom(say: Say, domain: string): string {
  return say([
    `split_part(p.email, '@', 2) = '${domain}'`,
    `lower(split_part(p.email, '@', 2)) = '${domain}'`,
    `right(p.email, ${domain.length + 1}) = '@${domain}'`,
    `substring(p.email FROM '@(.*)$') = '${domain}'`,
    `substr(p.email, strpos(p.email, '@') + 1) = '${domain}'`,
    `p.email ~* '@${domain.replace('.', '\\.')}$'`,
  ]);
}

function inNetwork(say: Say, prefix: string): string {
  return say([
    `inet '${prefix}.0/24' >> p.ip`,
    `p.ip && '${prefix}.0/24'`,
    `p.ip BETWEEN '${prefix}.0' AND '${prefix}.255'`,
    `host(p.ip) LIKE '${prefix}.%'`,
    `network(set_masklen(p.ip, 24)) = '${prefix}.0/24'`,
    `p.ip <<= ANY ('{${prefix}.0/25, ${prefix}.128/25}')`,
  ]);
}

function taggedAny(say: Say, tags: string[]): string {
  return say([
    `ARRAY[${quoted(tags)}] && p.tags`,
    `p.tags && '{${tags.join()}}'`,
    `EXISTS (SELECT 1 FROM unnest(p.tags) t WHERE t IN (${quoted(tags)}))`,
    `(SELECT count(*) FROM unnest(p.tags) t WHERE t = ANY ('{${tags.join()}}')) > 0`,
    `EXISTS (SELECT FROM jsonb_array_elements(to_jsonb(p.tags)) e WHERE e #>> '{}' IN (${quoted(tags)}))`,
  ]);
}

function tagged(say: Say, tag: string): string {
  return say([
    `p.tags @> ARRAY['${tag}']`,
    `'{${tag}}' <@ p.tags`,
    `array_position(p.tags, '${tag}') IS NOT NULL`,
    `cardinality(array_positions(p.tags, '${tag}')) > 0`,
    `'${tag}' IN (SELECT unnest(p.tags))`,
    `NOT ('${tag}' <> ALL (p.tags))`,
  ]);
}

function detail(say: Say, ...keys: string[]): string {
  return say([
    `(p.details ${keys.map((key, i) => `${i < keys.length - 1 ? '->' : '->>'} '${key}'`).join(' ')})`,
    `(p.details #>> '{${keys.join()}}')`,
    `jsonb_extract_path_text(p.details, ${quoted(keys)})`,
    `(p.details${keys.map((key) => `['${key}']`).join('')} #>> '{}')`,
  ]);
}

function detailIs(say: Say, keys: string[], value: string): string {
  const path = `$.${keys.join('.')}`;
  return say([
    oneOf(say, detail(say, ...keys), [`'${value}'`]),
    oneOf(say, detail(say, ...keys), [`'${value}'`]),
    `p.details -> ${keys.map((key) => `'${key}'`).join(' -> ')} = '"${value}"'`,
    `p.details${keys.map((key) => `['${key}']`).join('')} = to_jsonb('${value}'::text)`,
    `p.details @? '${path} ? (@ == "${value}")'`,
    `p.details @@ '${path} == "${value}"'`,
    `jsonb_path_exists(p.details, '${path} ? (@ == "${value}")')`,
  ]);
}

function oneOf(say: Say, value: string, items: (string | number)[]): string {
  const alone = [
    `${items[0]} = ${value}`,
    `${value} IS NOT DISTINCT FROM ${items[0]}`,
    `NOT (${value} <> ${items[0]})`,
  ];
  return say([
    ...(items.length === 1 ? [...alone, ...alone] : []),
    `${value} = ANY ('{${items.join().replaceAll("'", '')}}')`,
    `${value} IN (VALUES ${items.map((item) => `(${item})`).join(', ')})`,
    `${value} IN (SELECT unnest(ARRAY[${items.join(', ')}]))`,
    `(${value}, 1) IN (${items.map((item) => `(${item}, 1)`).join(', ')})`,
    `array_position(ARRAY[${items.join(', ')}], ${value}) IS NOT NULL`,
    `CASE ${value} ${items.map((item) => `WHEN ${item} THEN true`).join(' ')} ELSE false END`,
  ]);
}

const texts = (items: (string | number)[]): string[] => items.map((item) => `'${item}'`);

export function rareTerm({ below, pick, some, rareWord }: Draws, say: Say): string {
  return pick([
    () => mentions(say, 'p.merchant', rareWord()),
    () => mentions(say, 'p.descriptor', rareWord()),
    () => startsWith(say, rareWord()),
    () => `${say(['p.descriptor ~*', 'lower(p.descriptor) ~'])} '${rareWord()}.*#${below(10)}'`,
    () => mentionsAny(say, some(2, 6, rareWord)),
    () => hasWord(say, some(1, 4, rareWord)),
    () => `position('${rareWord().toUpperCase()}' IN p.merchant) ${say(['>= 1', '!= 0', 'BETWEEN 1 AND 99'])}`,
    () => mailedFrom(say, `${rareWord()}.example`),
    () => inNetwork(say, `10.${below(256)}.${below(256)}`),
    () => taggedAny(say, some(1, 3, rareWord)),
    () => tagged(say, rareWord()),
    () => detailIs(say, ['device', 'id'], `d${below(80_000)}`),
    (bins = some(1, 4, () => 400_000 + below(50_000))) =>
      say([oneOf(say, detail(say, 'bin'), texts(bins)), oneOf(say, `${detail(say, 'bin')}::int`, bins)]),
    () => oneOf(say, 'p.card', [`'card_${20 + below(99_000)}'`]),
    (customers = some(2, 5, () => 10 + below(49_000))) => oneOf(say, 'p.customer', customers),
  ])();
}

export function commonTerms({ below, pick, some, someOf }: Draws, say: Say, least: number, most: number): string[] {
  return someOf(least, most, [
    () => oneOf(say, 'p.kind', texts([pick(['withdrawal', 'transfer', 'refund', 'top_up'])])),
    () => oneOf(say, 'p.status', texts([pick(['pending', 'declined', 'reversed'])])),
    () => oneOf(say, 'p.country', texts(some(3, 6, () => `C${3 + below(57)}`))),
    (limit = 100 + below(250)) =>
      say([
        `${limit} < p.amount`,
        `NOT (p.amount <= ${limit})`,
        `coalesce(p.amount, 0) > ${limit}`,
        `numrange(${limit}, NULL, '()') @> p.amount`,
      ]),
    (score = 80 + below(15)) =>
      say([
        `${detail(say, 'score')}::int >= ${score}`,
        `${detail(say, 'score')}::numeric > ${score - 1}`,
        `(p.details -> 'score')::int BETWEEN ${score} AND 100`,
        `p.details @@ '$.score >= ${score}'`,
      ]),
    () => detailIs(say, ['channel'], pick(['pos', 'web', 'app', 'phone'])),
    (low = 5000 + below(270), high = low + 15 + below(15)) =>
      say([
        `p.mcc BETWEEN SYMMETRIC ${high} AND ${low}`,
        `int4range(${low}, ${high}, '[]') @> p.mcc`,
        `p.mcc <@ '[${low},${high}]'::int4range`,
        `NOT (p.mcc < ${low} OR p.mcc > ${high})`,
      ]),
    (second = 4 + below(8)) =>
      say([
        `date_part('second', p.at AT TIME ZONE 'UTC') < ${second}`,
        `${second} > extract(second FROM timezone('UTC', p.at))`,
      ]),
    () => say([`p.descriptor ISNULL`, `NOT (p.descriptor IS NOT NULL)`, `coalesce(p.descriptor, '') = ''`]),
  ]);
}

export function exception(draws: Draws, say: Say): string {
  return draws.pick([
    (common = word(1 + draws.below(50))) =>
      say([`p.merchant !~* '${common}'`, `position('${common}' IN lower(p.merchant)) = 0`]),
    () => say([`p.status IS DISTINCT FROM 'reversed'`, `p.status NOT IN ('reversed')`]),
    (terms = commonTerms(draws, say, 2, 2)) =>
      say([`(NOT (${terms.join(') OR NOT (')}))`, `(${terms.join(' AND ')}) IS FALSE`]),
  ])();
}
