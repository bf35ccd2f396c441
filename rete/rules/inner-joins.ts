// A lookup revisits every left row with a key when that key's right rows change. If the rows that find nothing are
// dropped anyway, an inner join gives the same result, and can search by the other conditions as well:
// for `amount > 3 * (SELECT avg(amount) ... WHERE same account)` it visits only the amounts that are large enough.
// This is not legal for a count, which is 0 and not NULL when nothing is found.
import { readings } from '../expr/comparison.js';
import { columnsOf, type Expr, isCall } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { type Plan, select, transform } from '../plan/plan.js';

const STRICT = /^([-+*/]|prefix:-|cast:.*|fn:(abs|round))$/;

/** The columns in which a NULL makes a value NULL. */
function strictColumns(value: Expr): number[] {
  return value.kind === 'call' ? (STRICT.test(value.op) ? value.args.flatMap(strictColumns) : []) : columnsOf(value);
}

function joined(c: Compilation, plan: Plan, needed: ReadonlySet<number>): Plan {
  if (plan.op !== 'lookup') return plan;
  const { right, values, on } = plan;
  const left = joined(c, plan.left, needed);
  const isNeeded =
    plan.readsOneGroup &&
    right.op === 'aggregate' &&
    right.calls.some(({ value }, i) => needed.has(values[i].id) && !isCall(value, 'agg:count', 'distinct:count'));
  if (!isNeeded) return { ...plan, left };
  c.note('inner-joins', `the groups of ${right.calls.map(({ value }) => c.show(value)).join(', ')} are joined`);
  return select([left, { ...right, calls: right.calls.map((each, i) => ({ ...each, id: values[i].id })) }], on);
}

export function joinRequiredGroups(c: Compilation, root: Plan): Plan {
  if (c.disabled.has('inner-joins')) return root;
  return transform(root, (plan) => {
    if (plan.op !== 'select') return plan;
    const needed = new Set(
      plan.where
        .flatMap(readings)
        .filter(({ op }) => op !== 'same')
        .flatMap(({ left }) => strictColumns(left)),
    );
    return select(
      plan.inputs.map((input) => joined(c, input, needed)),
      plan.where,
    );
  });
}
