// What the frequent-item algorithms share: their options, their output, and the search for the items to report.
import {
  type Aggregate,
  BadCall,
  type Call,
  defineAggregate,
  type Option,
  type Runner,
  type Value,
} from '../../core/aggregate.js';
import { columnsOf } from '../core/estimate.js';
import { addTo } from '../core/numbers.js';
import { error } from '../core/options.js';
import { holdsRows } from '../core/windows.js';

export type Count = readonly [count: number, low: number, high: number];

export interface Counted {
  rows: number;
}

/** `rows` already includes the item or the state that is being added. */
export interface Counting<State extends Counted> {
  initialize(): State;
  add(state: State, item: string, time: number): void;
  merge?(state: State, later: State): void;
  /** Every item whose share of the rows is at least half way from the error to the support. */
  items(state: State): Iterable<string>;
  count(state: State, item: string): Count;
}

export interface FrequentOptions {
  readonly support: number;
  readonly error: number;
}

interface Frequent<State> {
  readonly counts: State;
  /**
   * No other item can become frequent until `slack` more rows have come or gone, which spares most results a look at
   * every counter.
   */
  shortlist: string[];
  slack: number;
}

const SMALLEST_ERROR = 0.00001;

/** For a window that holds its rows anyway. */
const TALLY: Counting<Counted & { tally: Map<string, number> }> = {
  initialize: () => ({ rows: 0, tally: new Map() }),
  add: ({ tally }, item) => addTo(tally, item, 1),
  items: ({ tally }) => tally.keys(),
  count({ tally }, item) {
    const count = tally.get(item) ?? 0;
    return [count, count, count];
  },
};

/** The least count that is frequent. The product is nudged down because 0.07 * 100 is above 7. */
const threshold = (support: number, rows: number): number => Math.max(1, Math.ceil(support * rows * (1 - 1e-12)));

function runCounting<State extends Counted>(
  counting: Counting<State>,
  { support, error }: FrequentOptions,
): Runner<Frequent<State>> {
  function report(state: Frequent<State>): Value[][] {
    const { counts } = state;
    const least = threshold(support, counts.rows);
    if (state.slack < 0) {
      state.slack = Math.floor(((support - error) * counts.rows) / 2);
      state.shortlist = [...counting.items(counts)].filter(
        (item) => counting.count(counts, item)[2] >= least - state.slack,
      );
    }
    const found: [string, ...Count][] = [];
    for (const item of state.shortlist) {
      const count = counting.count(counts, item);
      if (count[2] >= least) found.push([item, ...count]);
    }
    return found.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
  }

  return {
    initialize: () => ({ counts: counting.initialize(), shortlist: [], slack: -1 }),
    iterate(state, row, time) {
      if (row[0] === null) return;
      state.counts.rows++;
      state.slack--;
      counting.add(state.counts, row[0] as string, time);
    },
    merge(state, later) {
      state.counts.rows += later.counts.rows;
      state.slack = -1;
      counting.merge?.(state.counts, later.counts);
    },
    terminate: report,
  };
}

function runTally(options: FrequentOptions): Runner<unknown> {
  const runner = runCounting(TALLY, options);
  runner.merge = undefined;
  runner.expire = (state, row) => {
    if (row[0] === null) return;
    state.counts.rows--;
    state.slack--;
    addTo(state.counts.tally, row[0] as string, -1);
  };
  return runner;
}

export function defineFrequent<State extends Counted, More = unknown>(
  name: string,
  more: { readonly [Name in keyof More]: Option },
  create: (options: FrequentOptions & More, window: Call['window']) => Counting<State>,
): Aggregate {
  return defineAggregate<unknown, { support: number; error: number | null }>({
    name,
    parameters: [{ name: 'item', kind: 'text' }],
    options: {
      support: { type: 'number', default: 0.01, min: 10 * SMALLEST_ERROR, max: 1 },
      error: error(null, SMALLEST_ERROR),
      ...more,
    },
    returns: { columns: [{ name: 'item', type: { like: 0 } }, ...columnsOf('bigint', 'count', 'low', 'high')] },
    prepare(call) {
      const options = { ...call.options, error: call.options.error ?? call.options.support / 10 } as FrequentOptions &
        More;
      if (options.error >= options.support)
        throw new BadCall(
          `the error of ${name} is ${options.error}, but must be below its support, ${options.support}; ` +
            `leave it out to get a tenth of the support`,
        );
      return holdsRows(call.window) ? runTally(options) : runCounting(create(options, call.window), options);
    },
  });
}
