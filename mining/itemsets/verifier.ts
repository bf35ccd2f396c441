// SWIM's verifiers (Mozafari, Thakkar and Zaniolo, 2008) count given itemsets in an FP-tree, which is less work than
// finding them.
// The double-tree verifier conditionalises the tree and the itemsets together. The depth-first verifier marks the
// tree's nodes, which is better once trees are small. The hybrid starts with the first, and changes after two levels.
import { conditionalTree, countsAbove, type FpTree } from './fp-tree.js';
import type { Items } from './itemset.js';

const DOUBLE_TREE_LEVELS = { hybrid: 2, double_tree: Infinity, depth_first: 0 };
export type Verifier = keyof typeof DOUBLE_TREE_LEVELS;
export const VERIFIERS = Object.keys(DOUBLE_TREE_LEVELS);

/** What is left to match of itemset number `index`, as rising ranks of the tree at hand. */
interface Pattern {
  readonly index: number;
  readonly ranks: number[];
}

function groupByRank(patterns: readonly Pattern[], rankOf: (pattern: Pattern) => number): Map<number, Pattern[]> {
  const groups = new Map<number, Pattern[]>();
  for (const pattern of patterns) {
    const rank = rankOf(pattern);
    if (!groups.get(rank)?.push(pattern)) groups.set(rank, [pattern]);
  }
  return groups;
}

function depthFirst({ starts, rank, parent, weight }: FpTree, all: readonly Pattern[], counts: number[]): void {
  // A node's mark names the prefix that was last looked for above it, and is negative if it was not there.
  const marks = rank.map(() => 0);
  let prefixes = 0;
  const extend = (patterns: readonly Pattern[], depth: number, last: number): void => {
    const prefix = ++prefixes;
    for (const [next, group] of [...groupByRank(patterns, ({ ranks }) => ranks[depth])].sort((a, b) => a[0] - b[0])) {
      let count = 0;
      for (let node = starts[next]; node < starts[next + 1]; node++) {
        // The climb ends at a node that a smaller sibling has marked, at one of the prefix's last item, or past where
        // that would be.
        let above = parent[node];
        while (rank[above] > last && Math.abs(marks[above]) !== prefix) above = parent[above];
        const holds = depth === 0 || (rank[above] >= last && marks[above] > 0);
        marks[node] = holds ? prefix : -prefix;
        if (holds) count += weight[node];
      }
      for (const { index, ranks } of group) if (ranks.length === depth + 1) counts[index] = count;
      const longer = group.filter(({ ranks }) => ranks.length > depth + 1);
      if (count > 0 && longer.length > 0) extend(longer, depth + 1, next);
    }
  };
  extend(all, 0, Infinity);
}

function doubleTree(tree: FpTree, patterns: readonly Pattern[], counts: number[], levels: number): void {
  if (levels === 0) return depthFirst(tree, patterns, counts);
  for (const [last, group] of groupByRank(patterns, ({ ranks }) => ranks.pop()!)) {
    let above: Map<number, number> | undefined;
    const longer: Pattern[] = [];
    for (const pattern of group) {
      const { index, ranks } = pattern;
      if (ranks.length === 0) counts[index] = tree.counts[last];
      else if (ranks.length === 1) counts[index] = (above ??= countsAbove(tree, last)).get(ranks[0]) ?? 0;
      else longer.push(pattern);
    }
    if (longer.length === 0) continue;
    const needed = new Set<number>();
    for (const { ranks } of longer) for (const rank of ranks) needed.add(rank);
    const kept = [...needed].sort((a, b) => a - b);
    const renumbered = new Map(kept.map((rank, i) => [rank, i]));
    for (const { ranks } of longer) for (let i = 0; i < ranks.length; i++) ranks[i] = renumbered.get(ranks[i])!;
    doubleTree(conditionalTree(tree, last, kept), longer, counts, levels - 1);
  }
}

/** The count of each itemset, none of them empty. One with an item that the tree lacks counts 0. */
export function verify(
  tree: FpTree,
  itemsets: readonly { readonly items: Items }[],
  verifier: Verifier = 'hybrid',
): number[] {
  const rankOf = new Map(tree.items.map((item, rank) => [item, rank]));
  const patterns = itemsets.map(({ items }, index) => ({
    index,
    ranks: items.map((item) => rankOf.get(item) ?? -1).sort((a, b) => a - b),
  }));
  const counts = itemsets.map(() => 0);
  doubleTree(
    tree,
    patterns.filter(({ ranks }) => ranks[0] >= 0),
    counts,
    DOUBLE_TREE_LEVELS[verifier],
  );
  return counts;
}
