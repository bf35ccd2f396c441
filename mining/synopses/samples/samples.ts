// A stratified sample is a uniform sample of each stratum, and a reservoir sample has one stratum.
import { BadCall, type Call, defineAggregate, type Row, type Runner, type Value } from '../../core/aggregate.js';
import { type Coin, createCoin } from '../core/coin.js';
import { columnsOf } from '../core/estimate.js';
import { failure, SEED } from '../core/options.js';
import { holdsRows } from '../core/windows.js';
import { prioritySample } from './priority-sample.js';
import { reservoir, type Sampler } from './reservoir.js';

type Options = { size: number; seed: number; failure: number };

interface Strata {
  readonly coin: Coin;
  readonly strata: Map<Value, { rows: number }>;
}

const OPTIONS = {
  size: { type: 'integer', default: 100, min: 1, max: 100_000 },
  seed: SEED,
  failure: failure(0.01),
} as const;
const MEASURES = columnsOf('double precision', 'weight', 'error');

/** The value is the last argument, and the stratum, if there is one, the first. */
function runStrata({ options, window, arguments: { length } }: Call<Options>, maxStrata: number): Runner<Strata> {
  const sampler: Sampler = (holdsRows(window) ? prioritySample : reservoir)(options.size, options.seed);
  const nameOf = (row: Row): Value => (length > 1 ? row[0] : 0);
  // By the Dvoretzky-Kiefer-Wolfowitz inequality, for the share of the values below any threshold.
  const error = Math.sqrt(Math.log(2 / options.failure) / (2 * options.size));

  function stratumOf({ strata }: Strata, name: Value): { rows: number } {
    let stratum = strata.get(name);
    if (stratum) return stratum;
    if (strata.size >= maxStrata)
      throw new BadCall(
        `stratified_sample has met more than ${maxStrata} strata; choose coarser ones, or raise max_strata`,
      );
    strata.set(name, (stratum = sampler.create()));
    return stratum;
  }

  function expire({ strata }: Strata, row: Row): void {
    if (row[length - 1] === null) return;
    const stratum = strata.get(nameOf(row))!;
    sampler.expire?.(stratum);
    if (stratum.rows === 0) strata.delete(nameOf(row));
  }

  function merge(state: Strata, later: Strata): void {
    state.coin.start ??= later.coin.start;
    for (const [name, stratum] of later.strata) sampler.merge?.(stratumOf(state, name), stratum);
  }

  return {
    initialize: () => ({ coin: createCoin(), strata: new Map() }),
    iterate(state, row, time) {
      if (row[length - 1] === null) return;
      state.coin.start ??= time;
      sampler.add(stratumOf(state, nameOf(row)), row[length - 1], state.coin);
    },
    ...(sampler.merge ? { merge } : { expire }),
    terminate: ({ strata }) =>
      [...strata].flatMap(([name, stratum]) => {
        const measures = stratum.rows > options.size ? [stratum.rows / options.size, Math.min(1, error)] : [1, 0];
        return sampler.sample(stratum).map((value) => (length > 1 ? [name, value, ...measures] : [value, ...measures]));
      }),
  };
}

export const reservoirSample = defineAggregate<Strata, Options>({
  name: 'reservoir_sample',
  parameters: [{ name: 'value', kind: 'text' }],
  options: OPTIONS,
  returns: { columns: [{ name: 'value', type: { like: 0 } }, ...MEASURES] },
  prepare: (call) => runStrata(call, 1),
});

export const stratifiedSample = defineAggregate<Strata, Options & { max_strata: number }>({
  name: 'stratified_sample',
  parameters: [
    { name: 'stratum', kind: 'text' },
    { name: 'value', kind: 'text' },
  ],
  options: { ...OPTIONS, max_strata: { type: 'integer', default: 10_000, min: 1, max: 1_000_000 } },
  returns: { columns: [{ name: 'stratum', type: { like: 0 } }, { name: 'value', type: { like: 1 } }, ...MEASURES] },
  prepare: (call) => runStrata(call, call.options.max_strata),
});
