// Keys in the order in which they were last seen.
// A Map alone keeps that order, but finding its first key takes time in proportion to those deleted.

export interface Recency {
  readonly times: Map<number, number>;
  /** Pairs of key and time, oldest first from `head`. A pair is stale if its key has been seen since, or dropped. */
  queue: number[];
  head: number;
}

export const createRecency = (): Recency => ({ times: new Map(), queue: [], head: 0 });

export function touch(recency: Recency, key: number, time: number): void {
  const { times, queue } = recency;
  if (times.get(key) === time) return;
  times.set(key, time);
  if (queue.push(key, time) < 4 * times.size + 32) return;
  const live: number[] = [];
  for (let i = recency.head; i < queue.length; i += 2)
    if (times.get(queue[i]) === queue[i + 1]) live.push(queue[i], queue[i + 1]);
  [recency.queue, recency.head] = [live, 0];
}

/** Infinity if there are no keys. */
export function oldestTime(recency: Recency): number {
  const { times, queue } = recency;
  while (recency.head < queue.length && times.get(queue[recency.head]) !== queue[recency.head + 1]) recency.head += 2;
  return queue[recency.head + 1] ?? Infinity;
}

/** Drops the key whose time `oldestTime` has just given, and returns it. */
export function dropOldest(recency: Recency): number {
  const key = recency.queue[recency.head];
  recency.times.delete(key);
  recency.head += 2;
  return key;
}
