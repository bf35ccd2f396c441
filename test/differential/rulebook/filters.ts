import type { Column, Draft, Source } from './draft.js';
import type { Domain } from './schema.js';
import { ARRAYS, arrayTerm, NETWORKS, networkTerm, RANGES, rangeTerm } from './terms/containers.js';
import { fullTextTerm, SEARCHABLE } from './terms/full-text.js';
import { guardedTerm } from './terms/guarded.js';
import { jsonTerm } from './terms/json.js';
import { LISTED, listTerm } from './terms/lists.js';
import { KEYS, keyTerm, SCALARS, scalarTerm } from './terms/scalars.js';
import { TEXTS, textTerm } from './terms/text.js';

/** Whether a filter mostly passes a few rows, or a good share of them. */
export type Rarity = 'rare' | 'common';

type Kind = [weight: number, domains: Domain[], write: (d: Draft, column: Column) => string];

const KINDS: Record<Rarity, Kind[]> = {
  rare: [
    [5, TEXTS, textTerm],
    [4, ['text', 'prose'], textTerm],
    [2, SEARCHABLE, fullTextTerm],
    [2, ARRAYS, arrayTerm],
    [3, ['jsonb'], jsonTerm],
    [1.5, NETWORKS, networkTerm],
    [1, RANGES, rangeTerm],
    [1.5, KEYS, keyTerm],
    [3, LISTED, listTerm],
  ],
  common: [
    [6, SCALARS, scalarTerm],
    [3, ['int', 'numeric', 'enum', 'kind'], scalarTerm],
    [2, ['int'], (d, { source }) => guardedTerm(d, source)],
  ],
};

export function term(d: Draft, sources: Source[], rarity: Rarity): string {
  for (;;) {
    const [, domains, write] = d.random.weighted(KINDS[rarity], ([weight]) => weight);
    const column = d.column(sources, domains);
    if (column) return `(${write(d, column)})`;
  }
}

/** A short condition, for a rule whose interest lies elsewhere. */
export function briefFilter(d: Draft, sources: Source[], rarity: Rarity) {
  if (d.random.chance(0.2)) return tree(d, sources, rarity, 2);
  const terms = d.random.several(1, 2, () => term(d, sources, rarity));
  return `(${terms.join(rarity === 'rare' ? ' OR ' : ' AND ')})`;
}

/** The whole condition of a rule on one table. */
export function filter(d: Draft, sources: Source[]) {
  const several = (least: number, most: number, rarity: Rarity) =>
    d.random.several(least, most, () => term(d, sources, rarity));
  const branch = () => d.random.shuffle([`(${several(1, 3, 'rare').join(' OR ')})`, ...several(0, 2, 'common')]);
  return d.choose('filter', {
    'one rare term': () => term(d, sources, 'rare'),
    'a rare term and a common one': () => [...several(1, 1, 'rare'), ...several(1, 1, 'common')].join(' AND '),
    'a rare term in each branch': () => d.random.several(1, 3, () => branch().join(' AND ')).join(' OR '),
    'common terms': () => several(2, 5, 'common').join(' AND '),
    'any tree': () => tree(d, sources, d.random.pick(['rare', 'rare', 'common']), d.random.between(2, 5)),
  });
}

function tree(d: Draft, sources: Source[], rarity: Rarity, depth: number): string {
  const { random } = d;
  if (depth === 0) return term(d, sources, rarity);
  const child = (kind = rarity) => tree(d, sources, kind, random.chance(0.6) ? depth - 1 : 0);
  if (random.chance(0.6)) {
    return d.choose('tree', {
      AND: () => `(${random.shuffle([child(), child('common')]).join(' AND ')})`,
      OR: () => `(${random.several(2, 3, child).join(' OR ')})`,
    });
  }
  const truth = () => random.pick(['TRUE', 'NOT TRUE', 'FALSE', 'NOT FALSE', 'UNKNOWN', 'NOT UNKNOWN']);
  const answer = () => random.pick(['true', 'true', 'false', 'NULL::boolean']);
  const leaf = () => term(d, sources, rarity);
  const score = () =>
    random.pick([
      `CASE WHEN ${leaf()} THEN ${random.pick([1, 1, 2, -1])} ELSE ${random.pick([0, 0, 0, 1, 'NULL'])} END`,
      random.pick([`${leaf()}::int`, `(${leaf()} IS TRUE)::int`, `coalesce(${leaf()}::int, ${random.between(0, 1)})`]),
    ]);
  const threshold = () => `${random.pick(['>=', '>=', '>', '=', '<'])} ${random.between(1, 2)}`;
  return d.choose('tree', {
    NOT: () => `(NOT ${child()})`,
    'NOT of NOTs': () => `(NOT (NOT ${child()} ${random.pick(['AND', 'OR'])} NOT ${child()}))`,
    'AND NOT': () => `(${child()} AND NOT ${child()})`,
    'IS TRUE and its kin': () => `(${child()} IS ${truth()})`,
    'two truths compared': () =>
      `(${child()} ${random.pick(['=', '<>', 'IS DISTINCT FROM', 'IS NOT DISTINCT FROM'])} ${child()})`,
    coalesce: () => `coalesce(${child()}, ${random.pick(['true', 'false'])})`,
    CASE: () => `(CASE WHEN ${child('common')} THEN ${child()} ELSE ${child()} END)`,
    'CASE with several arms': () =>
      `(CASE ${random.several(1, 3, () => `WHEN ${child()} THEN ${answer()}`).join(' ')} ELSE ${answer()} END)`,
    'CASE with labels': () =>
      `(CASE WHEN ${child()} THEN 'a' WHEN ${child()} THEN 'b' ${random.pick([`ELSE 'c'`, ''])} END ` +
      `${random.pick([`= 'a'`, `= 'c'`, `<> 'c'`, `IN ('b', 'c')`, 'IS NULL', 'IS NOT NULL'])})`,
    'a sum of scores': () => `(${random.several(1, random.pick([3, 3, 8]), score).join(' + ')} ${threshold()})`,
    num_nonnulls: () =>
      `(num_nonnulls(${random.several(2, 4, () => `CASE WHEN ${leaf()} THEN 1 END`).join(', ')}) ${threshold()})`,
    constant: () =>
      `(${child()}
         ${random.pick([
           'OR NULL',
           'AND true',
           'OR false',
           '= true',
           '= false',
           '<> true',
           'IS DISTINCT FROM true',
           'IS NULL',
         ])})`,
  });
}
