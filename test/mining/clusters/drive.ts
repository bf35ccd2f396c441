// Feeds a built-in aggregate as the engine would, in memory. The itemset tests and the benchmarks use it too.
import { deserialize, serialize } from 'node:v8';
import type { OptionValue, Result, Row, Runner, Window } from '../../../mining/core/aggregate.js';
import { BUILT_IN } from '../../../mining/built-in.js';
import { EVERYTHING, findAggregate, makeCall } from '../../../mining/core/call.js';

export type Options = Record<string, OptionValue>;

export const rowsWindow = (size: number, slide: number | null = null): Window => ({ size, slide, unit: 'rows' });

export function prepare(name: string, options: Options = {}, window = EVERYTHING, width = 1): Runner<unknown> {
  const aggregate = findAggregate(BUILT_IN, name);
  const args = Array.from({ length: width }, (_, i) => ({ name: `x${i}`, numeric: true }));
  return aggregate.prepare(makeCall(BUILT_IN, aggregate, args, options, window));
}

export const snapshot = (runner: Runner<unknown>, state: unknown): Buffer =>
  serialize(runner.save ? runner.save(state) : state);

export interface Driven {
  runner: Runner<unknown>;
  state: unknown;
  results: Result[];
  /** For each result, its window is the rows from `froms[i]` up to `tos[i]`. */
  froms: number[];
  tos: number[];
}

export interface Plan {
  options?: Options;
  window?: Window;
  /** For a window of time. */
  times?: readonly number[];
  /** Before each row, the state is saved and loaded into a new runner, and described. */
  restarts?: boolean;
}

export function drive(
  name: string,
  rows: readonly Row[],
  { options, window = EVERYTHING, times, restarts }: Plan = {},
): Driven {
  const { size, slide } = window;
  const make = (): Runner<unknown> => prepare(name, options, window, rows[0].length);
  let runner = make();
  let state = runner.initialize();
  const [results, froms, tos]: [Result[], number[], number[]] = [[], [], []];
  const timeOf = (i: number): number => (times ? times[i] : i + 1);
  const refeeds = size !== Infinity && !runner.ownsWindow && !runner.expire;
  // A window of time holds its start, and a slide does not hold its end. With rows it is the other way round.
  const shift = times ? 0 : 1;
  let oldest = 0;
  const expire = (time: number, next: number): void => {
    for (; oldest < next && timeOf(oldest) - shift < time - size; oldest++)
      if (!runner.ownsWindow) runner.expire?.(state, rows[oldest], timeOf(oldest));
  };
  const report = (time: number, next: number): void => {
    expire(time, next);
    if (refeeds) {
      state = runner.initialize();
      for (let i = oldest; i < next; i++) runner.iterate(state, rows[i], timeOf(i));
    }
    results.push(runner.terminate(state, time));
    froms.push(oldest);
    tos.push(next);
  };
  let end = slide === null ? Infinity : (Math.floor((timeOf(0) - shift) / slide) + 1) * slide;
  for (let i = 0; i < rows.length; i++) {
    for (; end <= timeOf(i) - shift; end += slide!) report(end, i);
    if (restarts) {
      const saved = deserialize(snapshot(runner, state));
      runner = make();
      state = runner.load ? runner.load(saved) : saved;
      if (i % 50 === 7) runner.describe?.(state);
    }
    expire(timeOf(i), i);
    if (!refeeds) runner.iterate(state, rows[i], timeOf(i));
    if (slide === null) report(timeOf(i), i + 1);
  }
  if (!times && end === rows.length) report(end, end);
  return { runner, state, results, froms, tos };
}
