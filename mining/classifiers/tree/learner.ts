// What both kinds of tree do alike: predict, and describe themselves.
import type { Call, Value } from '../../core/aggregate.js';
import { featureName, type Learner } from '../core/classifier.js';
import { majority } from '../counts/counts.js';
import type { Tree } from './grow.js';
import { findLeaf, type Node, predictAt, probabilitiesAt, type TreeOptions } from './node.js';
import { describeBranches } from './test.js';

function describeTree(call: Call<TreeOptions>, root: Node): Record<string, Value>[] {
  const rows: Record<string, Value>[] = [];
  function visit(
    { depth, test, children, alternates, counts, guess, seen, poor }: Node,
    parent: number | null,
    condition: string | null,
    alternate: boolean,
  ): void {
    const node = rows.length + 1;
    const feature = test && featureName(call, test.feature);
    rows.push({
      node,
      parent,
      depth,
      condition,
      feature,
      alternate,
      kind: test ? 'split' : counts ? 'leaf' : 'inactive leaf',
      label: (counts && majority(counts)) ?? guess,
      count: counts?.forgets ? counts.rows : seen,
      dropped: [...(poor ?? [])].map((index) => featureName(call, index)),
    });
    if (test)
      describeBranches(test).forEach((branch, i) => visit(children[i], node, `${feature} ${branch}`, alternate));
    for (const each of alternates) visit(each.root, parent, condition, true);
  }
  visit(root, null, null, false);
  return rows;
}

export function treeReader(call: Call<TreeOptions>): Pick<Learner<Tree>, 'predict' | 'probabilities' | 'describe'> {
  return {
    predict: ({ root }, row) => predictAt(findLeaf(root, row), row, call.options),
    probabilities: ({ root }, row) => probabilitiesAt(findLeaf(root, row), row, call.options),
    describe: ({ root }) => describeTree(call, root),
  };
}
