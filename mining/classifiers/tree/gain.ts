// The information gain of a test, worked out from a node's counts. Numbers are taken as Gaussian within each class.
import type { Counts } from '../counts/counts.js';
import { COUNT, deviation, MAX, MEAN, MIN, slotOf } from '../counts/moments.js';
import type { CategoryTest, Test } from './test.js';

export interface Split {
  readonly test: Test;
  /** In bits. */
  readonly gain: number;
}

/**
 * The rows of each class, for one branch after another. It is a typed array because V8 compiles a function again
 * for each mix of whole and fractional numbers that it meets in plain ones, which slows a short stream.
 */
type Table = Float64Array;

const THRESHOLDS = 10;
/** A test must send at least this part of the rows away from its largest branch. */
const LEAST_SHARE = 0.01;
/** Rarer categories share a branch, or else an identifier would look like a perfect test. */
const LEAST_ROWS = 5;
const MOST_CATEGORIES = 64;

/** The entropy of a group, times its rows, is this of the group less this of each of its classes. */
function bits(rows: number): number {
  return rows > 0 ? rows * Math.log2(rows) : 0;
}

function gainFrom({ classes, rows }: Counts, table: Table): number {
  let gain = bits(rows),
    largest = 0,
    used = 0;
  for (let i = 0; i < classes.length; i++) gain -= bits(classes[i].rows);
  for (let start = 0; start < table.length; start += classes.length) {
    let branch = 0;
    for (let i = start; i < start + classes.length; i++) {
      branch += table[i];
      gain += bits(table[i]);
    }
    gain -= bits(branch);
    largest = Math.max(largest, branch);
    if (branch > 0) used++;
  }
  if (largest > rows * (1 - LEAST_SHARE)) return 0;
  // Each further branch gains about this much by chance alone (Miller and Madow).
  const chance = ((used - 2) * (classes.length - 1)) / (2 * Math.LN2);
  return Math.max(0, gain - chance) / rows;
}

/** The normal distribution function, to within 0.0002 (Page's logistic form). */
function normalBelow(z: number): number {
  return 1 / (1 + Math.exp(-z * (1.5976 + 0.070566 * z * z)));
}

function rowsBelow(moments: Float64Array, at: number, threshold: number): number {
  if (threshold < moments[at + MIN]) return 0;
  if (threshold >= moments[at + MAX]) return moments[at + COUNT];
  return (
    moments[at + COUNT] * normalBelow((threshold - moments[at + MEAN]) / (deviation(moments, at) || Number.MIN_VALUE))
  );
}

/** Fills the table, and returns the branch of the missing values: `side`, or if that is -1 the larger one. */
function divideAt({ classes }: Counts, feature: number, threshold: number, side: number, table: Table): number {
  const at = slotOf(feature);
  let lead = 0;
  for (let i = 0; i < classes.length; i++) {
    table[i] = rowsBelow(classes[i].moments, at, threshold);
    table[classes.length + i] = classes[i].moments[at + COUNT] - table[i];
    lead += table[i] - table[classes.length + i];
  }
  const missing = side >= 0 ? side : lead >= 0 ? 0 : 1;
  for (let i = 0; i < classes.length; i++)
    table[missing * classes.length + i] += classes[i].rows - classes[i].moments[at + COUNT];
  return missing;
}

export function tabulate(counts: Counts, test: Test): Table {
  const { classes } = counts;
  const table = new Float64Array(('branches' in test ? test.branches.size + 1 : 2) * classes.length);
  if (!('branches' in test)) {
    divideAt(counts, test.feature, test.threshold, test.missing, table);
    return table;
  }
  classes.forEach(({ rows, categories }, i) => {
    let others = rows;
    for (const [category, branch] of test.branches)
      others -= table[branch * classes.length + i] = categories[test.feature]?.get(category) ?? 0;
    table[test.branches.size * classes.length + i] = others;
  });
  return table;
}

export function gainOf(counts: Counts, test: Test): number {
  return gainFrom(counts, tabulate(counts, test));
}

function splitByCategory(counts: Counts, feature: number, categories: ReadonlyMap<string, number>): Split {
  const common = [...categories]
    .filter(([, rows]) => rows >= LEAST_ROWS)
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_CATEGORIES);
  const test: CategoryTest = { feature, branches: new Map(common.map(([category], branch) => [category, branch])) };
  return { test, gain: gainOf(counts, test) };
}

function splitByNumber(counts: Counts, feature: number): Split | undefined {
  const at = slotOf(feature);
  let min = Infinity,
    max = -Infinity;
  for (const { moments } of counts.classes) {
    if (moments[at + COUNT] === 0) continue;
    min = Math.min(min, moments[at + MIN]);
    max = Math.max(max, moments[at + MAX]);
  }
  const table = new Float64Array(2 * counts.classes.length);
  let best: Split | undefined;
  for (let i = 1; i <= THRESHOLDS && min < max; i++) {
    const threshold = min + ((max - min) * i) / (THRESHOLDS + 1);
    const missing = divideAt(counts, feature, threshold, -1, table);
    const gain = gainFrom(counts, table);
    if (!best || gain > best.gain) best = { test: { feature, threshold, missing }, gain };
  }
  return best;
}

function bestSplitOn(counts: Counts, feature: number): Split | undefined {
  const categories = counts.categories[feature];
  return categories ? splitByCategory(counts, feature, categories) : splitByNumber(counts, feature);
}

/** The best split on each of the features that have one, best first. */
export function rankSplits(counts: Counts, features: readonly number[]): Split[] {
  return features.flatMap((feature) => bestSplitOn(counts, feature) ?? []).sort((a, b) => b.gain - a.gain);
}

/** With probability 1 - delta, a gain measured on these counts is within this of the true one. */
export function hoeffdingBound({ classes, rows }: Counts, delta: number): number {
  return Math.log2(Math.max(2, classes.length)) * Math.sqrt(-Math.log(delta) / (2 * rows));
}
