import fc from 'fast-check';
import type { Row } from '../../../mining/core/aggregate.js';

const ITEMS = ['', 'a', 'a,b', 'b', 'c', 'd'];

/** With repeats, in no order, and sometimes empty or NULL. */
export const basket = fc
  .option(fc.array(fc.constantFrom(...ITEMS, 'a', 'b'), { maxLength: 6 }), { freq: 12 })
  .map((items) => [items]);
export const percent = fc.constantFrom(1, 7, 10, 14, 20, 28, 30, 35, 50, 55, 70, 100);

const SUBSETS = ITEMS.reduce<string[][]>((sets, item) => [...sets, ...sets.map((set) => [...set, item])], [[]]).slice(
  1,
);

export const basketsOf = (rows: readonly Row[]) =>
  rows.map(([items]) => items as string[] | null).filter((items) => items !== null);
export const holds = (whole: readonly string[], part: readonly string[]) => part.every((item) => whole.includes(item));
export const countOf = (rows: readonly Row[], itemset: readonly string[]) =>
  basketsOf(rows).filter((items) => holds(items, itemset)).length;

/** The support is a percentage, so that the comparison is of whole numbers. */
export function frequent(rows: readonly Row[], support: number): [string[], number][] {
  const baskets = basketsOf(rows);
  return SUBSETS.map((set): [string[], number] => [set, baskets.filter((items) => holds(items, set)).length]).filter(
    ([, count]) => count > 0 && 100 * count >= support * baskets.length,
  );
}

export function closed(itemsets: [string[], number][]): [string[], number][] {
  return itemsets.filter(
    ([set, count]) =>
      !itemsets.some(([other, theirs]) => theirs === count && other.length > set.length && holds(other, set)),
  );
}

export const inOrder = (table: unknown) =>
  (table as unknown[])
    .map((row) => JSON.stringify(row))
    .sort()
    .join('\n');
