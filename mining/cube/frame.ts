// A tilted time frame (Chen, Dong, Han, Wah and Wang, 2002): the recent past in fine slots, and older times in ever
// coarser ones.
// Each grain's slots nest in the next one's, and fine slots give way only to a whole coarse one, so a frame's slots
// never overlap.
import { BadCall } from '../core/aggregate.js';
import { inZone, type Offsets } from './zone.js';

export interface Grain {
  /** Slots are numbered along all of time. */
  slotAt(time: number): number;
  startOf(slot: number): number;
}

/** It keeps at least `slots` complete slots before the current one. */
export interface Level extends Grain {
  readonly slots: number;
}

export type Frame = readonly Level[];

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MAX_SLOTS = 10_000;

function fixed(length: number, origin = 0): Grain {
  return { slotAt: (time) => Math.floor((time - origin) / length), startOf: (slot) => origin + slot * length };
}

function months(length: number): Grain {
  return {
    slotAt(time) {
      const date = new Date(Math.floor(time));
      return Math.floor(((date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth()) / length);
    },
    startOf: (slot) => Date.UTC(1970, slot * length),
  };
}

/** From fine to coarse. A quarter is of an hour, and weeks start on Monday. */
const GRAINS = new Map<string, Grain>([
  ['second', fixed(1000)],
  ['minute', fixed(MINUTE)],
  ['quarter', fixed(15 * MINUTE)],
  ['hour', fixed(HOUR)],
  ['day', fixed(DAY)],
  ['week', fixed(7 * DAY, 4 * DAY)],
  ['month', months(1)],
  ['year', months(12)],
]);

function localize(grain: Grain, offsetAt: Offsets): Grain {
  const length = grain.startOf(1) - grain.startOf(0);
  if (length < HOUR) return grain;
  // Hours follow only the offset's minutes, so that the one that is repeated in autumn has two slots.
  return inZone(grain, length > HOUR ? offsetAt : (time) => (offsetAt(time) + DAY) % HOUR);
}

/** From a text such as '4 quarters, 24 hours, 31 days'. Without offsets, it is in UTC. */
export function naturalFrame(text: string, offsetAt: Offsets | null): Frame {
  const units = [...GRAINS.keys()];
  const refuse = (cause: string): never => {
    throw new BadCall(
      `the frame of stream_cube ${cause}; write it like '15 minutes, 24 hours, 7 days', or as 'logarithmic'`,
    );
  };
  let previous: string | undefined;
  return text.split(',').map((part) => {
    const [, count, unit] = /^(\d+)\s*([a-z]+?)s?$/.exec(part.trim().toLowerCase()) ?? [];
    const grain =
      GRAINS.get(unit) ??
      refuse(`has "${part.trim()}", which is not a number and one of ${units.map((each) => `${each}s`).join(', ')}`);
    if (Number(count) < 1 || Number(count) > MAX_SLOTS)
      refuse(`has ${count} ${unit}s, but may have from 1 to ${MAX_SLOTS}`);
    if (previous && units.indexOf(unit) <= units.indexOf(previous))
      refuse(`has ${unit}s after ${previous}s, but must go from fine to coarse`);
    if (previous === 'week') refuse(`has ${unit}s after weeks, which do not add up to them`);
    previous = unit;
    return { ...(offsetAt ? localize(grain, offsetAt) : grain), slots: Number(count) };
  });
}

/** Slots of 1, 2, 4, 8... units, one or two of each. */
export function logarithmicFrame(unit: number, levels: number): Frame {
  return Array.from({ length: levels }, (_, level) => ({ ...fixed(unit * 2 ** level), slots: 1 }));
}

/** The time from which each level holds the rows that no finer one does. What is before the last is forgotten. */
export function horizonsAt(frame: Frame, now: number): number[] {
  let horizon = now;
  return frame.map((level, i) => {
    const coarser = frame[i + 1] ?? level;
    const wanted = Math.min(horizon, level.startOf(level.slotAt(now) - level.slots));
    return (horizon = coarser.startOf(coarser.slotAt(wanted)));
  });
}
