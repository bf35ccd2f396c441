// First in, first out, as plain data. `Array.shift` takes linear time on long arrays.
export interface Queue<Item> {
  items: Item[];
  head: number;
}

export function createQueue<Item>(): Queue<Item> {
  return { items: [], head: 0 };
}

export function lengthOf({ items, head }: Queue<unknown>): number {
  return items.length - head;
}

export function oldest<Item>({ items, head }: Queue<Item>): Item | undefined {
  return items[head];
}

/** Returns whether the items have just been moved to the front, which is once for each turnover of the queue. */
export function dropOldest<Item>(queue: Queue<Item>): boolean {
  if (++queue.head * 2 < queue.items.length) return false;
  queue.items = queue.items.slice(queue.head);
  queue.head = 0;
  return true;
}
