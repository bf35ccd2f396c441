// FP-growth (Han, Pei and Yin, 2000).
import { conditionalTree, countsAbove, type FpTree } from './fp-tree.js';
import { type Counted, type Items, MOST_ITEMSETS, withItem } from './itemset.js';

/**
 * Every itemset of at most `longest` items that occurs at least `least` times, or null if there are more than `most`.
 */
export function fpGrowth(whole: FpTree, least: number, longest: number | null, most = MOST_ITEMSETS): Counted[] | null {
  const found: Counted[] = [];
  const grow = (tree: FpTree, suffix: Items): void => {
    for (let rank = 0; rank < tree.items.length && found.length <= most; rank++) {
      if (tree.counts[rank] < least) continue;
      const items = withItem(suffix, tree.items[rank]);
      found.push({ items, count: tree.counts[rank] });
      if (items.length === longest || rank === 0) continue;
      const frequent = [...countsAbove(tree, rank)].filter(([, count]) => count >= least).sort((a, b) => b[1] - a[1]);
      if (frequent.length > 1 && items.length + 1 !== longest)
        grow(
          conditionalTree(
            tree,
            rank,
            frequent.map(([above]) => above),
          ),
          items,
        );
      else for (const [above, count] of frequent) found.push({ items: withItem(items, tree.items[above]), count });
    }
  };
  grow(whole, []);
  return found.length > most ? null : found;
}
