import type { Draft, Source } from '../draft.js';

/** A term with a part that would raise an error on some rows, but for a guard that PostgreSQL must respect. */
export function guardedTerm(d: Draft, { alias, table }: Source) {
  const { random } = d;
  const [kind, val, details, v] = ['kind', 'val', 'details', 'v'].map((name) => `${alias}.${name}`);
  const mixed = `${details} -> 'mixed'`;
  const test = () =>
    random.chance(0.75) ? `${d.comparison()} ${random.between(0, 12)}` : `IN (${d.list(() => d.values.text('int'))})`;
  const otherwise = () => random.pick(['', '', ' ELSE false', ` ELSE ${v} = 3`]);
  const [hasVal, hasDetails] = ['val' in table.columns, 'details' in table.columns];
  return d.choose('guard', {
    'CASE around a test': hasVal && (() => `CASE WHEN ${kind} = 'num' THEN ${val}::int ${test()}${otherwise()} END`),
    'CASE around a cast': hasVal && (() => `CASE ${kind} WHEN 'num' THEN ${val}::int END ${test()}`),
    'cast in ELSE':
      hasVal && (() => `CASE WHEN ${kind} IS DISTINCT FROM 'num' THEN false ELSE ${val}::int ${test()} END`),
    'regular expression': hasVal && (() => `CASE WHEN ${val} ~ '^-?[0-9]{1,4}$' THEN ${val}::int ${test()} END`),
    'always valid cast': hasDetails && (() => `(${details} ->> 'score')::int ${test()}`),
    'JSON cast':
      hasDetails &&
      (() => `CASE WHEN ${details} ->> 'type' = 'num' THEN (${details} ->> 'raw')::int ${test()}${otherwise()} END`),
    jsonb_typeof:
      hasDetails && (() => `CASE WHEN jsonb_typeof(${mixed}) = 'array' THEN jsonb_array_length(${mixed}) > 1 END`),
    nullif: () => `${random.pick([100, 24])} / nullif(${v}, 0) ${test()}`,
    division: () => `CASE WHEN ${v} <> 0 THEN 24 / ${v} ${test()}${otherwise()} END`,
    coalesce: () => `coalesce(CASE WHEN ${v} <= 0 THEN 0 END, ln(${v})) > ${random.between(0, 2)}`,
  });
}
