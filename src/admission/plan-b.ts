// Computes some profiles as of their start. If a new one without backfill fails there, the rows to blame may have gone
// since, and it would stay failed for ever. So two other ways to tell its old matches from its new are tried in turn:
//
//   1. The old rows that remain. What they match is made silent, and all else alerts.
//   2. The present. All that it matches now is made silent, since nothing shows which of that is new.
import { isDeepStrictEqual } from 'node:util';
import type { Node } from '../../rete/network/node.js';
import type { Client } from '../database/database.js';
import { type Allowance, conflictError, type Failure, type Fault, judge } from '../database/failures.js';
import type { Runtime } from '../scheduler/runtime.js';
import type { Start } from '../scheduler/start.js';
import { warnOfLateStart } from '../work/reruns/silence.js';
import { awaitingOldRows } from './late-starts.js';
import type { Round } from './round.js';

/** With only these, fewer rows never give a match or an error that more rows would not. */
const MONOTONE: readonly Node['op'][] = ['source', 'select', 'expand', 'union', 'match', 'clock', 'crossing', 'expiry'];

export interface Computation<Worker> {
  readonly ids: readonly number[];
  readonly sources: readonly number[];
  /** Absent for row patterns. */
  readonly nodes?: readonly Node[];
  /** Gives no worker for a start that counts only the surviving rows. */
  compute(start: Start, allowance: Allowance): Promise<Worker | undefined>;
}

export type Outcome<Worker> =
  { readonly worker: Worker | undefined; readonly failure?: undefined } | { readonly failure: Failure };

function faultIn({ failure }: Outcome<unknown>): Fault | undefined {
  return failure?.kind === 'passing' ? undefined : failure;
}

function isMonotone({ nodes }: Computation<unknown>): boolean {
  return nodes?.every(({ op }) => MONOTONE.includes(op)) ?? false;
}

/** Whether rows that have gone since the start may be to blame. */
function callsForPlanB(runtime: Runtime, computation: Computation<unknown>, start: Start, fault: Fault): boolean {
  if (!runtime.resources.timeline.changedSince(computation.sources, start.step)) return false;
  const hasFailed = runtime.roster.get(computation.ids[0])?.state === 'failed';
  if (isMonotone(computation)) return hasFailed || fault.kind === 'query';
  // Here the survivors are only a guess. So the query itself is tried first, and running out of time is not enough:
  // the past takes a little longer than the present.
  return hasFailed && !fault.isOvertime;
}

export async function computeFrom<Worker>(
  round: Round,
  client: Client,
  start: Start,
  computation: Computation<Worker>,
): Promise<Outcome<Worker>> {
  const { runtime, readings } = round.parts;
  const [{ ids, sources }, { settings }] = [computation, runtime];
  const attempt = async (from: Start): Promise<Outcome<Worker>> => {
    const allowance = round.allowance(ids);
    try {
      // If a limit has been changed since an attempt failed, that attempt is worth more than any other.
      if (!isDeepStrictEqual(settings, runtime.settings)) throw conflictError('its limits keep changing');
      const compute = (): Promise<Worker | undefined> => computation.compute(from, allowance);
      return { worker: await runtime.interruptions.allow(client, ids, round.isRetry, compute) };
    } catch (error) {
      return { failure: await judge(client, error, allowance) };
    }
  };

  const first = await attempt(start);
  const [fault, from] = [faultIn(first), runtime.roster.get(ids[0])?.from];
  if (!fault || ids.length !== 1 || !from || start.position > start.step) return first;
  // It was built together with one that starts earlier.
  if (from.step > start.step) return computeFrom(round, client, { ...from, position: from.step }, computation);
  if (!callsForPlanB(runtime, computation, start, fault) || (await awaitingOldRows(client, ids)).length === 0)
    return first;

  // A surviving row that is to blame is in this present too, even if it is mended while the survivors are tried.
  const present = runtime.resources.timeline.horizon;
  return readings.during({ step: present.step, sources }, true, async () => {
    const second = await attempt({ ...start, survivorsOnly: true });
    const again = faultIn(second);
    if (!again || again.isOvertime || isMonotone(computation)) return second;
    const third = await attempt({ ...present, position: start.position });
    if (!third.failure) warnOfLateStart(runtime, ids, fault.message);
    return third;
  });
}
