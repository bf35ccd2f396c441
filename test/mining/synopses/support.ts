import { deserialize, serialize } from 'node:v8';
import { expect } from 'chai';
import type { OptionValue, Result, Row, Runner, Window } from '../../../mining/core/aggregate.js';
import { BUILT_IN } from '../../../mining/built-in.js';
import { EVERYTHING, findAggregate, makeCall } from '../../../mining/core/call.js';
import { keeperOf } from '../../../mining/windows/keeper.js';
import { Random } from '../../tools/random.js';
import { examplesOf } from '../../tools/examples.js';

export type Options = Record<string, OptionValue>;

export function prepare(name: string, options: Options = {}, window = EVERYTHING) {
  const aggregate = findAggregate(BUILT_IN, name);
  return aggregate.prepare(
    makeCall(
      BUILT_IN,
      aggregate,
      aggregate.parameters.map(({ name }) => ({ name, numeric: false })),
      options,
      window,
    ),
  );
}

export const restart = <T>(state: T): T => deserialize(serialize(state));

export function feed(runner: Runner<unknown>, rows: readonly Row[], first = 1) {
  const state = runner.initialize();
  rows.forEach((row, i) => runner.iterate(state, row, first + i));
  return state;
}

/** The result over all the rows. */
export function summarize<R = Result>(name: string, rows: readonly Row[], options: Options = {}) {
  const runner = prepare(name, options);
  return runner.terminate(feed(runner, rows), rows.length) as R;
}

/** Whole numbers from 0 to `range` - 1. */
export const SHAPES: Record<string, (count: number, range: number, random: Random) => number[]> = {
  skewed: (count, range, random) => Array.from({ length: count }, () => Math.floor(range ** random.fraction()) - 1),
  uniform: (count, range, random) => Array.from({ length: count }, () => random.between(0, range - 1)),
  sorted: (count, range, random) => SHAPES.skewed(count, range, random).sort((a, b) => a - b),
  reversed: (count, range, random) => SHAPES.uniform(count, range, random).sort((a, b) => b - a),
};

export interface Answer {
  result: Result;
  /** The rows that it is about. */
  rows: readonly Row[];
}

type Form = (name: string, options: Options, rows: readonly Row[]) => Answer[];

/** Results at a few of the rows, of which some come one after another. */
function rowByRow(sizeFor: (count: number) => number): Form {
  return (name, options, rows) => {
    const size = sizeFor(rows.length);
    const runner = prepare(name, options, { size, slide: null, unit: 'rows' });
    const state = runner.initialize();
    return rows.flatMap((row, i) => {
      if (i >= size && !runner.ownsWindow) runner.expire!(state, rows[i - size], i - size + 1);
      runner.iterate(state, row, i + 1);
      if (i % Math.ceil(rows.length / 3) !== 7 && i < rows.length - 2) return [];
      return [{ result: runner.terminate(state, i + 1), rows: rows.slice(Math.max(0, i + 1 - size), i + 1) }];
    });
  };
}

/** Merged both ways: each pane onto those before it, and each before the merger of those after it. */
function inPanes(count: number): Form {
  return (name, options, rows) => {
    const slide = Math.ceil(rows.length / count);
    const window: Window = { size: 2 * slide, slide, unit: 'time' };
    const runner = prepare(name, options, window);
    const panes = Array.from({ length: count }, (_, i) =>
      feed(runner, rows.slice(i * slide, (i + 1) * slide), i * slide + 1),
    );
    const merge = (states: unknown[]) =>
      states.reduce((merged, later) => (runner.merge!(merged, later), merged), runner.initialize());
    return [merge(panes), panes.reduceRight((later, pane) => merge([pane, later]))].map((state) => ({
      result: runner.terminate(state, rows.length),
      rows,
    }));
  };
}

/** A window that is not a whole number of slides. */
const inBlocks: Form = (name, options, rows) => {
  const slide = Math.ceil(rows.length / 30);
  const size = 20 * slide + 1;
  const window: Window = { size, slide, unit: 'time' };
  const runner = prepare(name, options, window);
  const keeper = keeperOf(runner, window);
  let panes = keeper.initialize();
  return rows.flatMap((row, i) => {
    const number = Math.floor(i / slide) + 1;
    keeper.evict(panes, number * slide - size);
    keeper.add(panes, row, i);
    if ((i + 1) % slide !== 0) return [];
    if (number === 22) panes = restart(panes);
    return number === 23 || number >= 28
      ? [{ result: runner.terminate(keeper.current(panes), i + 1), rows: rows.slice(i + 1 - size, i + 1) }]
      : [];
  });
};

export const FORMS: Record<string, Form> = {
  'everything so far': rowByRow(() => Infinity),
  'a moving window': rowByRow((count) => Math.ceil(count * 0.4)),
  'three panes': inPanes(3),
  'twenty panes': inPanes(20),
  'blocks of panes': inBlocks,
};

interface Trial<R> {
  options?: Options;
  count: number;
  range: number;
  rowOf?: (value: number, random: Random) => Row;
  check(result: R, rows: readonly Row[]): void;
}

/** One test for each form of window, on every shape of data. `ARGUS_TEST_SEED` chooses other data. */
export function holdsItsBound<R>(
  name: string,
  { options = {}, count, range, rowOf = (value) => [String(value)], check }: Trial<R>,
) {
  for (const [form, run] of Object.entries(FORMS)) {
    it(`${name} ${JSON.stringify(options)} holds its bound over ${form}`, () => {
      for (const [shape, values] of Object.entries(SHAPES)) {
        const random = new Random(`${name} ${form} ${shape} ${process.env.ARGUS_TEST_SEED ?? ''}`);
        for (const { result, rows } of run(
          name,
          options,
          values(count, range, random).map((value) => rowOf(value, random)),
        )) {
          try {
            check(result as R, rows);
          } catch (error) {
            throw new Error(`On ${rows.length} ${shape} rows: ${(error as Error).message}`, { cause: error });
          }
        }
      }
    });
  }
}

export function sumBy(rows: readonly Row[], amountOf: (row: Row) => number = () => 1, column = 0) {
  const sums = new Map<unknown, number>();
  for (const row of rows) if (row[column] !== null) sums.set(row[column], (sums.get(row[column]) ?? 0) + amountOf(row));
  return sums;
}

export const sum = (values: Iterable<number>) => [...values].reduce((total, value) => total + value, 0);

/** The truth lies between the bounds, and within `tolerance` of the estimate. */
export function expectEstimate([[estimate, low, high]]: number[][], truth: number, tolerance: number) {
  const rounding = 1e-9 * (1 + Math.abs(truth));
  expect(truth, 'the truth').to.be.within(low - rounding, high + rounding);
  expect(estimate, 'the estimate')
    .to.be.within(low, high)
    .and.closeTo(truth, tolerance + rounding);
  expect(high - low, 'the distance between the bounds').to.be.at.most(2.5 * tolerance + 2);
}

/** The statements in the SQL blocks of a page under docs/. */
export function examplesIn(page: string) {
  return examplesOf(`docs/${page}`, 'sql').flatMap(({ text }) => text.split(/;\n+/).filter(Boolean));
}
