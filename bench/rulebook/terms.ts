import { type Draws, quoted, word } from './draws.js';

export function rareTerm({ below, pick, some, rareWord }: Draws): string {
  return pick([
    () => `p.merchant ILIKE '%${rareWord()}%'`,
    () => `p.descriptor ILIKE '%${rareWord()}%'`,
    () => `p.descriptor LIKE '${rareWord()} %'`,
    () => `lower(p.descriptor) LIKE '%${rareWord()}%#${below(10)}%'`,
    () => `p.descriptor ILIKE ANY (ARRAY[${quoted(some(2, 6, () => `%${rareWord()}%`))}])`,
    () => `p.descriptor ~* '\\m(${some(1, 4, rareWord).join('|')})\\M'`,
    () => `strpos(p.merchant, '${rareWord().toUpperCase()}') > 0`,
    () => `p.email ILIKE '%@${rareWord()}.example'`,
    () => `p.ip << '10.${below(256)}.${below(256)}.0/24'`,
    () => `p.tags && ARRAY[${quoted(some(1, 3, rareWord))}]`,
    () => `'${rareWord()}' = ANY (p.tags)`,
    () => `p.details @> '{"device": {"id": "d${below(80_000)}"}}'`,
    () => `p.details ->> 'bin' IN (${quoted(some(1, 4, () => 400_000 + below(50_000)))})`,
    () => `p.card = 'card_${20 + below(99_000)}'`,
    () => `p.customer IN (${some(2, 5, () => 10 + below(49_000)).join(', ')})`,
  ])();
}

/** Each passes between a twentieth and a quarter of the rows. */
export function commonTerms({ below, pick, some, someOf }: Draws, least: number, most: number): string[] {
  return someOf(least, most, [
    () => `p.kind = '${pick(['withdrawal', 'transfer', 'refund', 'top_up'])}'`,
    () => `p.status = '${pick(['pending', 'declined', 'reversed'])}'`,
    () => `p.country IN (${quoted(some(3, 6, () => `C${3 + below(57)}`))})`,
    () => `p.amount > ${100 + below(250)}`,
    () => `(p.details ->> 'score')::int >= ${80 + below(15)}`,
    () => `p.details ->> 'channel' = '${pick(['pos', 'web', 'app', 'phone'])}'`,
    (low = 5000 + below(270)) => `p.mcc BETWEEN ${low} AND ${low + 15 + below(15)}`,
    () => `extract(second FROM p.at AT TIME ZONE 'UTC') < ${4 + below(8)}`,
    () => `p.descriptor IS NULL`,
  ]);
}

export function exception(draws: Draws): string {
  return draws.pick([
    () => `p.merchant NOT ILIKE '%${word(1 + draws.below(50))}%'`,
    () => `p.status <> 'reversed'`,
    () => `NOT (${commonTerms(draws, 2, 2).join(' AND ')})`,
  ])();
}
