// Points with known clusters, and how well a clustering finds them.
import type { Value } from '../../../mining/core/aggregate.js';
import { createRandom, pick, type Random, uniform } from '../../../mining/core/random.js';

export interface Sample {
  rows: number[][];
  truth: number[];
}

const normal = (random: Random): number =>
  Math.sqrt(-2 * Math.log(1 - uniform(random))) * Math.cos(2 * Math.PI * uniform(random));

function sample(count: number, kinds: number, seed: number, point: (kind: number, random: Random) => number[]): Sample {
  const random = createRandom(seed);
  const truth = Array.from({ length: count }, () => pick(random, kinds));
  return { truth, rows: truth.map((kind) => point(kind, random)) };
}

export function blobs(count: number, centres: readonly number[][], deviation = 1, seed = 1): Sample {
  return sample(count, centres.length, seed, (kind, random) =>
    centres[kind].map((value) => value + deviation * normal(random)),
  );
}

/** Of radius 4 and 12, around one centre. */
export function rings(count: number, seed = 1): Sample {
  return sample(count, 2, seed, (kind, random) => {
    const [radius, angle] = [4 + 8 * kind + 0.25 * normal(random), 2 * Math.PI * uniform(random)];
    return [radius * Math.cos(angle), radius * Math.sin(angle)];
  });
}

/** The adjusted Rand index: 1 for the same grouping, and about 0 for a chance one. */
export function agreement(a: readonly Value[], b: readonly Value[]): number {
  const pairs = (labels: readonly Value[]): number => {
    const counts = new Map<Value, number>();
    for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);
    return [...counts.values()].reduce((sum, count) => sum + (count * (count - 1)) / 2, 0);
  };
  const [inA, inB, inBoth] = [pairs(a), pairs(b), pairs(a.map((label, i) => `${label} ${b[i]}`))];
  const chance = (inA * inB) / ((a.length * (a.length - 1)) / 2);
  return (inBoth - chance) / ((inA + inB) / 2 - chance);
}
