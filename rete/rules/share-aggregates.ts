// Profiles that group the same rows by the same keys share one aggregate. A match gives it each row once for each
// filter that the row passes, and the filter's tag is one more key. Each profile's own arguments go into slots, which
// the filter computes, so there are only as many running aggregates as one profile has.
//
// A filtered count cannot reach k before the unfiltered count does. So a gate holds back the groups that are too small
// for every profile, and no filter is tested on them. Sums of the positive values, maxima and minima are alike.
// This is not legal for a profile that a small group can satisfy, as with `count(*) < 3`, which gets no gate.
import { groupBy, remember } from '../../common/collections.js';
import { builtIn, INTEGERS, type Type } from '../core/types.js';
import { type Case, partsOfCase } from '../expr/case.js';
import { negation, readings } from '../expr/comparison.js';
import {
  and,
  binary,
  call,
  constant,
  type Expr,
  isCall,
  keyOf,
  mentions,
  not,
  or,
  sql,
  TRUE,
  uniqueExprs,
  when,
} from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import { isNullLiteral, simplerTruth } from '../expr/truth.js';
import type { Compilation } from '../plan/compilation.js';
import type { AggregateCall } from '../plan/plan.js';

/** An aggregate of one value. Its rows are those in which the value is not NULL. */
export interface Measure {
  readonly id: number;
  readonly op: string;
  /** Absent for `count(*)`. */
  readonly argument?: Expr;
  readonly type: Type;
}

/** Something that a group's unfiltered rows must reach. */
export type Threshold =
  | { readonly kind: 'count'; readonly least: number }
  | { readonly kind: 'sum' | 'max' | 'min'; readonly argument: Expr; readonly least: number };

/** A gate reads no more of a group than this, so any larger group is open. */
const MAX_GATE_ROWS = 100;
const IGNORES_NULLS = /^(agg:(count|sum|avg|min|max|bool_and|bool_or|every)|distinct:(count|sum|avg))$/;
const EXACT = [...INTEGERS, 'numeric'];

export function measureOf(c: Compilation, { id, value, filter }: AggregateCall): Measure | undefined {
  if (value.kind !== 'call' || !IGNORES_NULLS.test(value.op) || mentions(when([filter ?? TRUE], value), 'clock'))
    return undefined;
  const written = value.args.at(0) ?? (filter && TRUE);
  const argument = written && when(filter ? [filter] : [], written);
  const type = argument ? c.typeOf(argument) : builtIn('bigint');
  return type.origin === 'pseudo' ? undefined : { id, op: value.op, argument, type };
}

export function callOf(op: string, argument: Expr | undefined): Expr {
  const [kind, name] = op.split(':');
  return call(op)`${name}(${kind === 'distinct' ? 'DISTINCT ' : ''}${argument ?? '*'})`;
}

/** A member's measures by the names of their slots. */
export function slotsOf(measures: readonly Measure[]): Map<string, Measure> {
  const taken = new Map<string, Measure[]>();
  return new Map(
    measures.map((measure) => {
      const kind = JSON.stringify([measure.op, measure.argument && measure.type]);
      return [`${kind} ${remember(taken, kind, () => []).push(measure)}`, measure];
    }),
  );
}

const isZero = (value: Expr): boolean => value.kind === 'constant' && value.value === '0';

/** The arms of a CASE, or of a boolean as a number, that gives NULL or 0 unless one of them is taken. */
function armsOf(c: Compilation, argument: Expr): Case | undefined {
  if (isCall(argument, 'cast:integer') && c.typeOf(argument.args[0]).name === 'boolean')
    return { arms: [{ when: argument.args[0], value: constant(1, 'integer') }], otherwise: constant(0, 'integer') };
  const parts = partsOfCase(argument);
  return parts && (isNullLiteral(parts.otherwise) || isZero(parts.otherwise)) ? parts : undefined;
}

/** What a row must pass to change a call's result, in a group that has some other row. */
function effectOf(c: Compilation, { value, filter }: AggregateCall, isAlone: boolean): Expr | undefined {
  const parts = !filter && value.kind === 'call' && value.args.length === 1 ? armsOf(c, value.args[0]) : undefined;
  if (!parts) return filter;
  // Zeros keep a sum from being NULL, unless the rows that stay do that.
  const neverNull =
    isCall(value, 'agg:sum') && isCall(value.args[0], 'case') && parts.arms.every((arm) => c.isNotNull(arm.value));
  const isIdle = isNullLiteral(parts.otherwise) || neverNull || (isAlone && isCall(value, 'agg:sum'));
  return isIdle ? or(parts.arms.map((arm) => arm.when)) : undefined;
}

/**
 * A condition on the rows that count for a profile with a threshold.
 * A group that reaches the threshold has a row that passes it, so the rows that do not are not missed.
 */
export function countedRows(c: Compilation, calls: readonly AggregateCall[]): Expr | undefined {
  const effects = calls.map((each) => effectOf(c, each, calls.length === 1));
  return effects.every((effect) => effect !== undefined) ? or(uniqueExprs(effects)) : undefined;
}

