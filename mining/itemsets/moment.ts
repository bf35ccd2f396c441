// Moment (Chi, Wang, Yu and Muntz, 2004): the closed frequent itemsets of a sliding window, kept up to date basket by
// basket.
// The paper's threshold is a fixed count, whereas a support's count follows the number of baskets. Being closed does
// not depend on it, so a tree for a slightly lower count serves as well, and the tree is built again only when the
// count has moved far.
import {
  type Basket,
  buildClosedTree,
  changeClosedTree,
  closedItemsets,
  type ClosedTree,
  isTooLarge,
} from './closed-tree.js';
import { basketOf, refuse } from './itemset.js';
import { type Miner, MINER_OPTIONS, threshold } from './miner.js';

interface State {
  readonly baskets: Map<number, Basket>;
  oldest: number;
  /** It follows from the baskets, so it is not saved. The next result builds it. */
  tree: ClosedTree | null;
}

/** How far the threshold may be above the tree's. */
const LEEWAY = 1.25;
/** A slide of this part of the window takes longer to follow than a new tree takes to build. */
const LARGE_SLIDE = 1 / 4;

function treeFor({ baskets, tree }: State, least: number): ClosedTree {
  if (tree && tree.least <= least) return tree;
  // A threshold that has fallen may well fall further.
  for (const count of tree ? [Math.ceil(least / Math.sqrt(LEEWAY)), least] : [least]) {
    const built = buildClosedTree([...baskets.values()], count);
    if (!isTooLarge(built)) return built;
  }
  return refuse('raise support or min_count');
}

export const moment: Miner<State> = {
  name: 'moment',
  options: MINER_OPTIONS,
  closed: true,
  prepare({ options, window }) {
    const follows = (window.slide ?? 0) < LARGE_SLIDE * window.size;
    const change = (state: State, basket: Basket, by: 1 | -1): void => {
      if (!state.tree) return;
      changeClosedTree(state.tree, basket, by);
      if (isTooLarge(state.tree) || threshold(options, state.baskets.size) > LEEWAY * state.tree.least)
        state.tree = null;
    };
    return {
      initialize: () => ({ baskets: new Map(), oldest: 1, tree: null }),
      iterate(state, row) {
        const items = basketOf(row);
        if (!items) return;
        const basket = { id: state.oldest + state.baskets.size, items };
        state.baskets.set(basket.id, basket);
        change(state, basket, 1);
      },
      expire(state, [items]) {
        if (items === null) return;
        const basket = state.baskets.get(state.oldest++)!;
        state.baskets.delete(basket.id);
        change(state, basket, -1);
      },
      mine(state) {
        const least = threshold(options, state.baskets.size);
        const tree = treeFor(state, least);
        if (follows) state.tree = tree;
        return {
          total: state.baskets.size,
          itemsets: closedItemsets(tree, least).filter(({ items }) => items.length <= (options.max_length ?? Infinity)),
        };
      },
      save: (state) => ({ ...state, tree: null }),
      load: (saved) => saved as State,
    };
  },
};
