// `row_number() OVER (...) <= 3` needs only the first three rows of each partition, so a limit goes under the window.
// This holds for row_number and rank, which depend only on the rows before; not if the window computes anything else.
import { boundsAbove, oriented } from '../expr/comparison.js';
import { columnsOf, type Expr, isCall } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { idsOf, type Plan, transform, type Window } from '../plan/plan.js';

function limited(c: Compilation, window: Window, where: readonly Expr[]): Window {
  const ranks = (...ops: string[]): boolean => window.calls.every(({ value }) => isCall(value, ...ops));
  const counts = where.flatMap((condition) => {
    const found = oriented(
      condition,
      (side) => side.kind === 'column' && idsOf(window.calls).includes(side.id),
      (side) => columnsOf(side).length === 0,
    );
    return found && boundsAbove(found) && found.right.kind === 'constant' && /^\d{1,9}$/.test(found.right.value)
      ? [Number(found.right.value)]
      : [];
  });
  const ties = ranks('window:rank') && window.order.length > 0;
  if (counts.length === 0 || !(ties || ranks('window:row_number'))) return window;
  const cut = { order: window.order, count: Math.min(...counts), offset: 0, ties };
  c.note('rank-limit', `only the first ${cut.count} of each partition are ranked`);
  return { ...window, input: { op: 'limit', input: window.input, partition: window.partition, cut } };
}

export function limitRanks(c: Compilation, root: Plan): Plan {
  if (c.disabled.has('rank-limit')) return root;
  return transform(root, (plan) =>
    plan.op === 'select'
      ? { ...plan, inputs: plan.inputs.map((input) => (input.op === 'window' ? limited(c, input, plan.where) : input)) }
      : plan,
  );
}
