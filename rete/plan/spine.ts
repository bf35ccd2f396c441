// Lifts every condition out of the joins at the bottom of a plan, so that what is left says only which rows meet.
// A condition can always move up through an inner join, and up from the left side of a lookup.
import { type Expr, TRUE } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import { type Plan, select } from './plan.js';

export interface Spine {
  readonly plan: Plan;
  /** Inner ones first, since they may guard the others. */
  readonly conditions: readonly Expr[];
}

export function liftConditions(plan: Plan): Spine {
  if (plan.op === 'lookup') {
    const left = liftConditions(plan.left);
    return { ...left, plan: { ...plan, left: left.plan } };
  }
  if (plan.op !== 'select') return { plan, conditions: [] };
  const inputs = plan.inputs.map(liftConditions);
  return {
    plan: select(inputs.map((input) => input.plan)),
    conditions: [...inputs.flatMap(({ conditions }) => conditions), ...plan.where],
  };
}

/** The plans that a spine joins, apart from the right sides of its lookups. */
export function itemsOf(plan: Plan): Plan[] {
  if (plan.op === 'lookup') return itemsOf(plan.left);
  return plan.op === 'select' ? plan.inputs.flatMap(itemsOf) : [plan];
}

export function mapItems(plan: Plan, map: (item: Plan) => Plan): Plan {
  if (plan.op === 'lookup') return { ...plan, left: mapItems(plan.left, map) };
  return plan.op === 'select' ? { ...plan, inputs: plan.inputs.map((input) => mapItems(input, map)) } : map(plan);
}

/** Whether a spine raises no error on the rows that its conditions used to keep out. */
export function toleratesAllRows(plan: Plan): boolean {
  if (plan.op === 'select') return plan.inputs.every(toleratesAllRows);
  if (plan.op !== 'lookup') return plan.op !== 'expand';
  const computed = plan.values.flatMap(({ value, filter = TRUE }) => [
    filter,
    ...(plan.take === 'aggregate' && value.kind === 'call' && !plan.readsOneGroup ? value.args : []),
    ...(plan.take === 'aggregate' ? [] : [value]),
  ]);
  return [...plan.on, ...computed].every(isSafe) && toleratesAllRows(plan.left);
}
