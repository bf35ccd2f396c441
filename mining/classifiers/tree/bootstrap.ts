// VFDT's initialization: a conventional learner, which reads the same rows again at each level, grows the first tree.
import type { Row } from '../../core/aggregate.js';
import { countRow } from '../counts/counts.js';
import { rankSplits } from './gain.js';
import { applySplit, type Tree } from './grow.js';
import { createLeaf, type Node, type TreeOptions } from './node.js';
import { branchOf } from './test.js';

function grow(tree: Tree, node: Node, rows: readonly Row[], options: TreeOptions): void {
  const counts = node.counts!;
  for (const row of rows) countRow(counts, row, options);
  node.seen = rows.length;
  if (counts.classes.length < 2 || node.depth >= options.max_depth) return;
  const [best] = rankSplits(counts, counts.features);
  // In place of pruning, a test must save more bits than it takes to state its feature, its threshold and the classes'
  // shares.
  if (
    !best ||
    best.gain * counts.rows <= Math.log2(counts.features.length) + counts.classes.length * Math.log2(counts.rows)
  )
    return;
  const branches = rows.map((row) => branchOf(best.test, row));
  // The gain of a number is an estimate, which the rows themselves may not bear out.
  if (branches.every((branch) => branch === branches[0])) return;
  applySplit(tree, node, counts, best);
  node.children.forEach((child, branch) =>
    grow(
      tree,
      child,
      rows.filter((_, i) => branches[i] === branch),
      options,
    ),
  );
}

/** Replaces the tree by one grown from these labelled rows. Its leaves keep their counts, and go on as any others. */
export function bootstrap(tree: Tree, rows: readonly Row[], options: TreeOptions): void {
  tree.root = createLeaf(0, 0, null, false);
  grow(tree, tree.root, rows, options);
  tree.nextReview = tree.rows;
}
