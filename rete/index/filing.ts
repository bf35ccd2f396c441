// Chooses the tests under which a formula is filed, such that it cannot hold unless one of them does:
// the rarest part of each AND, and every part of each OR. So no branches are multiplied, however deep the tree.
import { remember, sortBy, sum } from '../../common/collections.js';
import type { Feature } from './feature.js';
import { isBranch, type Tree } from './formula.js';
import { keyOf, Lists, pairKey } from './lists.js';
import type { Needle } from './needles.js';

/** A term of a formula, on one of the index's features. */
export type Test<Item> = { readonly feature: Feature<Item>; readonly share: number } & (
  | { readonly kind: 'equal'; readonly values: Float64Array }
  | { readonly kind: 'range'; readonly low: number; readonly high: number }
  | { readonly kind: 'contains'; readonly needle: Needle<Item> }
);

type Equal<Item> = Extract<Test<Item>, { kind: 'equal' }>;

/** A test, or two equalities that must both hold. */
export type Trigger<Item> = readonly [Test<Item>] | readonly [Equal<Item>, Equal<Item>];

export interface Filing<Item> {
  readonly triggers: readonly Trigger<Item>[];
  /** The share of rows that set off a trigger. Infinity if there is no way to file the formula. */
  readonly share: number;
}

/** Infinity for a test that cannot be used. */
export type Shares<Item> = (test: Test<Item>) => number;

export const UNFILED: Filing<never> = { triggers: [], share: Infinity };

/** An equality that is rarer than this is filed by itself. */
const RARE = 2e-4;
const MAX_PAIRS = 64;

function pairFiling<Item>(parts: readonly Filing<Item>[]): Filing<Item>[] {
  const equalities = parts.flatMap(({ triggers: [trigger, other], share }) =>
    !other && trigger?.length === 1 && trigger[0].kind === 'equal' ? [{ test: trigger[0], share }] : [],
  );
  const [a, b] = sortBy(equalities, ({ share }) => share);
  return b && a.share > RARE && a.test.values.length * b.test.values.length <= MAX_PAIRS
    ? [{ triggers: [[a.test, b.test]], share: a.share * b.share }]
    : [];
}

export function chooseFiling<Item>(tree: Tree<Test<Item>>, shares: Shares<Item>): Filing<Item> {
  if (!isBranch(tree)) {
    const share = shares(tree);
    return share < Infinity ? { triggers: [[tree]], share } : UNFILED;
  }
  const parts = tree.parts.map((part) => chooseFiling(part, shares));
  if (tree.kind === 'all')
    return [...parts, ...pairFiling(parts)].reduce((best, each) => (each.share < best.share ? each : best), UNFILED);
  const share = sum(parts.map((part) => part.share));
  return share < Infinity ? { triggers: parts.flatMap(({ triggers }) => triggers), share } : UNFILED;
}

/** The share of rows for which the whole tree holds, if its tests are independent. */
export function combinedShare<Item>(tree: Tree<Test<Item>>, shares: Shares<Item>): number {
  if (!isBranch(tree)) return Math.min(1, shares(tree));
  const parts = tree.parts.map((part) => combinedShare(part, shares));
  return tree.kind === 'all' ? parts.reduce((a, b) => a * b, 1) : Math.min(1, sum(parts));
}

/** Files an item under a trigger, or takes it out again. */
export function file<Item>(trigger: Trigger<Item>, item: Item, change: 'add' | 'delete'): void {
  if (trigger.length === 2) {
    const [a, b] = sortBy(trigger, ({ feature }) => feature.source.sql);
    const lists = remember(a.feature.pairs, b.feature, () => new Lists<Item>());
    for (const first of a.values) for (const second of b.values) lists[change](pairKey(first, second), item);
    if (lists.size === 0) a.feature.pairs.delete(b.feature);
    return;
  }
  const [test] = trigger;
  if (test.kind === 'equal') for (const value of test.values) test.feature.byValue[change](keyOf(value), item);
  else if (test.kind === 'range') test.feature.intervals[change](test, item);
  else test.feature.needles[change](test.needle, item);
}
