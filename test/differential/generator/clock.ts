import type { Draft, Options } from './draft.js';
import { column, interval } from './expressions.js';
import { compare, INEQUALITIES, not } from './predicates.js';
import { type Scope, TIMES } from './scope.js';

/** Compares a date or a time of the scope, which must have one, with the clock. */
export function clockComparison(g: Draft, scope: Scope): string {
  const { sql, type } = column(g, scope, TIMES)!;
  return g.choose(type === 'time' ? timeComparisons(g, sql) : dateComparisons(g, sql));
}

function timeComparisons(g: Draft, ts: string): Options<string> {
  const now = g.random.pick([
    'now()',
    'now()',
    'now()',
    'current_timestamp',
    'transaction_timestamp()',
    'statement_timestamp()',
  ]);
  const unit = g.random.pick(['hour', 'day']);
  const order = (left: string, right: string) => compare(g, left, right, INEQUALITIES);
  return {
    'clock: ts > now() - interval': [6, () => order(ts, `${now} ${g.random.pick(['-', '-', '+'])} ${interval(g)}`)],
    'clock: ts > now()': [1, () => order(ts, now)],
    'clock: now() - ts > interval': [3, () => order(`${now} - ${ts}`, interval(g))],
    'clock: ts + interval > now()': [2, () => order(`${ts} + ${interval(g)}`, now)],
    'clock: ts BETWEEN': [2, () => `${ts} ${not(g)}BETWEEN ${now} - ${interval(g)} AND ${now}`],
    'clock: now() BETWEEN': [1, () => `${now} BETWEEN ${ts} AND ${ts} + ${interval(g)}`],
    'clock: ts::date = current_date': [1, () => compare(g, `${ts}::date`, 'current_date')],
    'clock: ts > current_date - interval': [1, () => order(ts, `current_date - ${interval(g)}`)],
    'clock: ts > localtimestamp - interval': [0.5, () => order(ts, `localtimestamp - ${interval(g)}`)],
    'clock: ts > date_trunc(now())': [1, () => order(ts, `date_trunc('${unit}', ${now})`)],
    'clock: same hour or day': [1, () => `date_trunc('${unit}', ${ts}) = date_trunc('${unit}', ${now})`],
    'clock: age in seconds': [
      1,
      () => order(`extract(epoch FROM ${now} - ${ts})`, g.constantAmong(['10', '3600', '86400'])),
    ],
  };
}

function dateComparisons(g: Draft, day: string): Options<string> {
  const days = () => g.constantAmong(['0', '1', '2', '3']);
  return {
    'clock: day > current_date - n': [4, () => compare(g, day, `current_date - ${days()}`)],
    'clock: current_date - day > n': [2, () => compare(g, `current_date - ${day}`, days())],
    'clock: day + n > now()::date': [1, () => compare(g, `${day} + ${days()}`, 'now()::date')],
    'clock: day > now() - interval': [1, () => compare(g, day, `now() - ${interval(g)}`, INEQUALITIES)],
  };
}
