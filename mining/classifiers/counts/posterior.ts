// Bayes' rule over counts, with independent features: Gaussian with heavy tails if numeric, and otherwise with
// Laplace's smoothing.
import type { Row } from '../../core/aggregate.js';
import { isMeasured, type Label, normalize, type Probabilities } from '../core/classifier.js';
import type { ClassCounts, Counts } from './counts.js';
import { COUNT, MEAN, slotOf, SQUARES } from './moments.js';

// A class's squared likelihood is factor * exp(exponent), which spares a logarithm and a root for each feature.
// Both are scratch space, which no call reads before writing it.
let factors = new Float64Array(16);
let exponents = new Float64Array(16);

/** The least variance of a class, as a part of the variance over all classes. */
const NARROWEST = 1e-30;
/** A class with fewer values than this borrows some of its variance from the others. */
const FEW = 10;
/**
 * The squared distance, in deviations, beyond which a density falls as its square rather than exponentially.
 * The slopes meet there.
 * With a Gaussian's own tails, one feature that is skewed, discrete or seldom seen would overrule all the others.
 */
const TAIL = 4;
/** Keeps a factor from underflowing. */
const FARTHEST = 1e30;

function multiply(index: number, factor: number): void {
  const product = factors[index] * factor;
  const inRange = product > 1e-150 && product < 1e150;
  factors[index] = inRange ? product : 1;
  if (!inRange) exponents[index] += Math.log(product);
}

function weighNumber(classes: readonly ClassCounts[], at: number, value: number): void {
  let count = 0,
    mean = 0,
    within = 0,
    between = 0;
  for (let i = 0; i < classes.length; i++) {
    const { moments } = classes[i];
    const own = moments[at + COUNT];
    if (own === 0) continue;
    const distance = moments[at + MEAN] - mean;
    const share = own / (count + own);
    between += distance * distance * share * count;
    mean += distance * share;
    within += moments[at + SQUARES];
    count += own;
  }
  const overall = (within + between) / count;
  // A constant column says nothing about the class.
  if (!(overall > 1e-250)) return;
  const typical = (within + overall) / count;
  for (let i = 0; i < classes.length; i++) {
    const { moments } = classes[i];
    const own = moments[at + COUNT];
    const squares = moments[at + SQUARES];
    let variance = overall;
    if (own >= FEW && squares > 0) variance = squares / (own - 1);
    else if (own > 0) variance = (squares + typical) / own;
    const precision = 1 / Math.max(variance, overall * NARROWEST);
    const distance = value - (own > 0 ? moments[at + MEAN] : mean);
    const squared = Math.min(distance * distance * precision, FARTHEST);
    const tail = squared > TAIL ? (TAIL * TAIL) / (squared * squared) : 1;
    exponents[i] -= Math.min(squared, TAIL);
    multiply(i, overall * precision * tail * tail);
  }
}

function weighCategory({ classes, categories }: Counts, feature: number, value: string): void {
  const all = categories[feature];
  if (!all?.has(value)) return;
  for (let i = 0; i < classes.length; i++) {
    const likelihood =
      ((classes[i].categories[feature]?.get(value) ?? 0) + 1) /
      (classes[i].moments[slotOf(feature) + COUNT] + all.size);
    multiply(i, likelihood * likelihood);
  }
}

/** Leaves twice each class's log posterior, less a constant, in `exponents`. Returns the index of the greatest. */
function weigh(counts: Counts, row: Row): number {
  const { classes, features } = counts;
  if (factors.length < classes.length)
    [factors, exponents] = [new Float64Array(classes.length * 2), new Float64Array(classes.length * 2)];
  for (let i = 0; i < classes.length; i++) {
    factors[i] = classes[i].rows * classes[i].rows;
    exponents[i] = 0;
  }
  for (const feature of features) {
    const value = row[feature];
    if (isMeasured(value)) weighNumber(classes, slotOf(feature), value);
    else if (typeof value === 'string') weighCategory(counts, feature, value);
  }
  let best = 0;
  for (let i = 0; i < classes.length; i++) {
    exponents[i] += Math.log(factors[i]);
    if (exponents[i] > exponents[best]) best = i;
  }
  return best;
}

export function mostProbable(counts: Counts, row: Row): Label {
  const { classes } = counts;
  return classes.length === 0 ? null : classes[classes.length === 1 ? 0 : weigh(counts, row)].label;
}

export function posterior(counts: Counts, row: Row): Probabilities {
  const best = weigh(counts, row);
  const odds = new Map<string, number>();
  counts.classes.forEach(({ label }, i) => odds.set(label, Math.exp((exponents[i] - exponents[best]) / 2)));
  return normalize(odds);
}
