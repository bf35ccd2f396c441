// When and how a leaf becomes an inner node.
import { type Counts, majority, stopCounting } from '../counts/counts.js';
import { hoeffdingBound, rankSplits, type Split, tabulate } from './gain.js';
import { createLeaf, type Node, type TreeOptions } from './node.js';

export interface Tree {
  root: Node;
  /** Labelled rows so far. */
  rows: number;
  /** Whether the memory limit leaves no room for more nodes. */
  full: boolean;
  /** The number of rows at which the whole tree is next looked over. */
  nextReview: number;
}

/** Below this, a gain is rounding error. */
const NO_GAIN = 1e-9;

export function createTree(forgets: boolean): Tree {
  return { root: createLeaf(0, 0, null, forgets), rows: 0, full: false, nextReview: 0 };
}

export function applySplit(tree: Tree, node: Node, counts: Counts, { test }: Split): void {
  node.test = test;
  node.guess = majority(counts);
  const [table, width] = [tabulate(counts, test), counts.classes.length];
  node.children = Array.from({ length: table.length / width }, (_, branch) => {
    const classes = table.subarray(branch * width, (branch + 1) * width);
    const most = classes.reduce((best, rows, i) => (rows > classes[best] ? i : best), 0);
    return createLeaf(
      node.depth + 1,
      tree.rows,
      classes[most] > 0 ? counts.classes[most].label : node.guess,
      counts.forgets,
    );
  });
  node.poor = null;
  if (!counts.forgets) node.counts = null;
}

function dropFeatures(leaf: Node, counts: Counts, splits: readonly Split[], options: TreeOptions): void {
  leaf.poor = new Set([...(leaf.poor ?? []), ...splits.map(({ test }) => test.feature)]);
  // Naive Bayes still has a use for a feature that makes a poor test.
  if (options.leaves === 'majority') stopCounting(counts, leaf.poor);
}

/**
 * Once in each grace period: splits if the best test beats the next by the Hoeffding bound, or the bound is so small
 * that they tie.
 */
export function trySplit(tree: Tree, leaf: Node, options: TreeOptions, dropsPoor: boolean): void {
  const { counts, poor } = leaf;
  if (
    leaf.seen % options.grace_period !== 0 ||
    !counts ||
    counts.classes.length < 2 ||
    tree.full ||
    leaf.depth >= options.max_depth
  )
    return;
  const bound = hoeffdingBound(counts, options.delta);
  const [best, ...others] = rankSplits(
    counts,
    counts.features.filter((feature) => !poor?.has(feature)),
  );
  if (!best || best.gain < NO_GAIN) return;
  if (best.gain - (others[0]?.gain ?? 0) > bound || bound < options.tie_threshold)
    return applySplit(tree, leaf, counts, best);
  const hopeless = dropsPoor ? others.filter(({ gain }) => best.gain - gain > bound) : [];
  if (hopeless.length > 0) dropFeatures(leaf, counts, hopeless, options);
}
