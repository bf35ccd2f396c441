// Begins a build that goes in pieces, or takes up the one that an earlier engine left.
import { createHash } from 'node:crypto';
import { transaction } from '../../database/database.js';
import { judge, LOG_HAS_GAP } from '../../database/failures.js';
import { anyOf, call, queries } from '../../database/queries.js';
import { passStart } from '../../scheduler/lifecycle.js';
import { closeBuild, openBuild, type StoredBuild } from './checkpoint.js';
import type { Course, Work } from './course.js';
import { Pieces } from './pieces.js';

/** What a build has if it is new. */
export interface Beginning<Tally> extends Omit<StoredBuild<Tally>, 'checkpoint'> {
  readonly tally: Tally;
  /** Equal for builds whose tables hold the same after the same pieces. */
  readonly identity: unknown;
}

function isFromThePresent({ start, ids }: Course): boolean {
  return start.position > start.step && ids.length > 0;
}

/** A start in the present becomes the profiles' own. So the logs are kept from there, and a new engine starts there. */
async function open<Tally>(course: Course, { identity, tally, ...ids }: Beginning<Tally>): Promise<StoredBuild<Tally>> {
  const { runtime, client, start, marks } = course;
  const parts = [identity, start.step, start.survivorsOnly === true, marks];
  const digest = createHash('sha256').update(JSON.stringify(parts)).digest('hex');
  const checkpoint = { position: { task: 0, driver: 0, share: 0 }, tally, spentMs: 0, clock: start.clock };
  const build = await transaction(client, async () => {
    if (isFromThePresent(course))
      await call(client, 'move_start', course.ids, start.step, new Date(start.clock), false);
    const runs = queries(client).updateTable('argus_private.runs');
    await runs.set({ start_tried: true }).where('id', '=', anyOf(course.ids)).execute();
    return openBuild(client, digest, course.ids, { ...ids, checkpoint });
  });
  if (isFromThePresent(course)) await runtime.roster.reload(client, course.ids);
  return build;
}

async function giveUp(course: Course, lane: number): Promise<void> {
  const { runtime, client, ids } = course;
  await closeBuild(client, lane);
  if (!isFromThePresent(course)) return;
  await passStart(client, ids);
  await runtime.roster.reload(client, ids);
}

/** `workFor` must use the lane, the feed and the clock that it is given. */
export async function inPieces<Tally, Outcome>(
  course: Course,
  beginning: Beginning<Tally>,
  workFor: (build: StoredBuild<Tally>) => Work<Tally, Outcome>,
): Promise<Outcome> {
  const { runtime, client } = course;
  const build = await open(course, beginning);
  runtime.lanesInPieces.add(build.lane);
  runtime.hasLeftovers = true;
  try {
    return await new Pieces(course, workFor(build), build.lane, build.checkpoint).run();
  } catch (error) {
    const failure = await judge(client, error);
    if (failure.kind !== 'passing' || failure.error.code === LOG_HAS_GAP) await giveUp(course, build.lane);
    throw error;
  } finally {
    runtime.lanesInPieces.delete(build.lane);
    runtime.hasLeftovers = true;
  }
}
