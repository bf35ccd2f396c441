// What all the miners share: baskets, thresholds and the limit on a result.
import { BadCall, type Row } from '../core/aggregate.js';

/** Distinct items in JavaScript's order of strings. */
export type Items = readonly string[];

export interface Counted {
  readonly items: Items;
  readonly count: number;
}

/** The most itemsets that a miner finds or tracks, and the most rules in a result. */
export const MOST_ITEMSETS = 250_000;

export function refuse(remedy = 'raise support or min_count, or set max_length', what = 'itemsets'): never {
  throw new BadCall(`mining these baskets takes more than ${MOST_ITEMSETS} ${what}, which is the limit; ${remedy}`);
}

/** A NULL array is no basket at all, whereas an empty one counts towards the total. */
export function basketOf([items]: Row): Items | null {
  return items === null
    ? null
    : (items as Items).toSorted().filter((item, i, sorted) => i === 0 || item !== sorted[i - 1]);
}

/** PostgreSQL's text never holds a NUL. */
export function keyOf(items: Items): string {
  return items.join('\0');
}

/**
 * The least count whose share of `total` reaches `support`.
 * Rounding up the product is not enough: 0.07 * 100 is above 7.
 */
export function leastCount(support: number, total: number): number {
  let count = Math.max(1, Math.floor(support * total));
  while (count / total < support) count++;
  return count;
}

/** Shorter itemsets first. */
export function compareItems(a: Items, b: Items): number {
  if (a.length !== b.length) return a.length - b.length;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return a[i] < b[i] ? -1 : 1;
  return 0;
}

export function isSubset(part: Items, whole: Items): boolean {
  let found = 0;
  for (let i = 0; i < whole.length && found < part.length; i++) if (whole[i] === part[found]) found++;
  return found === part.length;
}

export function withItem(items: Items, item: string): Items {
  const longer = [...items, item];
  for (let i = items.length; i > 0 && longer[i - 1] > item; i--) [longer[i], longer[i - 1]] = [longer[i - 1], item];
  return longer;
}
