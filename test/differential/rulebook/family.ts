import type { Draft } from './draft.js';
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
  const condition = isSliding
    ? `${briefFilter(d, [source], d.random.pick(['rare', 'common']))} AND ${slidingWindow(d, 'e.at')}`
    : filter(d, [source]);
  return `SELECT ${outputs(d, [source])} FROM ${source.table.name} e WHERE ${condition}`;
};