/** The most that a row adds to a sum, if the sum is of literals. */
function largestTerm(c: Compilation, argument: Expr): number | undefined {
  const values = armsOf(c, argument)?.arms.map(({ value }) => value) ?? [argument];
  const numbers = values.map((value) =>
    value.kind === 'constant' && value.type === 'integer' ? Number(value.value) : NaN,
  );
  return Math.max(...numbers) > 0 ? Math.max(...numbers) : undefined;
}

/** An argument whose positive values include this one's, and that more profiles have. */
function unconditional(c: Compilation, argument: Expr): Expr {
  const [only, another] = armsOf(c, argument)?.arms ?? [];
  return only && !another && c.typeOf(only.value).name === c.typeOf(argument).name ? only.value : argument;
}

/** Without the casts that PostgreSQL adds to compare unlike numbers. One that rounds, as 99.6 to 100, stays. */
function widened(c: Compilation, side: Expr): Expr {
  const isExact = isCall(side, 'cast:numeric', 'cast:bigint') && INTEGERS.includes(c.typeOf(side.args[0]).name);
  return isExact ? widened(c, side.args[0]) : side;
}

function thresholdOf(c: Compilation, { value }: AggregateCall, op: string, bound: number): Threshold | undefined {
  if (value.kind !== 'call') return undefined;
  const [name, written] = [value.op.split(':').at(1), value.args.at(0)];
  const rises = op.startsWith('>') || op === '=';
  const step = name === 'count' ? 1 : name === 'sum' && written && largestTerm(c, written);
  if (step) {
    const least = op === '>' ? Math.floor(bound / step) + 1 : Math.ceil(bound / step);
    return rises && least >= 1 ? { kind: 'count', least } : undefined;
  }
  const argument = written && name === 'sum' ? unconditional(c, written) : written;
  if (!argument || !isSafe(argument) || mentions(argument, 'clock') || !EXACT.includes(c.typeOf(argument).name))
    return undefined;
  if (name === 'sum') return rises && bound > 0 ? { kind: 'sum', argument, least: bound } : undefined;
  if (name !== 'max' && name !== 'min') return undefined;
  return rises ? { kind: 'max', argument, least: bound } : { kind: 'min', argument, least: -bound };
}

/** A condition that is true where this one is false, if that is no mere NOT. Only numbers are then compared. */
function opposite(condition: Expr): Expr | undefined {
  if (isCall(condition, 'and', 'or')) return (condition.op === 'and' ? or : and)(condition.args.map(not));
  return isCall(condition, 'not') ? condition.args[0] : negation(condition);
}

/** One of these is reached by every group that passes the condition. Undefined if nothing need be. */
export function thresholdsOf(c: Compilation, calls: readonly AggregateCall[], having: Expr): Threshold[] | undefined {
  const simpler = simplerTruth(having) ?? (isCall(having, 'not') ? opposite(having.args[0]) : undefined);
  if (simpler) return thresholdsOf(c, calls, simpler);
  if (isCall(having, 'and', 'or')) {
    const parts = having.args.map((part) => thresholdsOf(c, calls, part));
    const known = parts.filter((part) => part !== undefined);
    if (having.op === 'or') return known.length === parts.length ? known.flat() : undefined;
    // A count is the cheapest to test, but one of 1 or 2 holds little back.
    const worth = (part: readonly Threshold[]): number =>
      Math.min(...part.map(({ kind, least }) => (kind === 'count' ? least : 2.5)));
    return known.sort((a, b) => worth(b) - worth(a)).at(0);
  }
  for (const { op, left, right } of readings(having)) {
    const [result, bound] = [widened(c, left), widened(c, right)];
    const found = result.kind === 'column' ? calls.find(({ id }) => id === result.id) : undefined;
    const isNumber = bound.kind === 'constant' && EXACT.includes(bound.type) && /^-?[\d.]{1,15}$/.test(bound.value);
    const threshold = found && isNumber && /^([<>]=?|=)$/.test(op) && thresholdOf(c, found, op, Number(bound.value));
    if (threshold) return [threshold];
  }
  return undefined;
}

/** Whether a gate would hold anything back for a member with these thresholds. */
export function isWorthGating(thresholds: readonly Threshold[] | undefined): boolean {
  return thresholds?.every(({ kind, least }) => kind !== 'count' || least > 1) ?? false;
}

/** The loosest of all the members' thresholds. */
export function gateFor(thresholds: readonly Threshold[]): { enough: number; test: Expr } {
  const leastOf = (some: readonly Threshold[]): number =>
    some.reduce((all, { least }) => Math.min(all, least), Infinity);
  const measured = thresholds.filter((threshold) => threshold.kind !== 'count');
  const tests = [...groupBy(measured, ({ kind, argument }) => `${kind} ${keyOf(argument)}`).values()].map((alike) => {
    const [{ kind, argument }] = alike;
    const bound = constant(kind === 'min' ? -leastOf(alike) : leastOf(alike), 'numeric');
    const measure = call(
      'agg',
    )`${kind}(${kind === 'sum' ? call('fn:greatest')`greatest(${argument}, ${sql`0`})` : argument})`;
    return binary(kind === 'min' ? '<=' : '>=', measure, bound);
  });
  return {
    enough: Math.min(MAX_GATE_ROWS, leastOf(thresholds.filter(({ kind }) => kind === 'count'))),
    test: or(tests),
  };
}
