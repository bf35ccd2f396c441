// A gap in a log hides which rows are older than a profile. Once the engine has tried to work them out, it does not
// alert on them all instead: the profile's start moves to just after the gap, and what it matches there is silent.
import type { Client } from '../database/database.js';
import { anyOf, call, queries } from '../database/queries.js';
import type { Moment, Pin, Timeline } from '../log/timeline.js';
import type { ProfileState } from '../scheduler/roster.js';
import type { Runtime } from '../scheduler/runtime.js';
import { warnOfLateStart } from '../work/reruns/silence.js';

function lastGap(timeline: Timeline, sources: readonly number[], after: number): Moment | undefined {
  return timeline
    .between(after, Infinity)
    .findLast(({ batches }) => batches.some(({ source, gap }) => gap === 'g' && sources.includes(source)));
}

/** What keeps a failed profile's start readable, or the one that it will move to. */
export function pinsOf(timeline: Timeline, { from, sources }: ProfileState): Pin[] {
  const starts = from ? [from, lastGap(timeline, sources, from.step) ?? []].flat() : [];
  return starts.map(({ step }) => ({ step, sources }));
}

/** Those of some profiles that have yet to learn which rows are old. */
export function awaitingOldRows(client: Client, ids: readonly number[]): Promise<{ id: number; isTried: boolean }[]> {
  return queries(client)
    .selectFrom('argus_private.runs')
    .select(['id', 'start_tried as isTried'])
    .where('id', '=', anyOf(ids))
    .whereRef('from_step', '<=', 'silent_until')
    .execute();
}

/**
 * To be called before some claimed profiles are computed from the present. Returns whether any has a start of its own,
 * if need be after moving it. They must then be let go of, and are taken up again from there.
 */
export async function findStarts(
  runtime: Runtime,
  client: Client,
  ids: readonly number[],
  sources: readonly number[],
): Promise<boolean> {
  const { roster, resources } = runtime;
  const starts = roster.entries(ids).flatMap(({ id, from }) => (from ? { id, step: from.step } : []));
  if (starts.some(({ step }) => resources.timeline.reachesBack(sources, step))) return true;
  const gap = starts.length > 0 && lastGap(resources.timeline, sources, starts[0].step);
  if (!gap) return false;
  const moving = (await awaitingOldRows(client, ids)).flatMap(({ id, isTried }) => (isTried ? id : []));
  if (moving.length === 0) return false;
  await call(client, 'move_start', moving, gap.step, new Date(gap.clock), true);
  await roster.reload(client, moving);
  warnOfLateStart(runtime, moving, 'the log no longer reaches back to its start');
  return true;
}
