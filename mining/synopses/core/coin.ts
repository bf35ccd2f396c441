import { createRandom, type Random, uniform } from '../../core/random.js';
import { hash } from './hash.js';

/**
 * Randomness for a state that may be one pane among many.
 * Panes must not toss alike, so each is seeded with where it starts.
 */
export interface Coin {
  start: number | null;
  random: Random | null;
}

export const createCoin = (): Coin => ({ start: null, random: null });

/** In [0, 1). `rows` tells a merged state from its first pane. */
export function toss(coin: Coin, seed: number, rows: number): number {
  return uniform((coin.random ??= createRandom(hash(`${seed} ${coin.start} ${rows}`) | 0)));
}

/** The failures before the first success, given a uniform number and the chance of success. */
export function geometric(drawn: number, chance: number): number {
  return chance >= 1 ? 0 : Math.floor(Math.log1p(-drawn) / Math.log1p(-chance));
}
