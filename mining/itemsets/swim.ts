// SWIM (Mozafari, Thakkar and Zaniolo, 2008). An itemset that is frequent in a window is frequent in one of its slides.
// So only each new slide is mined, and the union of what the slides gave is verified on the slides that come and go.
// A newcomer is counted at once in all but the `delay` oldest slides.
// It is counted in those as they expire, and reported late.
import { BadCall, type Window } from '../core/aggregate.js';
import { fpGrowth } from './fp-growth.js';
import { type FpTree, treeOf } from './fp-tree.js';
import { basketOf, type Counted, type Items, keyOf, leastCount, MOST_ITEMSETS, refuse } from './itemset.js';
import { type Found, type Miner, MINER_OPTIONS, type MinerOptions, threshold } from './miner.js';
import { type Verifier, VERIFIERS, verify } from './verifier.js';

interface Options extends MinerOptions {
  readonly delay: number;
  readonly verifier: Verifier;
}

interface Settings extends Options {
  readonly size: number;
  readonly slide: number;
}

/** What is left in the window of the slide that ended at `end`. */
interface Pane {
  readonly end: number;
  readonly baskets: Items[];
  tree: FpTree;
  /** No untracked itemset occurs here more often. */
  untracked: number;
}

interface Pattern {
  readonly items: Items;
  /** Its count in the panes that end after `uncounted`, which is null once that is all of them. */
  count: number;
  uncounted: number | null;
  /** The end of the last pane in which it was frequent. */
  seen: number;
  /** The paper's auxiliary array: its count so far in each window that has gone by while it was partly counted. */
  readonly owed: { readonly end: number; readonly least: number; count: number }[];
}

interface State {
  readonly panes: Pane[];
  readonly patterns: Map<string, Pattern>;
  /** Since the last slide ended. */
  arrived: Items[];
  expired: number;
  late: Found[];
}

const totalOf = ({ panes }: State): number => panes.reduce((sum, pane) => sum + pane.baskets.length, 0);

/** Whether every frequent itemset of the window is sure to be tracked. */
function isCovered(state: State, settings: Settings): boolean {
  return state.panes.reduce((sum, pane) => sum + pane.untracked, 0) < threshold(settings, totalOf(state));
}

/** A small pane can hold vastly more frequent itemsets than its window. It is then mined at a higher count. */
function minePane(pane: Pane, { support, max_length, size, slide }: Settings): Counted[] {
  for (let least = Math.max(2, leastCount(support, pane.baskets.length)); ; least *= 2) {
    const found = fpGrowth(pane.tree, least, max_length, MOST_ITEMSETS / Math.ceil(size / slide + 1));
    if (!found) continue;
    pane.untracked = least - 1;
    return found;
  }
}

function countIn(tree: FpTree, patterns: readonly Pattern[], { verifier }: Settings): void {
  if (patterns.length > 0) verify(tree, patterns, verifier).forEach((count, i) => (patterns[i].count += count));
}

/** Tracks the pane's frequent itemsets, leaving new ones uncounted in the panes that end by `lazyUntil`. */
function track(state: State, pane: Pane, lazyUntil: number, settings: Settings): void {
  const uncounted = state.panes.findLast((other) => other !== pane && other.end <= lazyUntil)?.end ?? null;
  const newcomers: Pattern[] = [];
  for (const { items, count } of minePane(pane, settings)) {
    const key = keyOf(items);
    const known = state.patterns.get(key);
    if (known) known.seen = Math.max(known.seen, pane.end);
    else state.patterns.set(key, (newcomers[newcomers.length] = { items, count, uncounted, seen: pane.end, owed: [] }));
  }
  for (const other of state.panes)
    if (other !== pane && other.end > lazyUntil) countIn(other.tree, newcomers, settings);
}

function payLate(state: State, pattern: Pattern, time: number, { slide }: Settings): void {
  for (const { end, least, count } of pattern.owed.splice(0)) {
    if (count >= least) state.late.push({ items: pattern.items, count, extra: Math.round((time - end) / slide) });
  }
  pattern.uncounted = null;
}

