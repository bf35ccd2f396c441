// The sufficient statistics of labelled rows: the whole of a naive Bayes model, and what a tree keeps at a node.
import type { Option, Row } from '../../core/aggregate.js';
import { createQueue, dropOldest, oldest, type Queue } from '../../core/queue.js';
import { addVote, isMeasured, type Label } from '../core/classifier.js';
import { addValue, clearValues, COUNT, createMoments, removeValue, slotOf } from './moments.js';

type Categories = (Map<string, number> | undefined)[];

export interface ClassCounts {
  readonly label: string;
  rows: number;
  /** Of a feature that is not numeric, only the count is used. */
  readonly moments: Float64Array;
  /** By feature. */
  readonly categories: Categories;
  /** Its rows, if they will have to be forgotten. */
  readonly kept: Queue<Row> | null;
}

export interface Counts {
  rows: number;
  classes: ClassCounts[];
  /** By feature, over all classes. */
  readonly categories: Categories;
  /** The features that are counted. */
  features: readonly number[];
  readonly forgets: boolean;
}

export interface Limits {
  max_classes: number;
  max_categories: number;
}

export function limitOptions(categories: number): Record<keyof Limits, Option> {
  return {
    max_classes: { type: 'integer', default: 1000, min: 2, max: 100_000 },
    max_categories: { type: 'integer', default: categories, min: 2, max: 1_000_000 },
  };
}

export function createCounts(forgets: boolean): Counts {
  return { rows: 0, classes: [], categories: [], features: [], forgets };
}

/**
 * Dropping half at once gives newcomers time to prove common, and spreads the cost of sorting. Of equals, the older go.
 */
function rarerHalf<Item>(items: Item[], count: (item: Item) => number): Item[] {
  return items.sort((a, b) => count(a) - count(b)).slice(0, items.length >> 1);
}

function subtract(categories: Map<string, number>, category: string, count: number): void {
  const left = categories.get(category)! - count;
  if (left > 0) categories.set(category, left);
  else categories.delete(category);
}

function dropClasses(counts: Counts, dropped: Set<ClassCounts>): void {
  counts.classes = counts.classes.filter((each) => !dropped.has(each));
  for (const { rows, categories } of dropped) {
    counts.rows -= rows;
    categories.forEach((own, feature) =>
      own?.forEach((count, category) => subtract(counts.categories[feature]!, category, count)),
    );
  }
}

function dropRareCategories(counts: Counts, feature: number): void {
  const all = counts.categories[feature]!;
  for (const [category] of rarerHalf([...all], ([, count]) => count)) all.delete(category);
  for (const { categories, moments } of counts.classes) {
    categories[feature]?.forEach((count, category, own) => {
      if (all.has(category)) return;
      own.delete(category);
      moments[slotOf(feature) + COUNT] -= count;
    });
  }
}

function findClass({ classes }: Counts, row: Row): ClassCounts | undefined {
  for (let i = 0; i < classes.length; i++) if (classes[i].label === row[0]) return classes[i];
  return undefined;
}

function addClass(counts: Counts, row: Row, limits: Limits): ClassCounts {
  if (counts.classes.length === 0) counts.features = Array.from({ length: row.length - 1 }, (_, i) => i + 1);
  if (counts.classes.length >= limits.max_classes)
    dropClasses(counts, new Set(rarerHalf([...counts.classes], ({ rows }) => rows)));
  const added = {
    label: row[0] as string,
    rows: 0,
    moments: createMoments(row.length),
    categories: [],
    kept: counts.forgets ? createQueue<Row>() : null,
  };
  counts.classes.push(added);
  return added;
}

export function countRow(counts: Counts, row: Row, limits: Limits): void {
  const own = findClass(counts, row) ?? addClass(counts, row, limits);
  counts.rows++;
  own.rows++;
  own.kept?.items.push(row);
  for (const feature of counts.features) {
    const value = row[feature];
    if (isMeasured(value)) addValue(own.moments, slotOf(feature), value);
    else if (typeof value === 'string') {
      const all = (counts.categories[feature] ??= new Map<string, number>());
      if (all.size >= limits.max_categories && !all.has(value)) dropRareCategories(counts, feature);
      addVote(all, value, 1);
      addVote((own.categories[feature] ??= new Map<string, number>()), value, 1);
      own.moments[slotOf(feature) + COUNT]++;
    }
  }
}

function recount(moments: Float64Array, { items, head }: Queue<Row>, feature: number): void {
  clearValues(moments, slotOf(feature));
  for (let i = head; i < items.length; i++) {
    const value = items[i][feature];
    if (isMeasured(value)) addValue(moments, slotOf(feature), value);
  }
}

/** Rows must be forgotten in the order in which they came. One that was never counted here is passed over. */
export function forgetRow(counts: Counts, row: Row): void {
  const own = findClass(counts, row);
  if (!own?.kept || oldest(own.kept) !== row) return;
  if (own.rows === 1) return dropClasses(counts, new Set([own]));
  counts.rows--;
  own.rows--;
  // Counting afresh at each turnover clears rounding errors and narrows the ranges.
  const turnedOver = dropOldest(own.kept);
  for (const feature of counts.features) {
    const value = row[feature];
    if (isMeasured(value)) {
      if (turnedOver || !removeValue(own.moments, slotOf(feature), value)) recount(own.moments, own.kept, feature);
    } else if (typeof value === 'string' && own.categories[feature]?.has(value)) {
      subtract(own.categories[feature], value, 1);
      subtract(counts.categories[feature]!, value, 1);
      own.moments[slotOf(feature) + COUNT]--;
    }
  }
}

export function stopCounting(counts: Counts, features: ReadonlySet<number>): void {
  counts.features = counts.features.filter((feature) => !features.has(feature));
  for (const { categories } of [counts, ...counts.classes])
    for (const feature of features) categories[feature] = undefined;
}

export function majority({ classes }: Counts): Label {
  let best = 0;
  for (let i = 1; i < classes.length; i++) if (classes[i].rows > classes[best].rows) best = i;
  return classes.length > 0 ? classes[best].label : null;
}
