// One spelling for the keys that group rows by the minute, hour or day of UTC, so that such profiles share a grouping:
// `date_trunc(unit, t AT TIME ZONE 'UTC')`. The keys as they were written are then computed from that.
// This is not legal in another zone, where one local hour can be two.
import { literal } from '../../common/text.js';
import { TIMESTAMP, TIMESTAMPTZ } from '../core/types.js';
import { call, column, constant, type Expr, isCall, keyOf, mentions, rewrite } from '../expr/expr.js';
import { print } from '../expr/print.js';
import type { Compilation } from './compilation.js';
import { type Aggregate, asSelect, type Definition, type Plan, select } from './plan.js';
import { replaced, type Replacement } from './unique.js';

/** A key that depends on nothing but the bucket that a time is in. */
interface Reading {
  readonly time: Expr;
  readonly unit: string;
  /** It is the hour of the day, which tells buckets apart only together with the day. */
  readonly isHourOfDay?: boolean;
}

const UNITS = ['minute', 'hour', 'day'];
const UTC = /^(Etc\/)?(UTC|GMT)$/i;

const textOf = (expr: Expr | undefined): string => (expr?.kind === 'constant' ? expr.value.toLowerCase() : '');
const inUtc = (time: Expr): Expr => call('fn:timezone')`timezone(${constant('UTC', 'text')}, ${time})`;

/** The time, with or without a zone, whose calendar fields a function reads in UTC or as they are. */
function timeIn(c: Compilation, value: Expr, zone?: string): Expr | undefined {
  const { name } = c.typeOf(value);
  if (name === TIMESTAMPTZ)
    return UTC.test(zone ?? c.facts.value(`SELECT current_setting('TimeZone')`) ?? '') ? value : undefined;
  if (name !== TIMESTAMP) return undefined;
  const isShifted = isCall(value, 'fn:timezone') && value.args.length === 2;
  return (isShifted && timeIn(c, value.args[1], textOf(value.args[0]))) || value;
}

/** Some releases of PostgreSQL put a time on a boundary before the origin in the wrong bin, so it is asked. */
function unitOfBins(c: Compilation, stride: Expr, origin: Expr): string | undefined {
  if (stride.kind !== 'constant' || origin.kind !== 'constant') return undefined;
  const [every, from] = [stride, origin].map((each) => print(each, { column: String }));
  const midnight = `CAST('1900-01-01 00:00Z' AS ${origin.type})`;
  return c.facts.value(
    `SELECT unit FROM unnest(ARRAY[${UNITS.map(literal).join(', ')}]) AS unit
     WHERE CAST('1 ' || unit AS interval) = ${every} AND date_bin(${every}, ${midnight}, ${from}) = ${midnight}`,
  );
}

function readingOf(c: Compilation, key: Expr): Reading | undefined {
  if (key.kind !== 'call' || mentions(key, 'clock') || key.form.join().includes('=>')) return undefined;
  const [first, second, third] = [0, 1, 2].map((at) => key.args.at(at));
  const reading = (time: Expr | undefined, unit: string | undefined): Reading | undefined =>
    time && unit && UNITS.includes(unit) ? { time, unit } : undefined;
  if (key.op === 'fn:date_trunc' && second) return reading(timeIn(c, second, third && textOf(third)), textOf(first));
  if (key.op === 'fn:date_bin' && first && second && third)
    return reading(timeIn(c, second, 'UTC'), unitOfBins(c, first, third));
  if (isCall(key, 'cast:date', 'fn:date') && first) return reading(timeIn(c, first), 'day');
  const isHour = key.op === 'fn:date_part' ? textOf(first) === 'hour' : /^\(EXTRACT\(hour /i.test(String(key.form[0]));
  const time = isHour ? timeIn(c, key.args[key.args.length - 1]) : undefined;
  return time && { time, unit: 'hour', isHourOfDay: true };
}

function withOneBucket(c: Compilation, plan: Aggregate): Replacement | undefined {
  const timed = plan.keys.flatMap((key) => {
    const reading = readingOf(c, key.value);
    return reading ? [{ ...key, ...reading }] : [];
  });
  if (timed.every(({ isHourOfDay }) => isHourOfDay)) return undefined;
  const [{ time }] = timed;
  if (timed.some((key) => keyOf(key.time) !== keyOf(time))) return undefined;
  const unit = UNITS[Math.min(...timed.map((key) => UNITS.indexOf(key.unit)))];
  const shift = c.typeOf(time).name === TIMESTAMPTZ ? inUtc : (value: Expr): Expr => value;
  const value = call('fn:date_trunc')`date_trunc(${constant(unit, 'text')}, ${shift(time)})`;
  const bucket = c.columnFor(value);
  const start = shift(column(bucket.id));
  const values = timed.map(({ id, value: written }): Definition => ({
    id,
    value: rewrite(written, (part) => (keyOf(part) === keyOf(time) ? start : undefined)),
  }));
  const keys = [...plan.keys.filter(({ id }) => timed.every((key) => key.id !== id)), { id: bucket.id, value }];
  return { plan: { ...plan, keys }, values };
}

/** For a grouping at the top of a plan. */
export function withCommonBuckets(c: Compilation, plan: Plan): Replacement {
  const { inputs, where } = asSelect(plan);
  const found = inputs.length === 1 && inputs[0].op === 'aggregate' ? withOneBucket(c, inputs[0]) : undefined;
  if (!found) return { plan, values: [] };
  const conditions = where.map((condition) => replaced(condition, found.values));
  return { ...found, plan: select([found.plan], conditions) };
}
