import type { Result, Row, Window } from '../../mining/core/aggregate.js';
import { type Options, prepare } from '../../test/mining/clusters/drive.js';
import { median } from '../harness/timing.js';

const PASSES = 5;

export interface Pace {
  results: Result[];
  rowsPerCpuSecond: number;
}

function pass(name: string, rows: readonly Row[], options: Options, window: Window): Pace {
  const { size, slide } = window;
  const runner = prepare(name, options, window, rows[0].length);
  const results: Result[] = [];
  const start = process.cpuUsage();
  const state = runner.initialize();
  for (let i = 0; i < rows.length; i++) {
    if (i >= size) runner.expire?.(state, rows[i - size], i - size + 1);
    runner.iterate(state, rows[i], i + 1);
    if (slide === null || (i + 1) % slide === 0) results.push(runner.terminate(state, i + 1));
  }
  const { user, system } = process.cpuUsage(start);
  return { results, rowsPerCpuSecond: (1e6 * rows.length) / (user + system) };
}

/** The median of a few passes over a window of rows, each from a new state. */
export function pace(name: string, rows: readonly Row[], options: Options, window: Window, passes = PASSES): Pace {
  const all = Array.from({ length: passes }, () => pass(name, rows, options, window));
  return { results: all[0].results, rowsPerCpuSecond: median(all.map(({ rowsPerCpuSecond }) => rowsPerCpuSecond)) };
}
