import { DAY, HOUR, MINUTE, SECOND } from '../tools/clock.js';
import type { Random } from '../tools/random.js';

/** `int` is any small whole number, whatever PostgreSQL calls its type; `bigint` is too large for a JS number. */
export type Type =
  'int' | 'bigint' | 'numeric' | 'float' | 'text' | 'enum' | 'bool' | 'date' | 'time' | 'jsonb' | 'json' | 'array';

/** Ages of rows and steps of the clock. They equal the intervals in queries, so rows land on boundaries. */
export const SPANS = [SECOND, 10 * SECOND, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 2 * DAY];
export const INTERVALS = [
  '10 seconds',
  '10 minutes',
  '1 hour',
  '6 hours',
  '24 hours',
  '1 day',
  '2 days',
  '1 week',
  '1 month',
];

const WORDS = ['a', 'ab', 'b', 'B', '', "o'k"];

const quote = (text: string) => `'${text.replaceAll("'", "''")}'`;
const whole = (random: Random) => random.between(-1, 5);

/** `k` is a whole number, `s` a string and `tags` an array wherever they are present, so casts cannot fail. */
function document(random: Random) {
  return quote(
    JSON.stringify({
      k: random.pick([whole(random), whole(random), null, undefined]),
      s: random.pick([...WORDS, undefined]),
      tags: random.chance(0.8) ? random.several(0, 3, () => random.pick(WORDS)) : undefined,
    }),
  );
}

const LITERALS: Record<Type, (random: Random, now: number) => string> = {
  int: (random) => String(whole(random)),
  bigint: (random) => random.pick(['9007199254740992', '9007199254740993', '-9007199254740993', '4294967296']),
  numeric: (random) =>
    random.chance(0.03)
      ? `'NaN'::numeric`
      : random.pick(['-2.5', '-1.0', '0.0', '0.5', '1.0', '1.00', '2.0', '2.125', '2.50', '4.0', '5.0', '10.0']),
  // Small binary fractions: their sums are exact in any order.
  float: (random) =>
    quote(
      String(random.chance(0.08) ? random.pick(['NaN', 'Infinity', '-Infinity', '-0']) : random.between(-4, 12) / 4),
    ) + '::float8',
  text: (random) => quote(random.pick(WORDS)),
  enum: (random) => `'${random.pick(['low', 'medium', 'high'])}'::level`,
  bool: (random) => random.pick(['true', 'false']),
  date: (random, now) => `date '${new Date(now + random.between(-4, 2) * DAY).toISOString().slice(0, 10)}'`,
  time: (random, now) => `timestamptz '${new Date(now + random.between(-2, 1) * random.pick(SPANS)).toISOString()}'`,
  jsonb: (random) => `${document(random)}::jsonb`,
  json: (random) => `${document(random)}::json`,
  array: (random) => `'{${random.several(0, 3, () => (random.chance(0.1) ? 'NULL' : whole(random)))}}'::int[]`,
};

/** A constant from a domain small enough that joins, groups and thresholds meet it often. */
export function literal(random: Random, type: Type, now: number) {
  return LITERALS[type](random, now);
}
