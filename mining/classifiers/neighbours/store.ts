// The rows that k-nearest neighbours compares with, kept by column so that a search is a few tight loops.
import type { Call, Row } from '../../core/aggregate.js';
import { isMeasured } from '../core/classifier.js';
import { addValue, createMoments, deviation } from '../counts/moments.js';

export interface NumberColumn {
  /** NaN is a missing value. */
  values: Float64Array;
  variance: number;
}

export type Column = NumberColumn | { values: (string | null)[]; readonly variance?: undefined };

/** The rows are at the positions from `start` to the end of `labels`, oldest first. */
export interface Store {
  start: number;
  labels: string[];
  times: number[];
  columns: Column[];
  /** Rows to add before the variances are measured again. */
  fresh: number;
}

/** Variances are measured again once this part of the rows is new. */
const STALE = 1 / 8;

export function createStore(): Store {
  return { start: 0, labels: [], times: [], columns: [], fresh: 0 };
}

export function sizeOf({ labels, start }: Store): number {
  return labels.length - start;
}

/** Moves the rows to the front, with as much room again behind them. */
function compact(store: Store): void {
  const { start, labels, times } = store;
  for (const column of store.columns) {
    if (column.variance === undefined) column.values = column.values.slice(start);
    else {
      const kept = column.values.subarray(start, labels.length);
      column.values = new Float64Array(2 * kept.length + 1);
      column.values.set(kept);
    }
  }
  Object.assign(store, { start: 0, labels: labels.slice(start), times: times.slice(start) });
}

function measure({ values }: NumberColumn, { start, labels }: Store): number {
  const moments = createMoments(2);
  for (let i = start; i < labels.length; i++) if (!Number.isNaN(values[i])) addValue(moments, 0, values[i]);
  return deviation(moments, 0) ** 2;
}

export function addRow(store: Store, row: Row, time: number, args: Call['arguments']): void {
  if (store.columns.length === 0)
    store.columns = row
      .slice(1)
      .map((_, i) => (args[i + 1]?.numeric ? { values: new Float64Array(1), variance: 0 } : { values: [] }));
  if (store.columns.some(({ values, variance }) => variance !== undefined && values.length === store.labels.length))
    compact(store);
  store.columns.forEach((column, i) => {
    const value = row[i + 1];
    if (column.variance === undefined) column.values.push(value as string | null);
    else column.values[store.labels.length] = isMeasured(value) ? value : NaN;
  });
  store.labels.push(row[0] as string);
  store.times.push(time);
  if (--store.fresh > 0) return;
  store.fresh = sizeOf(store) * STALE;
  for (const column of store.columns) if (column.variance !== undefined) column.variance = measure(column, store);
}

export function dropRow(store: Store): void {
  if (++store.start * 2 >= store.labels.length) compact(store);
  store.fresh--;
}
