import { DAY, MINUTE, SECOND } from '../../tools/clock.js';
import type { Draft } from './draft.js';
import { UNITS } from './values.js';

export function interval(d: Draft) {
  const { random } = d;
  const length = random.between(1, 12) * random.pick(UNITS);
  const days = Math.ceil(length / DAY);
  return d.choose('interval', {
    seconds: () => `interval '${length / SECOND} seconds'`,
    minutes: () => `'${Math.ceil(length / MINUTE)} min'::interval`,
    days: () => `interval '${days} days'`,
    make_interval: () => random.pick([`make_interval(secs => ${length / SECOND})`, `make_interval(days => ${days})`]),
    product: () => `${Math.ceil(length / MINUTE)} * interval '1 minute'`,
  });
}

/** Keeps the rows whose time `at` lies in a window that moves with the clock. */
export function slidingWindow(d: Draft, at: string) {
  const now = d.random.pick(['now()', 'now()', 'now()', 'current_timestamp']);
  const orEqual = d.random.pick(['', '=']);
  const length = interval(d);
  if (d.random.chance(0.4)) return `${at} >${orEqual} ${now} - ${length}`;
  return d.choose('sliding', {
    'now() - i < at': () => `${now} - ${length} <${orEqual} ${at}`,
    'now() - at < i': () => `${now} - ${at} <${orEqual} ${length}`,
    'at + i > now()': () => `${at} + ${length} >${orEqual} ${now}`,
    BETWEEN: () => `${at} BETWEEN ${now} - ${length} AND ${now}`,
    'two edges': () => `${at} >${orEqual} ${now} - ${length} AND ${at} < ${now} - interval '1 minute'`,
    'older than': () => `${at} <${orEqual} ${now} - ${length}`,
  });
}
