// How far a lane or a feed goes in its next transaction.
import { type Moment, rowsIn, type SourceChanges, type Step } from './timeline.js';

/** `gaps` are the next step's changes that the logs do not show. The profiles that read those cannot take it. */
export type Stride =
  { readonly gaps: readonly SourceChanges[] } | { readonly to: Moment; readonly hasChanges: boolean };

export const MAX_STEP_ROWS = 50_000;
/** In a replay, the clock is brought up to a step on its own if it is this far behind. */
const REPLAY_PAUSE_MS = 1000;

/** `ahead` are the steps after `at`, as far as `upto`, which is no further than `target`. */
export function nextStride(
  sources: readonly number[],
  usesClock: boolean,
  at: Moment,
  ahead: readonly Step[],
  upto: number,
  target: Moment,
): Stride {
  const gapsIn = ({ batches }: Step): SourceChanges[] =>
    batches.filter(({ source, gap }) => gap && sources.includes(source));

  const first = ahead.at(0);
  if (first && gapsIn(first).length > 0) return { gaps: gapsIn(first) };
  if (usesClock && first?.cut && first.firstAt - at.clock > REPLAY_PAUSE_MS)
    return { to: { step: at.step, clock: first.firstAt }, hasChanges: false };

  let rows = 0;
  const end = ahead.findIndex((step, i) => {
    // Steps that mean nothing to it are passed all at once. One by one, a long backlog would block the event loop.
    const hasWork = rows > 0 || usesClock;
    rows += rowsIn(step, sources);
    return i > 0 && ((hasWork && (ahead[i - 1].cut || rows > MAX_STEP_ROWS)) || gapsIn(step).length > 0);
  });
  const steps = end < 0 ? ahead : ahead.slice(0, end);
  const last = steps.at(-1);
  const clock = last && (last.cut || last.step < target.step) ? last.clock : target.clock;
  return {
    to: { step: last?.step ?? upto, clock: Math.max(at.clock, clock) },
    hasChanges: steps.some((step) => rowsIn(step, sources) > 0),
  };
}
