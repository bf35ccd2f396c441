// Takes one profile apart, into a skeleton that others may have too, and what is its own.
//
//     own conditions and outputs
//     layers: aggregates, window functions, limits    (skeleton)
//     own filter, and sliding window
//     spine: tables, joined and looked up             (skeleton)
//
// Profiles with one skeleton are a family, whatever their shapes.
import { split } from '../../common/collections.js';
import { digest } from '../../common/text.js';
import { type Analyzed, analyzeProfile, type CompileRequest } from '../compile.js';
import type { Facts } from '../core/facts.js';
import type { RuleName } from '../core/rules.js';
import { and, column, type Expr, mentions } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import { withCommonBuckets } from '../plan/buckets.js';
import { type ColumnInfo, Compilation, type Note } from '../plan/compilation.js';
import { joinByKeys } from '../plan/key-joins.js';
import { type Aggregate, asSelect, inputsOf, type Limit, type Plan, UNIT, type Window } from '../plan/plan.js';
import { itemsOf, liftConditions, toleratesAllRows } from '../plan/spine.js';
import { replaced } from '../plan/unique.js';
import { joinRequiredGroups } from '../rules/inner-joins.js';
import { limitRanks } from '../rules/rank-limit.js';
import {
  countedRows,
  isWorthGating,
  type Measure,
  measureOf,
  type Threshold,
  thresholdsOf,
} from '../rules/share-aggregates.js';
import { splitJoin } from '../rules/share-joins.js';
import { type SlidingWindow, slidingWindowOf, tierOf } from '../rules/share-windows.js';
import { inferTransitively } from '../rules/transitivity.js';
import { Numbering, signatureOf } from './numbering.js';

/** An operator with no input, and the conditions on its rows. */
export interface Layer {
  readonly operator: Aggregate | Window | Limit;
  readonly where: readonly Expr[];
}

export interface Skeleton {
  /** By their numbers. A member's measures have the numbers after these. */
  readonly columns: readonly ColumnInfo[];
  readonly spine: Plan;
  readonly joining: readonly Expr[];
  /** The conditions on the spine that read the clock, other than the sliding window. */
  readonly timed: readonly Expr[];
  /** From the bottom up. */
  readonly layers: readonly Layer[];
  readonly rules: readonly RuleName[];
}

export interface Anatomy {
  /** Equal for the members of a family. */
  readonly signature: string;
  readonly skeleton: Skeleton;
  /** Its rows may depend on how ties fall, and they can fall differently in another plan. */
  readonly breaksTies: boolean;
  readonly filter: readonly Expr[];
  readonly window?: SlidingWindow;
  /** The calls of a lone aggregate, which then has none in the skeleton. */
  readonly measures: readonly Measure[];
  /** Set if a gate may hold its small groups back. */
  readonly thresholds?: readonly Threshold[];
  readonly conditions: readonly Expr[];
  /** What the rules did before the profile was taken apart. */
  readonly notes: readonly Note[];
  readonly keyNames: readonly string[];
  readonly key: Expr;
  readonly data: Expr;
}

const isTimed = (expr: Expr): boolean => mentions(expr, 'clock');

/** The layers from the bottom up, and what is under them. */
function peel(plan: Plan): { base: Plan; layers: Layer[] } {
  const { inputs, where } = asSelect(plan);
  const operator = inputs.length === 1 ? inputs[0] : undefined;
  if (operator?.op !== 'aggregate' && operator?.op !== 'window' && operator?.op !== 'limit')
    return { base: plan, layers: [] };
  const { base, layers } = peel(operator.input);
  return { base, layers: [...layers, { operator: { ...operator, input: UNIT }, where }] };
}

function breaksTies(plan: Plan): boolean {
  const isOrdered = plan.op === 'lookup' && typeof plan.take === 'object' && plan.take.order.length > 0;
  return isOrdered || plan.op === 'window' || plan.op === 'limit' || inputsOf(plan).some(breaksTies);
}

interface Grouping {
  readonly layers: readonly Layer[];
  readonly conditions: readonly Expr[];
  readonly measures: readonly Measure[];
  readonly thresholds?: readonly Threshold[];
  /** A condition that the rows which count pass. */
  readonly counted: readonly Expr[];
}

