import type { Draft, Source } from './draft.js';
import { type Domain, TYPES } from './schema.js';

/** Prose is left out, since it may be long. */
const SHOWN = (Object.keys(TYPES) as Domain[]).filter((domain) => domain !== 'prose');

/** A select list, which mostly starts with the key of the first source. */
export function outputs(d: Draft, sources: Source[]) {
  const [{ alias, table }] = sources;
  const keys = table.key && d.random.chance(0.85) ? [`${alias}.${table.key}`] : [];
  const others = d.random.several(keys.length > 0 ? 0 : 1, 3, () => d.column(sources, SHOWN)!.sql);
  return [...keys, ...others.map((sql, n) => `${sql} AS c${n}`)].join(', ');
}
