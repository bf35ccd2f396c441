// AFPIM (Koh and Shieh, 2004).
// One FP-tree holds the frequent items and the pre-frequent ones, which reach a lower support.
// For each result the tree is adjusted to the baskets that came and went, and FP-growth runs on it.
// The window is read again only when an item from outside the tree has become frequent.
import { BadCall, type Row } from '../core/aggregate.js';
import { type AdjustableTree, changePath, emptyTree, freeze, removeItems, reorder } from './adjustable-tree.js';
import { type BasketBag, changeBag, emptyBag } from './basket-bag.js';
import { fpGrowth } from './fp-growth.js';
import { basketOf, type Counted, leastCount, refuse } from './itemset.js';
import { type Miner, MINER_OPTIONS, type MinerOptions, threshold } from './miner.js';

interface Options extends MinerOptions {
  readonly pre_support: number | null;
}

interface State {
  readonly window: BasketBag;
  /** It follows from the window, so it is not saved. The next result builds it. */
  kept: { readonly tree: AdjustableTree; readonly counts: Map<string, number>; changes: Counted[] } | null;
}

type Kept = NonNullable<State['kept']>;

/** Reordering is given up for a new tree after looking at this many nodes for each item of each basket. */
const EFFORT = 8;

function countItems(counts: Map<string, number>, baskets: Iterable<Counted>): void {
  for (const { items, count } of baskets) {
    for (const item of items) {
      const sum = (counts.get(item) ?? 0) + count;
      if (sum === 0) counts.delete(item);
      else counts.set(item, sum);
    }
  }
}

function rebuild({ baskets }: BasketBag, preLeast: number): Kept {
  const counts = new Map<string, number>();
  countItems(counts, baskets.values());
  const tree = emptyTree(
    [...counts]
      .filter(([, count]) => count >= preLeast)
      .sort((a, b) => b[1] - a[1])
      .map(([item]) => item),
  );
  for (const { items, count } of baskets.values()) changePath(tree, items, count);
  return { tree, counts, changes: [] };
}

/** False if the tree has to be built again. */
function adjust(kept: Kept, least: number, preLeast: number): boolean {
  const { tree, counts, changes } = kept;
  countItems(counts, changes);
  let occurrences = 0;
  for (const [item, count] of counts) {
    if (count >= least && !tree.headers.has(item)) return false;
    occurrences += count;
  }
  const countOf = (item: string): number => counts.get(item) ?? 0;
  removeItems(tree, (item) => countOf(item) < preLeast);
  if (!reorder(tree, countOf, EFFORT * occurrences)) return false;
  for (const { items, count } of changes) changePath(tree, items, count);
  kept.changes = [];
  return true;
}

function change(state: State, row: Row, by: number): void {
  const items = basketOf(row);
  changeBag(state.window, items, by);
  // With more changes than baskets, a new tree is less work.
  if (items && state.kept && state.kept.changes.push({ items, count: by }) > state.window.total + 2) state.kept = null;
}

export const afpim: Miner<State, Options> = {
  name: 'afpim',
  options: { ...MINER_OPTIONS, pre_support: { type: 'number', default: null, above: 0, max: 1 } },
  prepare({ options }) {
    const preSupport = options.pre_support ?? options.support / 2;
    if (preSupport > options.support)
      throw new BadCall(
        `the option "pre_support" of afpim is ${preSupport}, but must be at most the support, ${options.support}`,
      );
    return {
      initialize: () => ({ window: emptyBag(), kept: null }),
      iterate: (state, row) => change(state, row, 1),
      expire: (state, row) => change(state, row, -1),
      mine(state) {
        const { total } = state.window;
        const [least, preLeast] = [threshold(options, total), leastCount(preSupport, total)];
        if (!state.kept || !adjust(state.kept, least, preLeast)) state.kept = rebuild(state.window, preLeast);
        const { tree, counts } = state.kept;
        const frequent = tree.order.findLastIndex(({ item }) => counts.get(item)! >= least) + 1;
        return { total, itemsets: fpGrowth(freeze(tree, frequent), least, options.max_length) ?? refuse() };
      },
      save: ({ window }) => window,
      load: (saved) => ({ window: saved as BasketBag, kept: null }),
    };
  },
};
