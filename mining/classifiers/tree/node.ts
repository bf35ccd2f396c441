// A node of a Hoeffding tree, and how a leaf predicts and learns.
import type { Option, Row } from '../../core/aggregate.js';
import { certainly, type Label, labelOf, type Probabilities } from '../core/classifier.js';
import { countRow, type Counts, createCounts, limitOptions, type Limits, majority } from '../counts/counts.js';
import { mostProbable, posterior } from '../counts/posterior.js';
import { branchOf, type Test } from './test.js';

export interface TreeOptions extends Limits {
  grace_period: number;
  delta: number;
  tie_threshold: number;
  leaves: 'adaptive' | 'majority' | 'naive_bayes';
  max_depth: number;
  max_megabytes: number;
}

export function treeOptions(delta: number): Record<keyof TreeOptions, Option> {
  return {
    grace_period: { type: 'integer', default: 200, min: 1 },
    delta: { type: 'number', default: delta, above: 0, below: 1 },
    tie_threshold: { type: 'number', default: 0.05, min: 0, max: 1 },
    leaves: { type: 'text', default: 'adaptive', choices: ['adaptive', 'majority', 'naive_bayes'] },
    max_depth: { type: 'integer', default: 50, min: 0, max: 100 },
    max_megabytes: { type: 'number', default: 16, above: 0, max: 1024 },
    ...limitOptions(1000),
  };
}

/** A subtree that competes to replace the node that holds it. */
export interface Alternate {
  readonly root: Node;
  /** In the present round: its rows, and how many only the alternate or only the node got right. */
  tested: number;
  wins: number;
  losses: number;
  /** Its best wins less losses in a round, and the rounds since. */
  closest: number;
  stalled: number;
}

export interface Node {
  readonly depth: number;
  /** The tree's number of rows when the node was made. */
  readonly born: number;
  test: Test | null;
  children: Node[];
  alternates: Alternate[];
  /** Null in a deactivated leaf, and in the inner nodes of a tree that never forgets. */
  counts: Counts | null;
  /**
   * The label to give without counts: the branch's majority at the split, or the leaf's own when it was deactivated.
   */
  guess: Label;
  /** Features that are no longer considered for a split here. */
  poor: ReadonlySet<number> | null;
  /** The rows that it has learnt as a leaf, and how many of them it got wrong. */
  seen: number;
  errors: number;
  /** Fading counts of the rows that each way of predicting got right. */
  bayesHits: number;
  majorityHits: number;
  guessHits: number;
}

const FADING = 0.999;
/** A new leaf's own counts have to do this much better than its guess, which rests on many more rows. */
const HEAD_START = 2;

export function createLeaf(depth: number, born: number, guess: Label, forgets: boolean): Node {
  return {
    depth,
    born,
    test: null,
    children: [],
    alternates: [],
    counts: createCounts(forgets),
    guess,
    poor: null,
    seen: 0,
    errors: 0,
    bayesHits: 0,
    majorityHits: 0,
    guessHits: guess === null ? 0 : HEAD_START,
  };
}

export function findLeaf(root: Node, row: Row): Node {
  let node = root;
  while (node.test) node = node.children[branchOf(node.test, row)];
  return node;
}

function methodOf(
  { counts, bayesHits, majorityHits, guessHits }: Node,
  { leaves }: TreeOptions,
): 'guess' | 'majority' | 'naive_bayes' {
  if (!counts || counts.rows === 0) return 'guess';
  if (leaves !== 'adaptive') return leaves;
  if (bayesHits >= majorityHits && bayesHits >= guessHits) return 'naive_bayes';
  return majorityHits >= guessHits ? 'majority' : 'guess';
}

export function predictAt(leaf: Node, row: Row, options: TreeOptions): Label {
  const method = methodOf(leaf, options);
  return method === 'guess'
    ? leaf.guess
    : method === 'majority'
      ? majority(leaf.counts!)
      : mostProbable(leaf.counts!, row);
}

export function probabilitiesAt(leaf: Node, row: Row, options: TreeOptions): Probabilities {
  const method = methodOf(leaf, options);
  if (method === 'guess') return certainly(leaf.guess);
  const counts = leaf.counts!;
  return method === 'majority'
    ? new Map(counts.classes.map(({ label, rows }) => [label, rows / counts.rows]))
    : posterior(counts, row);
}

/** Returns what the leaf predicted before it learnt the row. */
export function learnAt(leaf: Node, row: Row, options: TreeOptions): Label {
  const { counts } = leaf;
  const label = labelOf(row);
  let predicted: Label;
  if (counts && options.leaves === 'adaptive') {
    const method = methodOf(leaf, options);
    const byBayes = mostProbable(counts, row);
    const byMajority = majority(counts);
    predicted = method === 'guess' ? leaf.guess : method === 'majority' ? byMajority : byBayes;
    leaf.bayesHits = leaf.bayesHits * FADING + (byBayes === label ? 1 : 0);
    leaf.majorityHits = leaf.majorityHits * FADING + (byMajority === label ? 1 : 0);
    leaf.guessHits = leaf.guessHits * FADING + (leaf.guess === label ? 1 : 0);
  } else predicted = predictAt(leaf, row, options);
  leaf.seen++;
  if (predicted !== label) leaf.errors++;
  if (counts) countRow(counts, row, options);
  return predicted;
}

/** Parents before their children, alternates included. */
export function allNodes(root: Node): Node[] {
  const nodes = [root];
  for (const { children, alternates } of nodes)
    nodes.push(...children, ...alternates.map((alternate) => alternate.root));
  return nodes;
}
