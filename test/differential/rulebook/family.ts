import type { Draft, Source } from './draft.js';
import { briefFilter, filter } from './filters.js';
import { outputs } from './outputs.js';
import { slidingWindow } from './sliding.js';

/** Asks PostgreSQL for the numbers in a query's column `value`, in ascending order. */
export type Probe = (sql: string) => Promise<string[]>;

/** Writes one more of a set of rules that have something in common. */
export type Family = (d: Draft, probe: Probe) => string | Promise<string>;

/** Rules on one table, which share nothing but its columns. */
export const filters: Family = (d) => {
  const source = d.source(d.random.chance(0.85) ? 'events' : d.random.pick(['accounts', 'marks']), 'e');
  const isSliding = 'at' in source.table.columns && d.random.chance(0.12);
  if (isSliding) d.constructs.add('filter: with a sliding window');
  if (!isSliding && d.random.chance(0.2)) return branches(d, source);
  const condition = isSliding
    ? `${briefFilter(d, [source], d.random.pick(['rare', 'common']))} AND ${slidingWindow(d, 'e.at')}`
    : filter(d, [source]);
  return `SELECT ${outputs(d, [source])} FROM ${source.table.name} e WHERE ${condition}`;
};

/** Filters on one table, put together by UNION or under DISTINCT. */
function branches(d: Draft, source: Source) {
  const { random } = d;
  const shown = outputs(d, [source], true);
  const labels = random.pick([[], [], [`'a'`, `'b'`, `'c'`], [`'a'`, `'a'`, `'b'`], ['1', '2.0', '2'], ['e.v', '3']]);
  const select = (distinct = '') =>
    `SELECT ${distinct}${shown}${labels.length > 0 ? `, ${random.pick(labels)} AS label` : ''} ` +
    `FROM ${source.table.name} e WHERE ${briefFilter(d, [source], random.pick(['rare', 'rare', 'common']))}`;
  const union = (operators: string[]) =>
    random.several(2, 3, select).reduce((all, next) => `${all} ${random.pick(operators)} ${next}`);
  return d.choose('branches', {
    DISTINCT: () => select('DISTINCT '),
    UNION: () => union(['UNION']),
    'UNION ALL': () => union(['UNION ALL']),
    'both, in a subquery': () =>
      `SELECT * FROM (${union(['UNION', 'UNION ALL'])}) u${labels.length > 0 ? ` WHERE label::text <> 'b'` : ''}`,
  });
}
