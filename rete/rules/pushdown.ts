// Moves each condition as near to its tables as it can go, so that fewer rows are stored.
// It stops at an aggregate, which profiles with different conditions then share. A condition that can raise an error
// never passes one that might guard it.
import { split } from '../../common/collections.js';
import { cast, column, columnsOf, type Expr, keyOf, mentions, rewriteColumns, within } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import type { Compilation } from '../plan/compilation.js';
import { mapInputs, outputsOf, type Plan, select, type Union } from '../plan/plan.js';

function movable(conditions: readonly Expr[], fits: (condition: Expr) => boolean): [Expr[], Expr[]] {
  const allFit = conditions.every(fits);
  return split(conditions, (condition) => fits(condition) && (allFit || isSafe(condition)));
}

function isLocalTo(plan: Plan): (condition: Expr) => boolean {
  return (condition) => columnsOf(condition).length > 0 && within(condition, outputsOf(plan));
}

function noteMoves(c: Compilation, conditions: readonly Expr[], below: string): void {
  for (const condition of conditions) c.note('pushdown', `${c.show(condition)} is tested before the ${below}`);
}

function sinkUnion(c: Compilation, plan: Union, conditions: readonly Expr[]): Plan {
  // Conditions on parameters stay above, from where they can be lifted out of the shared plan.
  const [moving, staying] = movable(conditions, (condition) => !mentions(condition, 'param'));
  noteMoves(c, moving, 'union');
  const branches = plan.branches.map(({ input, values }) => {
    const inBranch = (id: number): Expr => {
      const [value, type] = [values[plan.columns.indexOf(id)], c.typeOf(column(id)).name];
      return c.typeOf(value).name === type ? value : cast(value, type);
    };
    return {
      values,
      input: sink(
        c,
        input,
        moving.map((condition) => rewriteColumns(condition, inBranch)),
      ),
    };
  });
  return select([{ ...plan, branches }], staying);
}

function sink(c: Compilation, plan: Plan, conditions: readonly Expr[]): Plan {
  return c.once('pushdown', plan, conditions, () => sinkInto(c, plan, conditions));
}

function sinkInto(c: Compilation, plan: Plan, conditions: readonly Expr[]): Plan {
  switch (plan.op) {
    case 'select': {
      let rest = [...plan.where, ...conditions];
      const inputs = plan.inputs.map((input) => {
        const [local, others] = split(rest, isLocalTo(input));
        rest = others;
        return sink(c, input, local);
      });
      return select(inputs, rest);
    }
    case 'union':
      return sinkUnion(c, plan, conditions);
    case 'lookup': {
      const [toLeft, staying] = movable(conditions, isLocalTo(plan.left));
      const [toRight, on] = split(
        plan.on,
        (condition) => isLocalTo(plan.right)(condition) && !mentions(condition, 'param'),
      );
      noteMoves(c, [...toLeft, ...toRight], 'lookup');
      return select([{ ...plan, left: sink(c, plan.left, toLeft), right: sink(c, plan.right, toRight), on }], staying);
    }
    case 'expand': {
      const [moving, staying] = movable(conditions, isLocalTo(plan.input));
      noteMoves(c, moving, 'rows are expanded');
      return select([{ ...plan, input: sink(c, plan.input, moving) }], staying);
    }
    case 'window':
    case 'limit': {
      const keys = plan.partition.map(keyOf);
      const [moving, staying] = split(
        conditions,
        (condition) =>
          isSafe(condition) &&
          columnsOf(condition).length > 0 &&
          columnsOf(condition).every((id) => keys.includes(keyOf(column(id)))),
      );
      noteMoves(c, moving, plan.op);
      return select([{ ...plan, input: sink(c, plan.input, moving) }], staying);
    }
    default:
      return select([mapInputs(plan, (input) => sink(c, input, []))], conditions);
  }
}

export function pushDown(c: Compilation, plan: Plan): Plan {
  return c.disabled.has('pushdown') ? plan : sink(c, plan, []);
}
