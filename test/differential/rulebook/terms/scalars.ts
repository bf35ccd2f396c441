import type { Column, Draft } from '../draft.js';
import type { Domain } from '../schema.js';

const NUMBERS: Domain[] = ['int', 'bigint', 'numeric', 'float', 'real'];
const TIMES: Domain[] = ['date', 'time', 'timestamp'];

/** Columns of which one value is rare. */
export const KEYS: Domain[] = ['id', 'account', 'session', 'device'];
export const SCALARS: Domain[] = [...NUMBERS, ...TIMES, 'huge', 'enum', 'bool', 'kind', 'region'];

/** The domains that a domain can be compared with. */
export function comparable(domain: Domain) {
  return [NUMBERS, TIMES].find((kin) => kin.includes(domain)) ?? [domain];
}

function constant(d: Draft, domain: Domain) {
  const { random, values } = d;
  if (NUMBERS.includes(domain) && random.chance(0.35)) {
    const text = values.text(domain);
    if (Number.isFinite(Number(text))) return text;
  }
  if (random.chance(0.3)) return values.typed(random.pick(comparable(domain)));
  return random.chance(0.5) ? d.untyped(domain) : values.typed(domain);
}

export function equality(d: Draft, sql: string, value: () => string) {
  return d.choose('equality', {
    '=': () => `${sql} = ${value()}`,
    'constant first': () => `${value()} = ${sql}`,
    IN: () => `${sql} ${d.not()}IN (${d.list(value)})`,
    'IS NOT DISTINCT FROM': () => `${sql} IS NOT DISTINCT FROM ${d.random.chance(0.2) ? 'NULL' : value()}`,
  });
}

export function keyTerm(d: Draft, { sql, domain }: Column) {
  if (d.random.chance(0.8)) return equality(d, sql, () => d.untyped(domain));
  return `${sql} = ANY (ARRAY[${d.list(() => d.values.typed(domain))}])`;
}

export function scalarTerm(d: Draft, column: Column): string {
  const { sql, domain, source } = column;
  const value = () => constant(d, domain);
  // A list takes one type for all its items, in which an untyped constant might not be valid.
  const listed = () => d.values.typed(d.random.chance(0.8) ? domain : d.random.pick(comparable(domain)));
  const small = () => d.random.between(0, 6);
  const isSmall = domain === 'int' || domain === 'numeric' || domain === 'float';
  return d.choose('scalar', {
    comparison: () => `${sql} ${d.comparison()} ${value()}`,
    'constant first': () => `${value()} ${d.comparison()} ${sql}`,
    equality: () => equality(d, sql, listed),
    BETWEEN: () => `${sql} ${d.not()}BETWEEN ${d.random.pick(['', 'SYMMETRIC '])}${value()} AND ${value()}`,
    'NOT IN': () => `${sql} NOT IN (${d.list(listed)})`,
    'ANY or ALL': () =>
      `${sql} ${d.comparison()} ${d.random.pick(['ANY', 'ALL'])} (ARRAY[${d.list(() => d.values.typed(domain))}])`,
    NULL: () => `${sql} ${d.random.pick(['IS NULL', 'IS NOT NULL', `IS DISTINCT FROM ${value()}`])}`,
    coalesce: () => `coalesce(${sql}, ${d.values.typed(domain)}) ${d.comparison()} ${value()}`,
    'two columns': () => `${sql} ${d.comparison()} ${d.column([source], comparable(domain))!.sql}`,
    arithmetic:
      isSmall &&
      (() => `${d.random.pick([`abs(${sql})`, `${sql} * 2`, `${small()} - ${sql}`])} ${d.comparison()} ${small()}`),
    boolean:
      domain === 'bool' && (() => d.random.pick([sql, `NOT ${sql}`, `${sql} IS NOT FALSE`, `${sql} IS UNKNOWN`])),
    extract:
      domain === 'time' &&
      (() => `extract(hour FROM ${sql}${d.random.pick(['', ` AT TIME ZONE 'UTC'`])}) ${d.comparison()} ${small() + 6}`),
  });
}
