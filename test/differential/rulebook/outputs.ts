import type { Draft, Source } from './draft.js';
import { type Domain, TYPES } from './schema.js';

/** Prose is left out, since it may be long. */
const SHOWN = (Object.keys(TYPES) as Domain[]).filter((domain) => domain !== 'prose');
/** Equal values of the others can look different, and DISTINCT may then show any of them. */
const SHOWN_ONCE = SHOWN.filter((domain) => !['citext', 'loose', 'numrange'].includes(domain));

/** A select list, which mostly starts with the key of the first source. */
export function outputs(d: Draft, sources: Source[], isDistinct = false) {
  const [{ alias, table }] = sources;
  const keys = table.key && d.random.chance(0.85) ? [`${alias}.${table.key}`] : [];
  const others = d.random.several(
    keys.length > 0 ? 0 : 1,
    3,
    () => d.column(sources, isDistinct ? SHOWN_ONCE : SHOWN)!.sql,
  );
  return [...keys, ...others.map((sql, n) => `${sql} AS c${n}`)].join(', ');
}
