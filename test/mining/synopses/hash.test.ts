import { expect } from 'chai';
import { hash, hash32 } from '../../../mining/synopses/core/hash.js';
import { Random } from '../../tools/random.js';

describe('the hashes of synopses', () => {
  it('are those that saved states hold', () => {
    expect(['', 'argus', 'a text that is too long to count as a short one'].map(hash)).to.deep.equal([
      3663266792633939, 8164769950318721, 21447899552793,
    ]);
  });

  it('hash32 gives the known answers of MurmurHash3', () => {
    // The bytes 21 43 65 87, 21 43, and FF FF FF FF.
    expect(['\u4321\u8765', '\u4321', '\uffff\uffff'].map((text) => hash32(text) >>> 0)).to.deep.equal([
      0xf55b516b, 0xa0f7b07a, 0x76293b50,
    ]);
  });

  it('hash changes each of its bits half of the time when one bit of a short text changes', () => {
    const [random, trials] = [new Random('avalanche'), 400];
    for (const [length, place] of [
      [1, 0],
      [8, 7],
      [32, 0],
    ]) {
      for (let bit = 0; bit < 16; bit++) {
        const flips = new Int32Array(53);
        for (let trial = 0; trial < trials; trial++) {
          const units = Array.from({ length }, () =>
            length === 1 ? random.between(0, 0xffff) : random.between(48, 57),
          );
          const before = hash(String.fromCharCode(...units));
          units[place] ^= 1 << bit;
          const after = hash(String.fromCharCode(...units));
          for (let i = 0, scale = 1; i < flips.length; i++, scale *= 2)
            flips[i] += ((before / scale) ^ (after / scale)) & 1;
        }
        // Five standard deviations.
        expect(Math.max(...flips.map((count) => Math.abs(count - trials / 2)))).to.be.below(2.5 * Math.sqrt(trials));
      }
    }
  });
});
