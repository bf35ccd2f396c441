// Exact ranks, for a window that holds its rows anyway: the values in order, cut into blocks that know their weight.
import { countBelow } from '../core/numbers.js';
import type { Ranked, Ranks } from './ranks.js';

interface Block {
  readonly values: number[];
  readonly weights: number[];
  weight: number;
}

/** Equal values stand newest first. */
interface Blocks extends Ranked {
  readonly blocks: Block[];
}

const LARGEST_BLOCK = 512;

function sum(weights: readonly number[], count = weights.length): number {
  let total = 0;
  for (let i = 0; i < count; i++) total += weights[i];
  return total;
}

const blockOf = (values: number[], weights: number[]): Block => ({ values, weights, weight: sum(weights) });

/**
 * The block and the place in it of the first value that is not below this one, or that is above it.
 * Failing that, the end of the last block.
 */
function find(blocks: readonly Block[], value: number, above: boolean): [block: number, place: number] {
  const passes = (other: number): boolean => (above ? other <= value : other < value);
  let first = 0;
  for (let last = blocks.length - 1; first < last;) {
    const middle = (first + last) >> 1;
    if (passes(blocks[middle].values.at(-1)!)) first = middle + 1;
    else last = middle;
  }
  const { values } = blocks[first];
  let place = countBelow(values, value);
  while (place < values.length && passes(values[place])) place++;
  return [first, place];
}

function add(state: Blocks, value: number, weight: number): void {
  const { blocks } = state;
  state.total += weight;
  const [index, place] = find(blocks, value, false);
  const block = blocks[index];
  const { values, weights } = block;
  values.splice(place, 0, value);
  weights.splice(place, 0, weight);
  block.weight += weight;
  if (values.length > LARGEST_BLOCK)
    blocks.splice(
      index,
      1,
      blockOf(values.splice(0, LARGEST_BLOCK / 2), weights.splice(0, LARGEST_BLOCK / 2)),
      blockOf(values, weights),
    );
}

function remove(state: Blocks, value: number): void {
  const { blocks } = state;
  let [index, place] = find(blocks, value, true);
  if (place === 0) place = blocks[--index].values.length;
  const block = blocks[index];
  block.values.splice(place - 1, 1);
  const [weight] = block.weights.splice(place - 1, 1);
  state.total -= weight;
  // Summing again leaves no rounding error behind.
  block.weight = weight === 1 ? block.weight - 1 : sum(block.weights);
  const first = Math.min(index, blocks.length - 2);
  if (first < 0 || block.values.length > LARGEST_BLOCK / 8) return;
  const [a, b] = [blocks[first], blocks[first + 1]];
  blocks.splice(first, 2, blockOf(a.values.concat(b.values), a.weights.concat(b.weights)));
}

export const SORTED_BLOCKS: Ranks<Blocks> = {
  create: () => ({ total: 0, blocks: [blockOf([], [])] }),
  add,
  remove,
  least: ({ blocks }) => blocks[0].values[0],
  below({ blocks }, value, orEqual) {
    const [index, place] = find(blocks, value, orEqual);
    let weight = sum(blocks[index].weights, place);
    for (let i = 0; i < index; i++) weight += blocks[i].weight;
    return [weight, weight];
  },
  at({ blocks }, rank) {
    let index = 0;
    while (rank > blocks[index].values.length) rank -= blocks[index++].values.length;
    const value = blocks[index].values[rank - 1];
    return [value, value, value];
  },
};
