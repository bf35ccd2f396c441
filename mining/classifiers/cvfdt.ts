// CVFDT (Hulten, Spencer and Domingos, 2001): a Hoeffding tree whose every node counts the rows of a sliding window.
// Where a test is no longer the best, an alternate subtree grows beside it, and takes over once it is more accurate.
import type { Call, Row } from '../core/aggregate.js';
import { createQueue } from '../core/queue.js';
import { defineClassifier, type Label, labelOf, type Learner } from './core/classifier.js';
import { countRow, forgetRow } from './counts/counts.js';
import { type Recent, remember, takeExpired } from './counts/recent.js';
import { gainOf, hoeffdingBound, rankSplits } from './tree/gain.js';
import { applySplit, createTree, type Tree, trySplit } from './tree/grow.js';
import { treeReader } from './tree/learner.js';
import { isOverLimit } from './tree/memory.js';
import {
  allNodes,
  type Alternate,
  createLeaf,
  learnAt,
  type Node,
  type TreeOptions,
  treeOptions,
} from './tree/node.js';
import { branchOf } from './tree/test.js';

export const ADAPTATION = { check_period: 500, test_rows: 200 };
type Options = TreeOptions & typeof ADAPTATION;

interface SlidingTree extends Tree {
  readonly recent: Recent;
}

/** The window of `OVER ()`, in labelled rows. */
const DEFAULT_ROWS = 10_000;
const MOST_ALTERNATES = 3;
/** An alternate is pruned after this many rounds in which it has come no closer. */
const PATIENCE = 5;

function forget(node: Node, row: Row): void {
  const counts = node.counts!;
  const hadRows = counts.rows > 0;
  forgetRow(counts, row);
  // No row in the window supports anything below here.
  if (hadRows && counts.rows === 0 && (node.test || node.depth === 0))
    Object.assign(node, createLeaf(node.depth, node.born, null, true));
  for (const { root } of node.alternates) forget(root, row);
  if (node.test) forget(node.children[branchOf(node.test, row)], row);
}

function endRound(node: Node, alternate: Alternate): void {
  const { root, wins, losses, closest, stalled } = alternate;
  // A lead within one standard deviation is as likely to be luck.
  if (wins - losses > Math.sqrt(wins + losses)) {
    Object.assign(node, { test: root.test, children: root.children, alternates: [] });
    return;
  }
  Object.assign(alternate, {
    tested: 0,
    wins: 0,
    losses: 0,
    closest: Math.max(closest, wins - losses),
    stalled: wins - losses > closest ? 0 : stalled + 1,
  });
  if (alternate.stalled >= PATIENCE) node.alternates = node.alternates.filter((other) => other !== alternate);
}

/** Returns what the subtree predicted before it learnt the row. */
function learn(tree: Tree, node: Node, row: Row, options: Options): Label {
  if (!node.test) {
    const predicted = learnAt(node, row, options);
    trySplit(tree, node, options, false);
    return predicted;
  }
  countRow(node.counts!, row, options);
  const predicted = learn(tree, node.children[branchOf(node.test, row)], row, options);
  for (const alternate of node.alternates) {
    const right = learn(tree, alternate.root, row, options) === labelOf(row);
    if (right !== (predicted === labelOf(row))) alternate[right ? 'wins' : 'losses']++;
    if (++alternate.tested >= options.test_rows && node.alternates.length > 0) endRound(node, alternate);
  }
  return predicted;
}

/** The paper's CheckSplitValidity. */
function checkTests(tree: Tree, node: Node, options: Options): void {
  const { test, alternates } = node;
  if (!test) return;
  for (const child of node.children) checkTests(tree, child, options);
  const counts = node.counts!;
  const [best] = alternates.length < MOST_ALTERNATES ? rankSplits(counts, counts.features) : [];
  if (!best || alternates.some(({ root }) => root.test?.feature === best.test.feature)) return;
  const [lead, bound] = [best.gain - gainOf(counts, test), hoeffdingBound(counts, options.delta)];
  if (lead <= bound && (bound >= options.tie_threshold || lead < options.tie_threshold / 2)) return;
  const root = createLeaf(node.depth, tree.rows, null, true);
  applySplit(tree, root, counts, best);
  alternates.push({ root, tested: 0, wins: 0, losses: 0, closest: -Infinity, stalled: 0 });
}

function review(tree: Tree, options: Options): void {
  const nodes = allNodes(tree.root);
  tree.nextReview = tree.rows + Math.max(options.check_period, nodes.length);
  tree.full = isOverLimit(nodes, options);
  // Even a full tree must be able to replace its tests, so only alternates that are already growing hold new ones back.
  if (!tree.full || nodes.every(({ alternates }) => alternates.length === 0)) checkTests(tree, tree.root, options);
}

export function slidingTree(call: Call<Options>): Learner<SlidingTree> {
  const { options } = call;
  const bounded = call.window.size < Infinity;
  const window = bounded ? call.window : { size: DEFAULT_ROWS + 1, slide: null, unit: 'rows' as const };
  const reader = treeReader(call);
  return {
    ...reader,
    create: () => ({ ...createTree(true), recent: createQueue() }),
    step(tree, row, time) {
      const now = bounded ? time : tree.rows;
      for (let old; (old = takeExpired(tree.recent, window, now));) forget(tree.root, old);
      if (labelOf(row) === null) return reader.predict(tree, row);
      const predicted = learn(tree, tree.root, remember(tree.recent, row, now), options);
      if (++tree.rows >= tree.nextReview) review(tree, options);
      return predicted;
    },
  };
}

export const cvfdt = defineClassifier<Options>(
  'cvfdt',
  {
    ...treeOptions(1e-4),
    check_period: { type: 'integer', default: ADAPTATION.check_period, min: 1 },
    test_rows: { type: 'integer', default: ADAPTATION.test_rows, min: 1 },
  },
  slidingTree,
);
