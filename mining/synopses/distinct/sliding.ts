// Sliding HyperLogLog (Chabchoub and Hébrail, 2010). Each register remembers when it last saw each rank that may yet
// become its highest, which is any that no higher one has followed: a logarithmic number. The latest hashes are kept
// too, to count a sparse window exactly.
import type { Runner, Window } from '../../core/aggregate.js';
import { answer, type BoundsOption, exactly } from '../core/estimate.js';
import { hash } from '../core/hash.js';
import { cardinality, createRegisters, exactLimit, rankOf, type Registers, setRank } from './hyperloglog.js';
import { createRecency, dropOldest, oldestTime, type Recency, touch } from './recency.js';

interface Sketch {
  readonly registers: Registers;
  /** For each register, a bit for each rank that it remembers. */
  readonly remembered: Int32Array;
  /** Keyed by 32 times the register, plus the rank's bit. */
  readonly seen: Recency;
  /** The time of the last hash that there was no room for. */
  overflowed: number;
}

interface Sliding {
  readonly hashes: Recency;
  sketch: Sketch | null;
}

const topBit = (bits: number): number => 31 - Math.clz32(bits);

function setRemembered({ registers, remembered }: Sketch, index: number, bits: number): void {
  remembered[index] = bits;
  setRank(registers, index, topBit(bits) + 1);
}

function record(sketch: Sketch, hashed: number, time: number): void {
  const index = hashed & (sketch.remembered.length - 1);
  const bit = Math.min(rankOf(hashed), 31) - 1;
  const bits = sketch.remembered[index];
  for (let lower = bits & ((1 << bit) - 1); lower !== 0; lower ^= 1 << topBit(lower))
    sketch.seen.times.delete(index * 32 + topBit(lower));
  setRemembered(sketch, index, ((bits >> bit) | 1) << bit);
  touch(sketch.seen, index * 32 + bit, time);
}

function createSketch(size: number, { times }: Recency): Sketch {
  const sketch = {
    registers: createRegisters(size),
    remembered: new Int32Array(size),
    seen: createRecency(),
    overflowed: 0,
  };
  for (const [hashed, time] of [...times].sort((a, b) => a[1] - b[1])) record(sketch, hashed, time);
  return sketch;
}

export function slidingDistinct(size: number, options: BoundsOption, window: Window): Runner<Sliding> {
  const reach = window.unit === 'rows' ? window.size - 1 : window.size;

  function forget(state: Sliding, now: number): void {
    const { hashes, sketch } = state;
    const start = now - reach;
    while (oldestTime(hashes) < start) dropOldest(hashes);
    if (!sketch) return;
    if (sketch.overflowed < start) state.sketch = null;
    while (oldestTime(sketch.seen) < start) {
      const key = dropOldest(sketch.seen);
      setRemembered(sketch, key >> 5, sketch.remembered[key >> 5] ^ (1 << (key & 31)));
    }
  }

  return {
    ownsWindow: true,
    initialize: () => ({ hashes: createRecency(), sketch: null }),
    iterate(state, row, time) {
      forget(state, time);
      if (row[0] === null) return;
      const hashed = hash(row[0] as string);
      touch(state.hashes, hashed, time);
      if (state.sketch) record(state.sketch, hashed, time);
      if (state.hashes.times.size <= exactLimit(size)) return;
      state.sketch ??= createSketch(size, state.hashes);
      state.sketch.overflowed = oldestTime(state.hashes);
      dropOldest(state.hashes);
    },
    terminate(state, time) {
      forget(state, time);
      return answer(options, state.sketch ? cardinality(state.sketch.registers) : exactly(state.hashes.times.size));
    },
  };
}
