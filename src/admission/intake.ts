// Chooses the profiles to compute next, and the moment to compute them from.
import type { Moment, Step, Timeline } from '../log/timeline.js';
import type { ProfileState } from '../scheduler/roster.js';

export interface Intake {
  readonly ids: readonly number[];
  /** Null for the present. */
  readonly from: Moment | null;
}

/** Each round screens and plans its shapes and reads their history, so a few large ones cost least. */
const MAX_PROFILES = 100_000;

/** No log leads across it, so what was built from before it would have to start again from the present. */
const losesChanges = ({ batches }: Step): boolean => batches.some(({ gap }) => gap === 'g');
/** A match may come and go in it, which a build from after it would never raise. */
const isReplayed = ({ cut, batches }: Step): boolean => cut && batches.length > 0;

/**
 * Profiles that start at different steps can still be built together.
 * New ones without backfill start from the earliest, and stay silent until their own; new ones with backfill start from
 * the latest.
 */
function goesWith({ steps }: Timeline, first: ProfileState): (entry: ProfileState) => boolean {
  const start = first.from?.step;
  if (start === undefined || !first.fresh) return ({ from, fresh }) => from?.step === start && !(from && fresh);
  const barriers = steps.filter(first.backfill ? isReplayed : losesChanges).map(({ step }) => step);
  const [earliest, end] = [
    barriers.findLast((step) => step <= start) ?? 0,
    barriers.find((step) => step > start) ?? Infinity,
  ];
  return ({ from, fresh, backfill }) =>
    fresh && backfill === first.backfill && from !== null && from.step >= earliest && from.step < end;
}

export function nextIntake(timeline: Timeline, entries: readonly ProfileState[]): Intake | undefined {
  const first = entries.at(0);
  if (!first) return undefined;
  const chosen = entries
    .filter(({ apart }) => apart === first.apart)
    .filter(goesWith(timeline, first))
    .slice(0, MAX_PROFILES);
  return {
    ids: chosen.map(({ id }) => id),
    from: chosen.map(({ from }) => from).reduce((a, b) => (a && b && a.step < b.step === first.backfill ? b : a)),
  };
}
