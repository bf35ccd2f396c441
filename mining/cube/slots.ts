// What each cell holds for each slot of the frame. Slots are filed by time, so that ageing visits only those that move.
import { type Frame, horizonsAt } from './frame.js';
import { type Cell, releaseSlot, type Tree } from './tree.js';

export interface Measures {
  count: number;
  sum: number;
  min: number;
  max: number;
}

export interface Slot extends Measures {
  readonly cell: Cell;
  readonly start: number;
  readonly end: number;
  /** It is in the output. */
  written: boolean;
}

export interface Period {
  readonly start: number;
  readonly end: number;
  readonly slots: Map<Cell, Slot>;
}

export interface Timeline {
  /** For each level of the frame, by their number. */
  readonly periods: Map<number, Period>[];
  horizons: number[];
  /** The latest that the first horizon has been. The two differ once the frame has moved back. */
  furthest: number;
  /** Since the last result. One that has gone has a count of 0. */
  readonly changed: Set<Slot>;
}

export function createTimeline(frame: Frame): Timeline {
  return {
    periods: frame.map(() => new Map<number, Period>()),
    horizons: frame.map(() => -Infinity),
    furthest: -Infinity,
    changed: new Set(),
  };
}

/** Undefined for a time that the frame has left behind. */
export function periodAt({ periods, horizons, furthest }: Timeline, frame: Frame, time: number): Period | undefined {
  const level = horizons.findIndex((horizon) => time >= horizon);
  if (level < 0) return undefined;
  // Coarse slots cannot be split again, and none may be overlapped.
  for (let coarser = level + 1; furthest > horizons[0] && coarser < frame.length; coarser++) {
    const covering = periods[coarser].get(frame[coarser].slotAt(time));
    if (covering) return covering;
  }
  const grain = frame[level];
  const number = grain.slotAt(time);
  let period = periods[level].get(number);
  if (!period)
    periods[level].set(
      number,
      (period = { start: grain.startOf(number), end: grain.startOf(number + 1), slots: new Map() }),
    );
  return period;
}

export function addMeasures(
  { changed }: Timeline,
  { start, end, slots }: Period,
  cell: Cell,
  { count, sum, min, max }: Measures,
): void {
  let slot = slots.get(cell);
  if (!slot) {
    slots.set(cell, (slot = { cell, start, end, count: 0, sum: 0, min, max, written: false }));
    cell.slots++;
  }
  slot.count += count;
  slot.sum += sum;
  slot.min = Math.min(slot.min, min);
  slot.max = Math.max(slot.max, max);
  changed.add(slot);
}

/** Adds the slots that have aged to coarser ones, and forgets those that are older than the whole frame. */
export function advance(timeline: Timeline, tree: Tree, frame: Frame, now: number): void {
  const before = timeline.horizons;
  timeline.horizons = horizonsAt(frame, now);
  timeline.furthest = Math.max(timeline.furthest, timeline.horizons[0]);
  timeline.horizons.forEach((horizon, level) => {
    if (horizon === before[level]) return;
    for (const [number, { start, slots }] of timeline.periods[level]) {
      if (start >= horizon) continue;
      timeline.periods[level].delete(number);
      const coarser = periodAt(timeline, frame, start);
      for (const slot of slots.values()) {
        if (coarser) addMeasures(timeline, coarser, slot.cell, slot);
        slot.count = 0;
        if (slot.written) timeline.changed.add(slot);
        else timeline.changed.delete(slot);
        releaseSlot(tree, slot.cell);
      }
    }
  });
}
