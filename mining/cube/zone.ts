// Slots that follow a time zone's clocks: a day starts at local midnight, and may be 23 or 25 hours long.
import { BadCall } from '../core/aggregate.js';
import type { Grain } from './frame.js';

/** How far the clocks are ahead of UTC at a time, in milliseconds. */
export type Offsets = (time: number) => number;

const QUARTER = 15 * 60_000;
const DAY = 96 * QUARTER;
const REMEMBERED_STARTS = 50_000;

function formatFor(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    throw new BadCall(
      `the time_zone of stream_cube is "${timeZone}", which is not known; give a name such as 'America/Chicago'`,
    );
  }
}

/** In whole quarters of an hour, as all have been since 1979, so that finer slots nest. */
export function offsetsOf(timeZone: string): Offsets {
  const format = formatFor(timeZone.trim());
  return (time) => {
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    return (sign === '-' ? -QUARTER : QUARTER) * Math.round(4 * Number(hours) + Number(minutes) / 15);
  };
}

/** A slot starts when the clocks first reach its start, or jump past it. */
export function inZone(grain: Grain, offsetAt: Offsets): Grain {
  // An offset takes microseconds to look up.
  const starts = new Map<number, number>();

  function startOf(slot: number): number {
    const known = starts.get(slot);
    if (known !== undefined) return known;
    const local = grain.startOf(slot);
    const offsets = [offsetAt(local - DAY), offsetAt(local + DAY)];
    const start = local - (offsets.find((offset) => offsetAt(local - offset) === offset) ?? offsets[0]);
    if (starts.size >= REMEMBERED_STARTS) starts.clear();
    starts.set(slot, start);
    return start;
  }

  function slotAt(time: number): number {
    let slot = grain.slotAt(time);
    while (startOf(slot) > time) slot--;
    while (startOf(slot + 1) <= time) slot++;
    return slot;
  }

  return { slotAt, startOf };
}
