import { type Draws, quoted, word } from '../rulebook/draws.js';

const capitalized = (text: string): string => text[0].toUpperCase() + text.slice(1);

/** A known bad path, tool, address or key, which few requests show. */
export function indicator({ below, pick, some, rareWord }: Draws): string {
  const network = (): string => `10.${below(256)}.${below(256)}.${pick(['0/24', '0/25', '128/26'])}`;
  return pick([
    () => `path LIKE '/${pick(['admin', 'api/v_', 'static'])}/${rareWord()}/%'`,
    () => `path ~ '^/api/v[0-9]+/(?:${some(1, 3, rareWord).join('|')})(/|$)'`,
    () => `path ~* '/${rareWord()}\\.(php|bak|aspx?)$'`,
    () => `starts_with(path, '/products/${rareWord()}')`,
    () => `split_part(path, '/', 3) = '${rareWord()}'`,
    () => `path SIMILAR TO '%/(${some(2, 3, rareWord).join('|')})(.js|.json)?'`,
    () => `position('${rareWord()}=' IN query) > 0`,
    () => `coalesce(query, '') ~* '(^|&)q=${rareWord()}'`,
    () => `lower(user_agent) LIKE ANY ('{${some(2, 5, () => `${rareWord()}/%`).join(',')}}')`,
    () => `upper(user_agent) LIKE '%${rareWord().toUpperCase()}%'`,
    () => `user_agent ~ '(?i)${rareWord()}/[0-${1 + below(6)}]\\.\\d+'`,
    () => `client_ip <<= ANY (ARRAY[${quoted(some(1, 4, network))}]::cidr[])`,
    () => `inet '${network()}' >>= client_ip`,
    () => `client_ip <<= '2001:db8::${(10 + below(60_000)).toString(16)}:0:0/96'`,
    () => `headers ? 'x-${rareWord()}'`,
    () => `headers ?| ARRAY[${quoted(some(2, 3, () => `x-${rareWord()}`))}]`,
    () => `headers ->> 'x-api-key' = 'key_${rareWord()}'`,
    () => `headers #>> '{tls,ja3}' IN (${quoted(some(1, 4, rareWord))})`,
    () => `headers @> jsonb_build_object('referer', 'https://${rareWord()}.example/')`,
    () => `headers ->> 'referer' ILIKE 'http%://${rareWord()}.%'`,
  ])();
}

/** Something that the application seldom logs. */
export function symptom({ below, pick, some, rareWord }: Draws): string {
  const words = `to_tsvector('english', message)`;
  return pick([
    () => `${words} @@ to_tsquery('english', '${some(1, 3, rareWord).join(' | ')}')`,
    () => `${words} @@ to_tsquery('english', '${rareWord()} & (failed | refused | loading) & !deadlock')`,
    () => `${words} @@ websearch_to_tsquery('english', '"loading ${rareWord()}" or ${rareWord()}')`,
    () => `to_tsvector('simple', message) @@ plainto_tsquery('simple', '${rareWord()} completed')`,
    () => `message ~ '^${capitalized(rareWord())}(Exception|Error):'`,
    () => `message ~* 'failed for (user|account) ${rareWord()}\\y'`,
    () => `message LIKE '%(code E${20_000 + below(70_000)})'`,
    () => `message ILIKE '%${pick(['timed out', 'connection refused', 'completed'])}%${rareWord()}%'`,
  ])();
}

export function failure({ pick }: Draws): string {
  return pick([
    'status IN (401, 403)',
    'status = 404',
    'status = 429',
    'status >= 500',
    'status / 100 = 5',
    'status BETWEEN 400 AND 499',
    `level = 'error'`,
    `message LIKE 'Authentication failed%'`,
  ]);
}

/** Each passes between a fiftieth and a fifth of the requests. */
export function circumstances({ below, pick, some, someOf }: Draws, least: number, most: number): string[] {
  const country = (): string => pick(['BR', 'JP', 'NL', 'SG', 'PL', 'MX', 'ZA', 'TR', 'VN']);
  return someOf(least, most, [
    () => pick([`method = 'POST'`, `method IN ('PUT', 'PATCH', 'DELETE')`, `method NOT IN ('GET', 'HEAD', 'POST')`]),
    () => `path ${pick(['LIKE', 'ILIKE'])} '/${pick(['login', 'admin', 'export', 'checkout', 'account', 'api/v1'])}/%'`,
    () => `country IN (${quoted(some(1, 4, country))})`,
    () => pick([`duration_ms > ${500 + 50 * below(60)}`, `duration_ms / 1000 >= ${1 + below(3)}`]),
    () => `bytes > ${100 + 10 * below(60)} * 1024`,
    () => pick(['user_agent IS NULL', `user_agent NOT LIKE 'Mozilla/%'`, `user_agent !~ 'Chrome|Firefox'`]),
    () => `headers -> 'tls' ->> 'version' ${pick([`= '1.0'`, `<> '1.3'`])}`,
    () => `(headers ->> 'content-length')::bigint > ${10_000 + 1000 * below(50)}`,
    () => `headers @> '{"accept-language": "${pick(['de-DE', 'fr-FR', 'pt-BR', 'ja-JP'])}"}'`,
  ]);
}

/** What a team adds after a false alarm. */
export function allowance({ below, pick }: Draws): string {
  return pick([
    `NOT client_ip <<= '10.${below(256)}.0.0/16'`,
    `host <> 'web-${below(200)}'`,
    `coalesce(user_agent, '') !~* '^${word(1 + below(50))}/'`,
    `path NOT LIKE '%.png'`,
    `account_id IS DISTINCT FROM ${below(20_000)}`,
  ]);
}

/** From one minute to six hours, in the team's many spellings. */
export function lately({ below, pick }: Draws): string {
  const minutes = pick([1, 2, 5, 5, 10, 10, 15, 30, 60, 1 + below(90), 60 * (2 + below(5))]);
  const length = pick([
    `interval '${minutes} minutes'`,
    `interval '${minutes} min'`,
    `'${minutes * 60} seconds'::interval`,
    `make_interval(mins => ${minutes})`,
  ]);
  return pick([
    `ts > now() - ${length}`,
    `ts > now() - ${length}`,
    `ts >= current_timestamp - ${length}`,
    `now() - ts < ${length}`,
    `ts + ${length} > now()`,
  ]);
}
