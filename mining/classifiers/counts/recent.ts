// The labelled rows of a bounded window.
import type { Row, Window } from '../../core/aggregate.js';
import { dropOldest, oldest, type Queue } from '../../core/queue.js';
import { hasLeft } from '../core/classifier.js';

export type Recent = Queue<{ readonly row: Row; readonly time: number }>;

/** Removes the oldest row, if it has left the window. */
export function takeExpired(recent: Recent, window: Window, now: number): Row | undefined {
  const first = oldest(recent);
  if (!first || !hasLeft(window, first.time, now)) return undefined;
  dropOldest(recent);
  return first.row;
}

/** Returns the row to count. Rows are forgotten by identity, so it is a copy: a caller may pass one array twice. */
export function remember(recent: Recent, row: Row, time: number): Row {
  const copy = row.slice();
  recent.items.push({ row: copy, time });
  return copy;
}
