// The parts from which PostgreSQL's own aggregates are put together. Users do not call them.
import { addTo, compareDecimals, type Decimal, parseDecimal, printDecimal, square } from '../../values/decimal.js';
import {
  type Aggregate,
  defineAggregate,
  type OptionValue,
  type Row,
  type Runner,
  type Value,
} from '../core/aggregate.js';
import { mergeMoments, type Moments, momentsOf, STATISTICS } from './moments.js';

type Options = Record<string, OptionValue>;

function part<State>(name: string, prepare: (options: Options) => Runner<State>): Aggregate {
  return defineAggregate<State>({
    name: `pg_catalog.${name}`,
    parameters: [],
    returns: 'text',
    prepare: ({ options }) => ({ isSmall: true, ...prepare(options) }),
  });
}

/** Keeps one row of the window. */
function chooser(
  name: string,
  takes: (row: Row) => boolean,
  prefers: (later: Row, earlier: Row, options: Options) => boolean,
): Aggregate {
  return part<{ row: Row | null }>(name, (options) => {
    const offer = (state: { row: Row | null }, row: Row | null): void => {
      if (row && takes(row) && (!state.row || prefers(row, state.row, options))) state.row = row;
    };
    return {
      initialize: () => ({ row: null }),
      iterate: offer,
      merge: (state, later) => offer(state, later.row),
      terminate: ({ row }) => row?.[0] ?? null,
    };
  });
}

/**
 * Rows are a value's text and its place as a double, which is too coarse only for exact numbers. NaN is the greatest.
 */
function compare([text, place]: Row, [otherText, otherPlace]: Row, isExact: boolean): number {
  const [a, b] = [place as number, otherPlace as number];
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return a !== b
    ? a - b
    : isExact && text !== otherText
      ? (compareDecimals(text as string, otherText as string) ?? 0)
      : 0;
}

export const PARTS: readonly Aggregate[] = [
  part('count', () => ({
    initialize: () => ({ n: 0 }),
    iterate: (state, row) => void (state.n += row.includes(null) ? 0 : 1),
    merge: (state, later) => void (state.n += later.n),
    terminate: ({ n }) => n,
  })),
  part<Decimal & { isEmpty: boolean }>('exact_sum', ({ squares }) => ({
    initialize: () => ({ isEmpty: true, units: 0n, scale: 0, special: 0 }),
    iterate(state, [text]) {
      if (text === null) return;
      const term = parseDecimal(text as string);
      addTo(state, squares ? square(term) : term);
      state.isEmpty = false;
    },
    merge(state, later) {
      addTo(state, later);
      state.isEmpty &&= later.isEmpty;
    },
    terminate: (state) => (state.isEmpty ? null : printDecimal(state)),
  })),
  part<Moments>('moments', ({ statistic }) => ({
    initialize: () => ({ ...momentsOf(0, 0), n: 0 }),
    iterate(state, [y, x = y]) {
      if (x !== null && y !== null) mergeMoments(state, momentsOf(y as number, x as number));
    },
    merge: mergeMoments,
    terminate: (state) => (state.n === 0 ? null : STATISTICS[statistic as string](state)),
  })),
  chooser(
    'extreme',
    ([text]) => text !== null,
    (later, earlier, { sign, exact }) => (sign as number) * compare(later, earlier, exact as boolean) >= 0,
  ),
  chooser(
    'first_value',
    () => true,
    () => false,
  ),
  chooser(
    'last_value',
    () => true,
    () => true,
  ),
  part<Value[]>('lag', ({ offset }) => ({
    ownsWindow: true,
    initialize: () => [],
    iterate(state, [value]) {
      if (state.push(value) > (offset as number) + 1) state.shift();
    },
    terminate: (state) => (state.length > (offset as number) ? [state[0]] : null),
  })),
  // For any other aggregate, PostgreSQL itself is given the window's rows.
  part<Row[]>('rows', () => ({
    initialize: () => [],
    iterate: (state, row) => void state.push(row),
    terminate: (state) => JSON.stringify(state),
  })),
];
