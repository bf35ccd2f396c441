// Lossy counting of itemsets (Manku and Motwani, 2002).
// The stream is cut into buckets of 1 / error baskets, and read a buffer of buckets at a time.
// An itemset gets an entry when it occurs once for each bucket of a buffer, and loses it when it falls to once for each
// bucket so far.
// So an itemset with no entry has occurred at most once for each bucket, which is at most error * baskets times.
import { BadCall } from '../core/aggregate.js';
import { type BasketBag, changeBag, emptyBag } from './basket-bag.js';
import { fpGrowth } from './fp-growth.js';
import { buildTree } from './fp-tree.js';
import { basketOf, type Counted, keyOf, MOST_ITEMSETS, refuse } from './itemset.js';
import { type Miner, MINER_OPTIONS, type MinerOptions, threshold } from './miner.js';
import { verify } from './verifier.js';

interface Options extends MinerOptions {
  readonly error: number | null;
  readonly buckets: number;
}

interface Entry extends Counted {
  /** The paper's delta: how often it may have occurred before it had an entry. */
  readonly extra: number;
}

interface State {
  /** Those that have left the buffer. */
  buckets: number;
  entries: Entry[];
  buffer: BasketBag;
}

/**
 * The entries with the buffer counted in, and new ones for the itemsets that occur `least` times in it.
 * Null if there are too many.
 */
function withBuffer({ buckets, entries, buffer }: State, least: number, longest: number | null): Entry[] | null {
  const tree = buildTree(buffer.baskets.values(), 1);
  const found = fpGrowth(tree, least, longest);
  if (!found) return null;
  const fresh = new Map(found.map((itemset) => [keyOf(itemset.items), itemset]));
  const counts = verify(tree, entries);
  const counted = entries.map(({ items, count, extra }, i) => {
    if (counts[i] >= least) fresh.delete(keyOf(items));
    return { items, count: count + counts[i], extra };
  });
  for (const { items, count } of fresh.values()) counted.push({ items, count, extra: buckets });
  return counted;
}

export const lossyItemsets: Miner<State, Options> = {
  name: 'lossy_itemsets',
  options: {
    ...MINER_OPTIONS,
    error: { type: 'number', default: null, above: 0, below: 1 },
    buckets: { type: 'integer', default: 20, min: 2 },
  },
  extra: { name: 'error', type: 'bigint' },
  prepare({ options }) {
    const error = options.error ?? options.support / 10;
    if (error >= options.support)
      throw new BadCall(
        `the option "error" of lossy_itemsets is ${error}, but must be below the support, ${options.support}`,
      );
    const width = Math.ceil(1 / error);
    return {
      initialize: () => ({ buckets: 0, entries: [], buffer: emptyBag() }),
      iterate(state, row) {
        changeBag(state.buffer, basketOf(row), 1);
        if (state.buffer.total < options.buckets * width) return;
        const buckets = state.buckets + options.buckets;
        const entries = withBuffer(state, options.buckets, options.max_length)?.filter(
          ({ count, extra }) => count + extra > buckets,
        );
        if (!entries || entries.length > MOST_ITEMSETS) refuse('raise error or buckets, or set max_length');
        Object.assign(state, { buckets, entries, buffer: emptyBag() });
      },
      mine(state) {
        const total = state.buckets * width + state.buffer.total;
        const least = threshold(options, total);
        const within = state.entries.filter(({ count, extra }) => count + extra + state.buffer.total >= least);
        const entries =
          withBuffer({ ...state, entries: within }, least - state.buckets, options.max_length) ?? refuse();
        return { total, itemsets: entries.filter(({ count, extra }) => count + extra >= least) };
      },
    };
  },
};
