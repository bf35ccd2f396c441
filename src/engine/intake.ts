// Chooses the profiles to compute next, and the moment to compute them from.
import { groupBy, remember } from '../../rete/collections.js';
import type { Entry } from './roster.js';
import type { Moment, Step, Timeline } from './timeline.js';

export interface Intake {
  readonly ids: readonly number[];
  /** Null for the present. */
  readonly from: Moment | null;
}

const MAX_PROFILES = 20_000;

/** No log leads across it, so what was built from before it would have to start again from the present. */
const losesChanges = ({ batches }: Step): boolean => batches.some(({ gap }) => gap === 'g');
/** A match may come and go in it, which a build from after it would never raise. */
const isReplayed = ({ cut, batches }: Step): boolean => cut && batches.length > 0;

/**
 * Profiles that start at different steps can still be built together. New ones without backfill start from the earliest,
 * and stay silent until their own; new ones with backfill start from the latest.
 */
export function nextIntake(timeline: Timeline, entries: readonly Entry[]): Intake | undefined {
  const known = new Map<string, string>();
  const company = ({ from, fresh, backfill }: Entry): string => {
    if (!from || !fresh) return String(from?.step);
    const barrier = (): Step | undefined => timeline.steps.findLast((step) => step.step <= from.step && (backfill ? isReplayed : losesChanges)(step));
    return remember(known, `${backfill} ${from.step}`, () => `new ${backfill} ${barrier()?.step}`);
  };
  const chosen = [...groupBy(entries, company).values()].at(0)?.slice(0, MAX_PROFILES);
  return chosen && {
    ids: chosen.map(({ id }) => id),
    from: chosen.map(({ from }) => from).reduce((a, b) => (a && b && a.step < b.step === chosen[0].backfill ? b : a)),
  };
}
