// The FP-tree (Han, Pei and Yin, 2000), built once and then only read.
// It is grown an item at a time, not a basket at a time. So no basket is sorted, no child is searched for,
// and an item's nodes lie side by side, which stands in for the header table's links.
import type { Counted, Items } from './itemset.js';

/** Node 0 is the root. A parent's item has a lower rank than its child's. */
export interface FpTree {
  /** By rank. */
  readonly items: string[];
  readonly counts: number[];
  /** The nodes of rank r are those from `starts[r]` up to `starts[r + 1]`. */
  readonly starts: number[];
  /** By node. */
  readonly rank: number[];
  readonly parent: number[];
  readonly weight: number[];
}

/** Weighted baskets, by item: `holders[i]` lists the baskets that hold `items[i]`. */
interface Occurrences {
  readonly items: readonly string[];
  readonly counts: readonly number[];
  readonly holders: readonly (readonly number[])[];
  readonly weights: readonly number[];
}

function plant(from: Occurrences, order: readonly number[]): FpTree {
  const tree: FpTree = { items: [], counts: [], starts: [1], rank: [-1], parent: [0], weight: [0] };
  const reached = from.weights.map(() => 0);
  const lastChild = [0];
  order.forEach((item, rank) => {
    for (const basket of from.holders[item]) {
      const above = reached[basket];
      if (lastChild[above] < tree.starts[rank]) {
        lastChild[above] = tree.rank.length;
        lastChild.push(0);
        tree.rank.push(rank);
        tree.parent.push(above);
        tree.weight.push(0);
      }
      reached[basket] = lastChild[above];
      tree.weight[lastChild[above]] += from.weights[basket];
    }
    tree.items.push(from.items[item]);
    tree.counts.push(from.counts[item]);
    tree.starts.push(tree.rank.length);
  });
  return tree;
}

/** The tree of the items that occur at least `least` times, commonest first. */
export function buildTree(baskets: Iterable<Counted>, least: number): FpTree {
  const numbers = new Map<string, number>();
  const [counts, holders, weights]: [number[], number[][], number[]] = [[], [], []];
  for (const { items, count } of baskets) {
    for (const item of items) {
      let number = numbers.get(item);
      if (number === undefined) {
        numbers.set(item, (number = counts.length));
        counts.push(0);
        holders.push([]);
      }
      counts[number] += count;
      holders[number].push(weights.length);
    }
    weights.push(count);
  }
  const order = [...counts.keys()].filter((item) => counts[item] >= least).sort((a, b) => counts[b] - counts[a]);
  return plant({ items: [...numbers.keys()], counts, holders, weights }, order);
}

/** The tree of baskets that each count once. */
export function treeOf(baskets: readonly Items[], least = 1): FpTree {
  return buildTree(
    baskets.map((items) => ({ items, count: 1 })),
    least,
  );
}

/** By rank, and all zero between calls, so that a call costs only as much as the paths that it walks. */
let tally = new Float64Array(256);

/** How often each item of a lower rank occurs with the item of rank `of`. Items that never do are left out. */
export function countsAbove({ starts, rank, parent, weight }: FpTree, of: number): Map<number, number> {
  const seen: number[] = [];
  if (tally.length < of) tally = new Float64Array(2 * of);
  for (let node = starts[of]; node < starts[of + 1]; node++) {
    for (let above = parent[node]; above !== 0; above = parent[above]) {
      if (tally[rank[above]] === 0) seen.push(rank[above]);
      tally[rank[above]] += weight[node];
    }
  }
  const counts = new Map<number, number>();
  for (const each of seen) {
    counts.set(each, tally[each]);
    tally[each] = 0;
  }
  return counts;
}

/** The tree of the baskets that hold the item of rank `of`, cut down to the lower ranks in `kept`, in that order. */
export function conditionalTree(tree: FpTree, of: number, kept: readonly number[]): FpTree {
  const { starts, rank, parent, weight } = tree;
  const [counts, holders] = [kept.map(() => 0), kept.map((): number[] => [])];
  if (tally.length < of) tally = new Float64Array(2 * of);
  kept.forEach((each, i) => (tally[each] = i + 1));
  for (let node = starts[of]; node < starts[of + 1]; node++) {
    for (let above = parent[node]; above !== 0; above = parent[above]) {
      const place = (tally[rank[above]] | 0) - 1;
      if (place < 0) continue;
      counts[place] += weight[node];
      holders[place].push(node - starts[of]);
    }
  }
  for (const each of kept) tally[each] = 0;
  return plant(
    { items: kept.map((each) => tree.items[each]), counts, holders, weights: weight.slice(starts[of], starts[of + 1]) },
    [...kept.keys()],
  );
}
