// Counters for some of the items, each with the most that it can have missed.
// Misra-Gries and Lossy Counting differ only in which they drop, and when.
// Most items come, are counted once and go, which a Map does at half the speed of this open table.
import { hash32 } from '../core/hash.js';
import type { Count, Counted, Counting } from './frequent.js';

export interface Counters extends Counted {
  size: number;
  readonly items: string[];
  /** For each item: its hash, its count, and what it may have missed before it was entered. */
  numbers: Float64Array;
  /** An item's place, plus 1, is in the first slot from its hash on that does not hold another's. */
  slots: Int32Array;
  /** No item without a counter has occurred more often. */
  floor: number;
}

const HASH = 0;
const COUNT = 1;
const MISSED = 2;
const STRIDE = 3;
const SLOTS_PER_ITEM = 4;

/** The most that the item at this place can have occurred. */
export const mostAt = ({ numbers }: Counters, place: number): number =>
  numbers[STRIDE * place + COUNT] + numbers[STRIDE * place + MISSED];

function slotOf({ slots, numbers, items }: Counters, item: string, hashed: number): number {
  const mask = slots.length - 1;
  for (let slot = hashed & mask; ; slot = (slot + 1) & mask) {
    const place = slots[slot] - 1;
    if (place < 0 || (numbers[STRIDE * place + HASH] === hashed && items[place] === item)) return slot;
  }
}

function index(counters: Counters): void {
  const { slots, numbers } = counters;
  const mask = slots.length - 1;
  for (let place = 0; place < counters.size; place++) {
    let slot = numbers[STRIDE * place + HASH] & mask;
    while (slots[slot] > 0) slot = (slot + 1) & mask;
    slots[slot] = place + 1;
  }
}

function grow(counters: Counters): void {
  const { numbers, slots } = counters;
  counters.numbers = new Float64Array(2 * numbers.length);
  counters.numbers.set(numbers);
  counters.slots = new Int32Array(2 * slots.length);
  index(counters);
}

function increase(counters: Counters, item: string, hashed: number, count: number, missed: number): void {
  const { slots, numbers } = counters;
  const slot = slotOf(counters, item, hashed);
  if (slots[slot] > 0) {
    const at = STRIDE * (slots[slot] - 1);
    numbers[at + COUNT] += count;
    numbers[at + MISSED] += missed;
    return;
  }
  const place = counters.size++;
  slots[slot] = place + 1;
  counters.items[place] = item;
  numbers[STRIDE * place + HASH] = hashed;
  numbers[STRIDE * place + COUNT] = count;
  numbers[STRIDE * place + MISSED] = counters.floor + missed;
  if (SLOTS_PER_ITEM * counters.size === slots.length) grow(counters);
}

/** Drops the items that cannot have occurred more than `floor` times. */
export function raiseFloor(counters: Counters, floor: number): void {
  const { items, numbers } = counters;
  let kept = 0;
  for (let place = 0; place < counters.size; place++) {
    if (mostAt(counters, place) <= floor) continue;
    for (let field = 0; field < STRIDE; field++) numbers[STRIDE * kept + field] = numbers[STRIDE * place + field];
    items[kept++] = items[place];
  }
  counters.size = kept;
  counters.floor = floor;
  counters.slots.fill(0);
  index(counters);
}

/**
 * An item that `later` lacks may have occurred there up to its floor, so every item is given that, and those that it
 * has take it back.
 */
function merge(counters: Counters, later: Counters): void {
  if (later.floor > 0)
    for (let place = 0; place < counters.size; place++) counters.numbers[STRIDE * place + MISSED] += later.floor;
  counters.floor += later.floor;
  for (let place = 0, at = 0; place < later.size; place++, at += STRIDE) {
    increase(
      counters,
      later.items[place],
      later.numbers[at + HASH] | 0,
      later.numbers[at + COUNT],
      later.numbers[at + MISSED] - later.floor,
    );
  }
}

function count(counters: Counters, item: string): Count {
  const place = counters.slots[slotOf(counters, item, hash32(item))] - 1;
  if (place < 0) return [0, 0, counters.floor];
  const counted = counters.numbers[STRIDE * place + COUNT];
  return [counted, counted, mostAt(counters, place)];
}

/** `prune` is called after each row and each merge. */
export function countingWith(prune: (counters: Counters) => void): Counting<Counters> {
  return {
    initialize: () => ({
      rows: 0,
      size: 0,
      items: [],
      numbers: new Float64Array(2 * STRIDE),
      slots: new Int32Array(2 * SLOTS_PER_ITEM),
      floor: 0,
    }),
    add(counters, item) {
      increase(counters, item, hash32(item), 1, 0);
      prune(counters);
    },
    merge(counters, later) {
      merge(counters, later);
      prune(counters);
    },
    items: ({ items, size }) => items.slice(0, size),
    count,
  };
}
