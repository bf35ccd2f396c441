// Profiles that look at the last so many minutes share one record of when rows expire, whatever their lengths.
// `at > now() - length` is `at + length > now()`, and each profile's own filter computes the left side.
// That does not hold for days and months, whose lengths vary. Profiles share those only if they are equal.
import { TIMESTAMPTZ } from '../core/types.js';
import { readings } from '../expr/comparison.js';
import { binary, CLOCK, columnsOf, constant, type Expr, isCall, leaves, mentions, sql } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import type { Compilation } from '../plan/compilation.js';

/** The rows whose instant is after `now()` less so many seconds. */
export interface SlidingWindow {
  readonly instant: Expr;
  readonly seconds: number;
}

const MICROSECOND = 1e-6;
const MAX_SECONDS = 1e9;
/** Adding a length to any later instant could overflow. */
const LAST_INSTANT = '290000-01-01 00:00:00+00';
/** The longest window of a family decides how much it reads and stores, so very different lengths are kept apart. */
const TIERS = [3601, 2 * 86_400 + 1, Infinity];

/** The instant and the length in a comparison that says `instant > now() - length`, in any of its spellings. */
function partsOf(left: Expr, right: Expr): readonly Expr[] | undefined {
  if (isCall(right, '-') && right.args[0].kind === 'clock')
    // `length > now() - instant` has the same form.
    return columnsOf(left).length > 0 ? [left, right.args[1]] : [right.args[1], left];
  return right.kind === 'clock' && isCall(left, '+') ? left.args : undefined;
}

export function slidingWindowOf(c: Compilation, condition: Expr): SlidingWindow | undefined {
  const found = readings(condition).find(({ op }) => op.startsWith('>'));
  const [instant, length] = (found && partsOf(found.left, found.right)) ?? [];
  if (!instant || columnsOf(instant).length === 0 || mentions(instant, 'clock') || !isSafe(instant)) return undefined;
  if (leaves(length).length > 0 || c.typeOf(instant).name !== TIMESTAMPTZ || c.typeOf(length).name !== 'interval')
    return undefined;
  const [years, months, days] = ['year', 'month', 'day'].map((unit) => sql`date_part('${unit}', ${length})`);
  const isEven = sql`${years} = 0 AND ${months} = 0 AND ${days} = 0`;
  const answer = c.overMembers(sql`CASE WHEN ${isEven} THEN extract(epoch FROM ${length}) END`);
  const seconds = answer?.kind === 'constant' ? Number(answer.value) : NaN;
  return seconds > 0 && seconds < MAX_SECONDS
    ? { instant, seconds: seconds + (found?.op === '>=' ? MICROSECOND : 0) }
    : undefined;
}

export function tierOf({ seconds }: SlidingWindow): number {
  return TIERS.findIndex((longest) => seconds < longest);
}

function lengthOf({ seconds }: SlidingWindow): Expr {
  const [hours, rest] = [Math.floor(seconds / 3600), seconds % 3600];
  const inMinute = (rest % 60).toFixed(6).replace(/\.0+$/, '');
  return constant(
    `${hours}:${String(Math.floor(rest / 60)).padStart(2, '0')}:${inMinute.padStart(2, '0')}`,
    'interval',
  );
}

export function isInside(window: SlidingWindow): Expr {
  return binary('>', window.instant, binary('-', CLOCK, lengthOf(window)));
}

export function expiryOf(window: SlidingWindow): Expr {
  const [last, never] = [LAST_INSTANT, 'infinity'].map((text) => constant(text, TIMESTAMPTZ));
  const end = binary('+', window.instant, lengthOf(window));
  return sql`CASE WHEN ${window.instant} > ${last} THEN ${never} ELSE ${end} END`;
}
