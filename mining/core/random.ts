// Seeded randomness whose whole state is plain data, so that it is saved with the model that uses it.
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus, xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';

export interface Random {
  generator: readonly number[];
  readonly drawn: Float64Array;
  used: number;
}

/** Numbers are drawn this many at a time, since the generator has to be rebuilt for each draw. */
const BLOCK = 32;

export function createRandom(seed: number): Random {
  const generator = xoroshiro128plus(seed);
  // The first numbers of nearby seeds are alike.
  generator.jump();
  return { generator: generator.getState(), drawn: new Float64Array(BLOCK), used: BLOCK };
}

/** In [0, 1). */
export function uniform(random: Random): number {
  if (random.used === BLOCK) {
    const generator = xoroshiro128plusFromState(random.generator);
    for (let i = 0; i < BLOCK; i++) random.drawn[i] = uniformFloat64(generator);
    [random.generator, random.used] = [generator.getState(), 0];
  }
  return random.drawn[random.used++];
}

/** A whole number from 0 to `count` - 1. */
export function pick(random: Random, count: number): number {
  return Math.floor(uniform(random) * count);
}
