// What an itemset miner is, and how one becomes an aggregate.
import {
  type Aggregate,
  type Call,
  type Column,
  defineAggregate,
  type Option,
  type ResultType,
  type Runner,
  type Value,
} from '../core/aggregate.js';
import { compareItems, type Counted, leastCount } from './itemset.js';

export interface MinerOptions {
  readonly support: number;
  readonly max_length: number | null;
  readonly min_count: number;
}

export const MINER_OPTIONS: Record<keyof MinerOptions, Option> = {
  support: { type: 'number', above: 0, max: 1 },
  max_length: { type: 'integer', default: null, min: 1 },
  min_count: { type: 'integer', default: 1, min: 1 },
};

export interface Found extends Counted {
  /** The value of the miner's own column, if it is not 0. */
  readonly extra?: number;
}

export interface Mined {
  /** The window's baskets. */
  readonly total: number;
  readonly itemsets: Found[];
}

export interface Mining<State> extends Pick<Runner<State>, 'initialize' | 'iterate' | 'expire' | 'save' | 'load'> {
  /** A result is due. */
  endSlide?(state: State, time: number): void;
  /** It must change neither what is saved nor any later result. */
  mine(state: State): Mined;
}

export interface Miner<State = unknown, Options extends MinerOptions = MinerOptions> {
  readonly name: string;
  readonly options: Record<keyof Options, Option>;
  /** A column after `itemset` and `count`. */
  readonly extra?: Column;
  /** It gives only the closed itemsets. */
  readonly closed?: boolean;
  prepare(call: Call<Options>): Mining<State>;
}

export const ITEMSET: ResultType = { like: 0, array: true, sorted: true };

/** The least count of a frequent itemset among `total` baskets. */
export function threshold({ support, min_count }: MinerOptions, total: number): number {
  return Math.max(min_count, leastCount(support, total));
}

/** A runner whose result, and whose description, is the table that `tabulate` makes of what is mined. */
export function tableRunner<State>(
  mining: Mining<State>,
  columns: readonly Column[],
  tabulate: (mined: Mined) => Value[][],
): Runner<State> {
  return {
    ...mining,
    terminate(state, time) {
      mining.endSlide?.(state, time);
      return tabulate(mining.mine(state));
    },
    describe: (state) =>
      tabulate(mining.mine(state)).map((row) => Object.fromEntries(columns.map(({ name }, i) => [name, row[i]]))),
  };
}

export function itemsetAggregate(miner: Miner): Aggregate {
  const columns = [
    { name: 'itemset', type: ITEMSET },
    { name: 'count', type: 'bigint' },
    ...(miner.extra ? [miner.extra] : []),
  ];
  return defineAggregate<unknown, MinerOptions>({
    name: miner.name,
    parameters: [{ name: 'items', kind: 'items' }],
    options: miner.options,
    returns: { columns },
    prepare: (call) =>
      tableRunner(miner.prepare(call), columns, ({ itemsets }) =>
        itemsets
          .sort((a, b) => compareItems(a.items, b.items) || (b.extra ?? 0) - (a.extra ?? 0))
          .map(({ items, count, extra = 0 }) => (miner.extra ? [items, count, extra] : [items, count])),
      ),
  });
}
