// The rows of a window, oldest first, as plain data.
import type { Row } from '../core/aggregate.js';

export interface Queue {
  rows: Row[];
  times: number[];
  head: number;
}

export function createQueue(): Queue {
  return { rows: [], times: [], head: 0 };
}

export function enqueue(queue: Queue, row: Row, time: number): void {
  queue.rows.push(row);
  queue.times.push(time);
}

export function compact({ rows, times, head }: Queue): Queue {
  return { rows: rows.slice(head), times: times.slice(head), head: 0 };
}

/** Removes the rows from before a time, and shows each to `leave`. */
export function dropBefore(queue: Queue, from: number, leave?: (row: Row, time: number) => void): void {
  for (; queue.head < queue.times.length && queue.times[queue.head] < from; queue.head++)
    leave?.(queue.rows[queue.head], queue.times[queue.head]);
  if (queue.head > 32 && 2 * queue.head > queue.times.length) Object.assign(queue, compact(queue));
}

/** Shows `visit` the rows from before a time. */
export function replay({ rows, times, head }: Queue, before: number, visit: (row: Row, time: number) => void): void {
  for (let i = head; i < times.length && times[i] < before; i++) visit(rows[i], times[i]);
}
