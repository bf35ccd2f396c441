// The Hoeffding tree with VFDT's refinements (Domingos and Hulten, 2000).
import { BadCall, type Call, type Row } from '../core/aggregate.js';
import { defineClassifier, labelOf, type Learner } from './core/classifier.js';
import { ADAPTATION, slidingTree } from './cvfdt.js';
import { bootstrap } from './tree/bootstrap.js';
import { createTree, type Tree, trySplit } from './tree/grow.js';
import { treeReader } from './tree/learner.js';
import { rationMemory } from './tree/memory.js';
import { findLeaf, learnAt, predictAt, type TreeOptions, treeOptions } from './tree/node.js';

interface Options extends TreeOptions {
  drop_poor_features: boolean;
  bootstrap_rows: number;
}

interface GrowingTree extends Tree {
  /** The labelled rows so far, until there are `bootstrap_rows`. */
  readonly first: Row[];
}

function growingTree(call: Call<Options>): Learner<GrowingTree> {
  const { options } = call;
  return {
    ...treeReader(call),
    create: () => ({ ...createTree(false), first: [] }),
    step(tree, row) {
      const leaf = findLeaf(tree.root, row);
      if (labelOf(row) === null) return predictAt(leaf, row, options);
      const predicted = learnAt(leaf, row, options);
      tree.rows++;
      trySplit(tree, leaf, options, options.drop_poor_features);
      if (tree.rows <= options.bootstrap_rows) tree.first.push(row);
      if (tree.rows === options.bootstrap_rows) bootstrap(tree, tree.first.splice(0), options);
      if (tree.rows >= tree.nextReview) rationMemory(tree, options);
      return predicted;
    },
  };
}

export const hoeffdingTree = defineClassifier<Options>(
  'hoeffding_tree',
  {
    ...treeOptions(1e-7),
    drop_poor_features: { type: 'boolean', default: true },
    bootstrap_rows: { type: 'integer', default: 0, min: 0, max: 100_000 },
  },
  (call) => {
    if (call.window.size === Infinity) return growingTree(call);
    if (call.options.bootstrap_rows > 0)
      throw new BadCall(
        'hoeffding_tree cannot take "bootstrap_rows" over a bounded window; leave it out, or use OVER ()',
      );
    // CVFDT is how a Hoeffding tree follows a window without being grown again for each row.
    return slidingTree({ ...call, options: { ...ADAPTATION, ...call.options } });
  },
);
