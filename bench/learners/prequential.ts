// Test-then-train runs of the built-in classifiers, in memory.
import type { Row, Value } from '../../mining/core/aggregate.js';
import { findAggregate, makeCall } from '../../mining/core/call.js';
import { CLASSIFIERS } from '../../mining/classifiers/index.js';
import { median } from '../harness/timing.js';

const TIMED_RUNS = 5;

export function predictAll(name: string, rows: readonly Row[]): Value[] {
  const aggregate = findAggregate(CLASSIFIERS, name);
  const args = rows[0].map((_, i) => ({ name: `column${i}`, numeric: rows.some((row) => typeof row[i] === 'number') }));
  const runner = aggregate.prepare(makeCall(CLASSIFIERS, aggregate, args));
  const state = runner.initialize();
  return rows.map((row, i) => {
    runner.iterate(state, row, i + 1);
    return runner.terminate(state, i + 1);
  });
}

export function rowsPerCpuSecond(name: string, rows: readonly Row[]): number {
  return median(
    Array.from({ length: TIMED_RUNS }, () => {
      const start = process.cpuUsage();
      predictAll(name, rows);
      const { user, system } = process.cpuUsage(start);
      return (rows.length * 1e6) / (user + system);
    }),
  );
}

/** In percent. A row with no prediction counts as wrong. */
export function accuracy(rows: readonly Row[], predictions: readonly Value[]): number {
  return (100 * rows.filter(([label], i) => label === predictions[i]).length) / rows.length;
}

export function repeatingAccuracy(rows: readonly Row[]): number {
  return accuracy(rows, [null, ...rows.map(([label]) => label)]);
}