/**
 * Takes the expired baskets out of the oldest pane. Only a slide that does not divide the window leaves part of one.
 */
function expirePane(state: State, time: number, settings: Settings): void {
  const [pane] = state.panes;
  const gone = pane.baskets.splice(0, state.expired);
  const emptied = pane.baskets.length === 0;
  state.expired -= gone.length;
  if (emptied) for (const [key, { seen }] of state.patterns) if (seen <= pane.end) state.patterns.delete(key);
  const patterns = [...state.patterns.values()];
  verify(emptied ? pane.tree : treeOf(gone), patterns, settings.verifier).forEach((count, i) => {
    const pattern = patterns[i];
    if (pattern.uncounted === null) pattern.count -= count;
    for (const window of pattern.owed) window.count += count;
    if (emptied && pattern.uncounted === pane.end) payLate(state, pattern, time, settings);
  });
  if (emptied) state.panes.shift();
  else pane.tree = treeOf(pane.baskets);
}

function endSlide(state: State, time: number, settings: Settings): void {
  const { size, slide, delay } = settings;
  state.late = [];
  while (state.expired > 0 && state.panes.length > 0) expirePane(state, time, settings);
  const baskets = state.arrived.slice(state.expired);
  [state.arrived, state.expired] = [[], 0];
  if (baskets.length > 0) {
    const pane = { end: time, baskets, tree: treeOf(baskets), untracked: 0 };
    state.panes.push(pane);
    countIn(pane.tree, [...state.patterns.values()], settings);
    track(state, pane, delay === 0 ? -Infinity : time + delay * slide - size, settings);
  }
  // What is left of a pane has a lower threshold than the whole had.
  if (size % slide !== 0 && !isCovered(state, settings)) track(state, state.panes[0], -Infinity, settings);
  if (!isCovered(state, settings)) return;
  const least = threshold(settings, totalOf(state));
  for (const { uncounted, owed, count } of state.patterns.values())
    if (uncounted !== null) owed.push({ end: time, least, count });
}

function frequentNow(state: State, settings: Settings): Counted[] {
  const least = threshold(settings, totalOf(state));
  if (isCovered(state, settings))
    return [...state.patterns.values()].filter(({ uncounted, count }) => uncounted === null && count >= least);
  return (
    fpGrowth(
      treeOf(
        state.panes.flatMap(({ baskets }) => baskets),
        least,
      ),
      least,
      settings.max_length,
    ) ?? refuse()
  );
}

function settle(options: Options, { size, slide }: Window): Settings {
  if (slide === null || size === Infinity)
    throw new BadCall(
      'swim needs a bounded window with a SLIDE, such as OVER (ROWS 9999 PRECEDING SLIDE 1000); ' +
        'frequent_itemsets takes any window',
    );
  const slides = Math.ceil(size / slide);
  if (options.delay >= slides)
    throw new BadCall(
      `the option "delay" of swim is ${options.delay}, but must be below the window's number of slides, ` +
        `which is ${slides}`,
    );
  return { ...options, size, slide };
}

export const swim: Miner<State, Options> = {
  name: 'swim',
  options: {
    ...MINER_OPTIONS,
    delay: { type: 'integer', default: 0, min: 0 },
    verifier: { type: 'text', default: 'hybrid', choices: VERIFIERS },
  },
  extra: { name: 'delay', type: 'integer' },
  prepare({ options, window }) {
    const settings = settle(options, window);
    return {
      initialize: () => ({ panes: [], patterns: new Map(), arrived: [], expired: 0, late: [] }),
      iterate(state, row) {
        const items = basketOf(row);
        if (items) state.arrived.push(items);
      },
      expire(state, [items]) {
        if (items !== null) state.expired++;
      },
      endSlide: (state, time) => endSlide(state, time, settings),
      mine: (state) => ({ total: totalOf(state), itemsets: [...state.late, ...frequentNow(state, settings)] }),
    };
  },
};
