// What to try when a new profile cannot be computed as of its start. The rows to blame may have gone since, and it
// would then stay failed for ever.
import type { Node } from '../../rete/network/node.js';
import type { Fault } from '../database/failures.js';
import type { Runtime } from '../scheduler/runtime.js';
import type { Start } from '../scheduler/start.js';

/** `survivors`: make the matches of the old rows that remain silent. `present`: let every match alert. */
export type PlanB = 'survivors' | 'present';

/** With only these, fewer rows never give a match that more rows would not. So no new match is made silent. */
const MONOTONE: readonly Node['op'][] = ['source', 'select', 'expand', 'union', 'match', 'clock', 'crossing', 'expiry'];

export interface Attempt {
  readonly id: number;
  readonly start: Start;
  readonly sources: readonly number[];
  /** Absent for a row pattern. */
  readonly nodes?: readonly Node[];
}

export function planB(runtime: Runtime, { id, start, sources, nodes }: Attempt, fault: Fault): PlanB | undefined {
  const { from, state, backfill } = runtime.roster.get(id) ?? {};
  if (!from || backfill || start.position > start.step || start.survivorsOnly) return undefined;
  if (!runtime.resources.timeline.changedSince(sources, start.step)) return undefined;
  if (state !== 'failed' && fault.kind !== 'query') return undefined;
  if (nodes?.every(({ op }) => MONOTONE.includes(op))) return 'survivors';
  // The past takes a little longer than the present, so running out of time does not show that the rows are to blame.
  if (state !== 'failed' || fault.isOvertime) return undefined;
  // After an error in a plan, the query itself is tried.
  return nodes && fault.kind === 'query' ? undefined : 'present';
}