/** Takes the top conditions out of the layers, and the calls out of a lone aggregate. */
function splitLayers(c: Compilation, layers: readonly Layer[], isJoined: boolean): Grouping | undefined {
  const top = layers.at(-1);
  if (!top) return { layers, conditions: [], measures: [], counted: [] };
  const [timed, conditions] = split(top.where, isTimed);
  const { operator } = top;
  const calls = layers.length === 1 && operator.op === 'aggregate' ? operator.calls : [];
  const thresholds = thresholdsOf(c, calls, and(conditions));
  // A total has a row even for no input, which a group for each tag would not. With a threshold, that row fails anyway.
  if (!thresholds && layers.some((layer) => layer.operator.op === 'aggregate' && layer.operator.total))
    return undefined;
  const measures = calls.flatMap((each) => measureOf(c, each) ?? []);
  const hasSlots =
    operator.op === 'aggregate' && calls.length > 0 && measures.length === calls.length && timed.length === 0;
  const counted = hasSlots && thresholds ? countedRows(c, calls) : undefined;
  const keys = operator.op === 'aggregate' ? operator.keys.map(({ value }) => value) : [];
  const canGate = keys.length > 0 && keys.every((key) => isSafe(key) && !isTimed(key)) && isWorthGating(thresholds);
  return {
    layers: layers.with(-1, { operator: hasSlots ? { ...operator, calls: [] } : operator, where: timed }),
    conditions,
    measures: hasSlots ? measures : [],
    thresholds: canGate ? thresholds : undefined,
    // One that can raise an error stays where it is, since a member's filter may be tested before the join.
    counted: counted && (!isJoined || isSafe(counted)) ? [counted] : [],
  };
}

function rulesFor(spine: Plan, layers: readonly Layer[], isSliding: boolean): RuleName[] {
  return [
    ...(spine.op === 'select' || spine.op === 'lookup' ? (['share-joins'] as const) : []),
    ...(layers.length > 0 ? (['share-aggregates'] as const) : []),
    ...(isSliding ? (['share-windows'] as const) : []),
  ];
}

/** Gives joins by key and groupings by time one form each, however they were written. */
function inCommonForm(c: Compilation, written: Analyzed): Analyzed {
  const joined = joinByKeys(c, written.plan);
  const bucketed = withCommonBuckets(c, joined.plan);
  const above = (expr: Expr): Expr => replaced(replaced(expr, joined.values), bucketed.values);
  return { ...written, plan: bucketed.plan, key: above(written.key), data: above(written.data) };
}

/** Undefined if the profile has nothing to share in this way. The template must have no parameters. */
export function dissect(
  facts: Facts,
  request: Pick<CompileRequest, 'template' | 'columns' | 'key' | 'disabled'>,
): Anatomy | undefined {
  const c = new Compilation(facts, [], 1, request.disabled);
  const { plan, keyNames, key, data } = inCommonForm(c, analyzeProfile(c, request));
  const peeled = peel(limitRanks(c, inferTransitively(c, joinRequiredGroups(c, plan))));
  const lifted = liftConditions(peeled.base);
  const grouping = splitLayers(c, peeled.layers, lifted.plan.op !== 'source');
  const [joining, rest] = splitJoin(c, lifted.plan, lifted.conditions) ?? [];
  if (!grouping || !joining || !rest || itemsOf(lifted.plan).length === 0 || !toleratesAllRows(lifted.plan))
    return undefined;
  const [clocked, filter] = split(rest, isTimed);
  const windows = clocked.map((condition) => slidingWindowOf(c, condition));
  const at = windows.findIndex(Boolean);
  const timed = clocked.filter((_, i) => i !== at);
  const rules = rulesFor(lifted.plan, grouping.layers, clocked.length > 0);
  if (rules.length === 0 || rules.some((rule) => c.disabled.has(rule)) || !timed.every(isSafe)) return undefined;

  const n = new Numbering();
  const shared = {
    spine: n.plan(lifted.plan),
    joining: n.conditions(joining),
    timed: n.conditions(timed),
    layers: grouping.layers.map(({ operator, where }) => ({
      operator: n.plan(operator) as Layer['operator'],
      where: where.map((condition) => n.expr(condition)),
    })),
  };
  const columns = [...n.numbers.keys()].map((id) => ({ ...c.info(id), like: c.typeOf(column(id)) }));
  const own = (exprs: readonly Expr[]): Expr[] => exprs.map((expr) => n.expr(expr));
  const written = windows[at];
  const window = written && { ...written, instant: n.expr(written.instant) };
  const thresholds = grouping.thresholds?.map((each) =>
    each.kind === 'count' ? each : { ...each, argument: n.expr(each.argument) },
  );
  const isFilter = lifted.plan.op === 'source' && grouping.layers.length === 0;
  const traits = [window?.instant, window && !isFilter && tierOf(window), thresholds !== undefined];
  return {
    signature: digest(signatureOf([shared, traits, columns.map(({ like }) => like)])),
    skeleton: { ...shared, columns, rules },
    breaksTies: breaksTies(plan),
    filter: own([...filter, ...grouping.counted]),
    window,
    measures: grouping.measures.map((each) => ({
      ...each,
      id: n.number(each.id),
      argument: each.argument && n.expr(each.argument),
    })),
    thresholds,
    conditions: own(grouping.conditions),
    notes: c.notes,
    keyNames,
    key: n.expr(key),
    data: n.expr(data),
  };
}
