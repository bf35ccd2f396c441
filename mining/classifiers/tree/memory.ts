// Keeps a tree within its memory limit. Sizes are estimates, so that they are the same on every machine.
import { type Counts, createCounts, majority } from '../counts/counts.js';
import type { Tree } from './grow.js';
import { allNodes, type Node, type TreeOptions } from './node.js';

const NODE_BYTES = 300;
const CLASS_BYTES = 400;
const CATEGORY_BYTES = 60;
const REVIEW_ROWS = 1000;

function bytesOf(counts: Counts | null): number {
  let bytes = 0;
  for (const { moments, categories } of counts?.classes ?? []) {
    bytes += CLASS_BYTES + moments.byteLength;
    for (const own of categories) bytes += (own?.size ?? 0) * CATEGORY_BYTES;
  }
  return bytes;
}

function limitOf(options: TreeOptions): number {
  return options.max_megabytes * 2 ** 20;
}

export function isOverLimit(nodes: readonly Node[], options: TreeOptions): boolean {
  return nodes.reduce((bytes, { counts }) => bytes + NODE_BYTES + bytesOf(counts), 0) > limitOf(options);
}

/**
 * VFDT's rule: counts are kept at the most promising leaves, those where a row is most likely to arrive and be
 * misclassified.
 * The others keep only their error rate, and are reactivated when it earns them a place.
 */
export function rationMemory(tree: Tree, options: TreeOptions): void {
  const nodes = allNodes(tree.root);
  tree.nextReview = tree.rows + Math.max(REVIEW_ROWS, 4 * nodes.length);
  tree.full = nodes.length * NODE_BYTES > limitOf(options) / 2;
  const promise = ({ errors, born }: Node): number => errors / (tree.rows - born + 1);
  const leaves = nodes.filter(({ test }) => !test).sort((a, b) => promise(b) - promise(a));
  const active = leaves.filter(({ counts }) => counts);
  const usual = active.reduce((bytes, { counts }) => bytes + bytesOf(counts), 0) / Math.max(1, active.length);
  let room = limitOf(options) - nodes.length * NODE_BYTES;
  for (const leaf of leaves) {
    room -= leaf.counts ? bytesOf(leaf.counts) : usual;
    // The most promising leaf stays active whatever its size, or the tree would never learn again.
    if (room >= 0 || leaf === leaves[0]) leaf.counts ??= createCounts(false);
    else if (leaf.counts)
      Object.assign(leaf, {
        guess: majority(leaf.counts) ?? leaf.guess,
        counts: null,
        poor: null,
        guessHits: leaf.majorityHits,
      });
  }
}
