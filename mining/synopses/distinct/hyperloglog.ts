// HyperLogLog (Flajolet, Fusy, Gandouet and Meunier, 2007), with Ertl's estimator (2017), which needs no tables of
// corrections.
// A hash's low bits choose a register, which keeps the highest rank seen: one more than the leading zeros of the top 32
// bits.
import { type Estimate, rounded, within } from '../core/estimate.js';

export interface Registers {
  readonly ranks: Uint8Array;
  /** How many registers hold each rank, so that an estimate does not have to read them all. */
  readonly histogram: Uint32Array;
}

const TOP_RANK = 33;

export const registersFor = (error: number): number => 2 ** Math.ceil(Math.log2((1.04 / error) ** 2));
/** So many hashes take the same room as the registers. */
export const exactLimit = (registers: number): number => registers / 8;
export const rankOf = (hashed: number): number => Math.clz32(hashed / 2 ** 21) + 1;

export function createRegisters(size: number): Registers {
  const histogram = new Uint32Array(TOP_RANK + 1);
  histogram[0] = size;
  return { ranks: new Uint8Array(size), histogram };
}

export function setRank({ ranks, histogram }: Registers, index: number, rank: number): void {
  histogram[ranks[index]]--;
  histogram[rank]++;
  ranks[index] = rank;
}

export function addHash(registers: Registers, hashed: number): void {
  const index = hashed & (registers.ranks.length - 1);
  const rank = rankOf(hashed);
  if (rank > registers.ranks[index]) setRank(registers, index, rank);
}

export function addRegisters(registers: Registers, { ranks }: Registers): void {
  for (let i = 0; i < ranks.length; i++) if (ranks[i] > registers.ranks[i]) setRank(registers, i, ranks[i]);
}

/** What the empty registers add to the harmonic sum, given their share. */
function sigma(share: number): number {
  let sum = share;
  for (let power = share * share, weight = 1; sum + power * weight !== sum; power *= power, weight *= 2)
    sum += power * weight;
  return sum;
}

/**
 * With three standard errors either side.
 * Full registers need no correction: they appear only after 2^32 values for each register.
 */
export function cardinality({ ranks: { length }, histogram }: Registers): Estimate {
  let sum = 0;
  for (let rank = TOP_RANK; rank > 0; rank--) sum = (sum + histogram[rank]) / 2;
  const estimate = (length * length) / (2 * Math.LN2) / (sum + length * sigma(histogram[0] / length));
  return rounded(within(estimate, (3 * 1.04) / Math.sqrt(length)));
}
