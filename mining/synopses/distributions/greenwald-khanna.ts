// The summary of Greenwald and Khanna (2001), with weights as for correlated sums (Ananthakrishna and others, 2003).
// It keeps some of the values, always the least and the greatest, such that the weight below any threshold is known to
// within error × total.
import { countBelow } from '../core/numbers.js';
import type { Ranked, Ranks } from './ranks.js';

interface Tuples {
  /** Ascending, and distinct. */
  values: number[];
  /** The weight known to be at the value itself. */
  weights: number[];
  /** The weight of smaller values that was folded into this one. With `weights`, the paper's g. */
  folded: number[];
  /** The most weight at or below the value that may be counted further up: the paper's Δ. */
  doubts: number[];
}

interface Summary extends Ranked, Tuples {
  compressAt: number;
}

/** So few values are all kept. */
const FEW = 128;

const noTuples = (): Tuples => ({ values: [], weights: [], folded: [], doubts: [] });

/** The uncertainty just below a tuple, which the error limits. There is none above the last. */
const gapBelow = ({ values, folded, doubts }: Tuples, i: number): number =>
  i < values.length ? folded[i] + doubts[i] : 0;

function compress(summary: Summary, capacity: number): void {
  const { values, weights, folded, doubts } = summary;
  let kept = 1;
  for (let i = 1; i < values.length; i++) {
    if (i + 1 < values.length && folded[i] + weights[i] + gapBelow(summary, i + 1) <= capacity) {
      folded[i + 1] += folded[i] + weights[i];
      continue;
    }
    values[kept] = values[i];
    weights[kept] = weights[i];
    folded[kept] = folded[i];
    doubts[kept++] = doubts[i];
  }
  values.length = weights.length = folded.length = doubts.length = kept;
  summary.compressAt = Math.max(FEW, kept + (kept >> 2));
}

function insert(
  { values, weights, folded, doubts }: Tuples,
  i: number,
  value: number,
  weight: number,
  doubt: number,
): void {
  // By hand, because most insertions are near the end of a sorted stream, where `splice` costs far more.
  for (let j = values.length; j > i; j--) {
    values[j] = values[j - 1];
    weights[j] = weights[j - 1];
    folded[j] = folded[j - 1];
    doubts[j] = doubts[j - 1];
  }
  values[i] = value;
  weights[i] = weight;
  folded[i] = 0;
  doubts[i] = doubt;
}

function interleave(a: Tuples, b: Tuples): Tuples {
  const both = noTuples();
  for (let i = 0, j = 0; i < a.values.length || j < b.values.length;) {
    const value = Math.min(a.values[i] ?? Infinity, b.values[j] ?? Infinity);
    const [inA, inB] = [a.values[i] === value, b.values[j] === value];
    both.values.push(value);
    both.weights.push((inA ? a.weights[i] : 0) + (inB ? b.weights[j] : 0));
    both.folded.push((inA ? a.folded[i] : 0) + (inB ? b.folded[j] : 0));
    both.doubts.push((inA ? a.doubts[i++] : gapBelow(a, i)) + (inB ? b.doubts[j++] : gapBelow(b, j)));
  }
  return both;
}

function below({ values, weights, folded, doubts }: Summary, value: number, orEqual: boolean): [number, number] {
  const i = countBelow(values, value);
  let low = 0;
  for (let j = 0; j < i; j++) low += folded[j] + weights[j];
  if (i === values.length) return [low, low];
  if (values[i] !== value) return [low, low + folded[i] + doubts[i]];
  low += folded[i] + (orEqual ? weights[i] : 0);
  return [low, low + doubts[i]];
}

function at({ values, weights, folded, doubts }: Summary, rank: number): [number, number, number] {
  let [best, leastMiss, low] = [0, Infinity, 0];
  for (let i = 0, counted = 0; ; i++) {
    const mostBelow = counted + folded[i] + doubts[i];
    counted += folded[i] + weights[i];
    const miss = Math.max(rank - counted, mostBelow + 1 - rank);
    if (miss < leastMiss) [best, leastMiss] = [i, miss];
    if (mostBelow < rank) low = i;
    if (counted >= rank) return [values[best], values[Math.min(low, best)], values[i]];
  }
}

export function greenwaldKhanna(error: number, merges: boolean): Ranks<Summary> {
  // Panes use only half of the error, or their merger would have none left with which to shrink.
  const rowError = merges ? error / 2 : error;
  return {
    create: () => ({ total: 0, ...noTuples(), compressAt: FEW }),
    add(summary, value, weight) {
      const { values } = summary;
      const capacity = rowError * (summary.total += weight);
      const i = countBelow(values, value);
      const gap = gapBelow(summary, i);
      if (i < values.length && values[i] === value) summary.weights[i] += weight;
      else if (gap > 0 && gap + weight <= capacity) summary.folded[i] += weight;
      else insert(summary, i, value, weight, gap);
      if (values.length > summary.compressAt) compress(summary, capacity);
    },
    merge(summary, later) {
      Object.assign(summary, interleave(summary, later));
      summary.total += later.total;
      if (summary.values.length > summary.compressAt) compress(summary, error * summary.total);
    },
    least: ({ values }) => values[0],
    below,
    at,
  };
}
