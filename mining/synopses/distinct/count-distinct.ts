// The number of distinct values: exact while their hashes take no more room than HyperLogLog's registers, and estimated
// from then on.
import { defineAggregate, type Runner } from '../../core/aggregate.js';
import { answer, type BoundsOption, estimateOf, exactly } from '../core/estimate.js';
import { hash } from '../core/hash.js';
import { BOUNDS } from '../core/options.js';
import { holdsRows } from '../core/windows.js';
import {
  addHash,
  addRegisters,
  cardinality,
  createRegisters,
  exactLimit,
  type Registers,
  registersFor,
} from './hyperloglog.js';
import { slidingDistinct } from './sliding.js';

interface Distinct {
  readonly hashes: Set<number>;
  registers: Registers | null;
}

function mergingDistinct(size: number, options: BoundsOption): Runner<Distinct> {
  function registersOf(state: Distinct): Registers {
    if (state.registers) return state.registers;
    state.registers = createRegisters(size);
    for (const hashed of state.hashes) addHash(state.registers, hashed);
    state.hashes.clear();
    return state.registers;
  }

  function add(state: Distinct, hashed: number): void {
    if (state.registers) addHash(state.registers, hashed);
    else if (state.hashes.add(hashed).size > exactLimit(size)) registersOf(state);
  }

  return {
    initialize: () => ({ hashes: new Set(), registers: null }),
    iterate(state, row) {
      if (row[0] !== null) add(state, hash(row[0] as string));
    },
    merge(state, later) {
      if (later.registers) addRegisters(registersOf(state), later.registers);
      for (const hashed of later.hashes) add(state, hashed);
    },
    terminate: ({ hashes, registers }) => answer(options, registers ? cardinality(registers) : exactly(hashes.size)),
  };
}

export const approxCountDistinct = defineAggregate<unknown, BoundsOption & { error: number }>({
  name: 'approx_count_distinct',
  parameters: [{ name: 'value', kind: 'text' }],
  options: { error: { type: 'number', default: 0.01, min: 0.001, max: 0.1 }, bounds: BOUNDS },
  returns: estimateOf('bigint'),
  prepare({ options, window }) {
    const size = registersFor(options.error);
    return holdsRows(window) ? slidingDistinct(size, options, window) : mergingDistinct(size, options);
  },
});
