// CluStream's pyramidal time frame.
// Snapshots of order i are alpha^i ticks apart, and the last alpha^l + 1 of each order are kept.
// The micro-clusters of a horizon are today's less those of the last snapshot before it.
// The paper matches the two by lists of ids, which grow without end.
// Here each snapshot says where its micro-clusters went.
import { absorbGroup, copyGroups, type Groups } from './groups.js';

export interface Frame {
  readonly tick: number;
  readonly alpha: number;
  readonly l: number;
}

interface Snapshot {
  /** It holds the rows from before each of these ticks, since none came between them. */
  readonly from: number;
  readonly to: number;
  readonly micro: Groups;
  /** Each micro-cluster's place in the next snapshot, or for the last snapshot its place now. -1 if it was deleted. */
  heirs: Int32Array;
}

export interface Pyramid {
  /** The time of tick 0, which no row is before. */
  readonly origin: number;
  /** The first tick that is still to come. */
  next: number;
  readonly snapshots: Snapshot[];
}

export function createPyramid(time: number, { tick }: Frame): Pyramid {
  return { origin: Math.floor(time / tick) * tick, next: 1, snapshots: [] };
}

function isKept({ from, to }: Snapshot, now: number, { alpha, l }: Frame): boolean {
  for (let step = 1; step <= to; step *= alpha) {
    const last = to - (to % step);
    if (last >= from && Math.floor(now / step) - last / step <= alpha ** l) return true;
  }
  return false;
}

const follow = (heirs: Int32Array, next: Int32Array): Int32Array => heirs.map((heir) => (heir < 0 ? heir : next[heir]));

/** A row of that time is about to be learnt. */
export function advance(pyramid: Pyramid, micro: Groups, time: number, frame: Frame): void {
  const { snapshots, origin, next } = pyramid;
  const now = Math.floor((time - origin) / frame.tick);
  if (now < next) return;
  snapshots.push({
    from: next,
    to: now,
    micro: copyGroups(micro),
    heirs: new Int32Array(micro.count).map((_, i) => i),
  });
  pyramid.next = now + 1;
  for (let i = snapshots.length - 2; i >= 0; i--) {
    if (isKept(snapshots[i], now, frame)) continue;
    const [{ heirs }] = snapshots.splice(i, 1);
    if (i > 0) snapshots[i - 1].heirs = follow(snapshots[i - 1].heirs, heirs);
  }
}

/** The micro-cluster at `place` has been merged into `heir`, or deleted if that is -1. */
export function bequeath({ snapshots }: Pyramid, place: number, heir: number): void {
  const heirs = snapshots.at(-1)?.heirs ?? [];
  for (let i = 0; i < heirs.length; i++) if (heirs[i] === place) heirs[i] = heir;
}

export function snapshotTimes({ snapshots, origin }: Pyramid, { tick }: Frame): number[] {
  return snapshots.map(({ from }) => origin + from * tick);
}

/** What the micro-clusters have gained since the last snapshot that was taken by `time`. */
export function since(pyramid: Pyramid, micro: Groups, time: number, frame: Frame): Groups {
  const gained = copyGroups(micro);
  const index = snapshotTimes(pyramid, frame).findLastIndex((taken) => taken <= time);
  if (index < 0) return gained;
  const heirs = pyramid.snapshots
    .slice(index)
    .map((snapshot) => snapshot.heirs)
    .reduce(follow);
  heirs.forEach((heir, place) => heir >= 0 && absorbGroup(gained, heir, pyramid.snapshots[index].micro, place, -1));
  return gained;
}
