// Moves conditions on foreign values (an enclosing query's columns, or parameters) to the top of a plan,
// so that what is left can be maintained once for all of those values.
import { split } from '../../common/collections.js';
import { comparedAs } from '../core/types.js';
import { compare, type Comparison, isEquality, oriented } from '../expr/comparison.js';
import { column, columnsOf, type Expr, keyOf, leaves, rewrite, uniqueExprs, within } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import type { Compilation } from './compilation.js';
import { type Aggregate, type Limit, outputsOf, type Plan, select, type Select, type Window } from './plan.js';

export interface Lifted {
  readonly plan: Plan;
  readonly conditions: readonly Expr[];
}

export interface Lifting {
  isForeign(leaf: Expr): boolean;
  mayLift?(condition: Expr, from: Select): boolean;
  /** Weaker conditions to leave in a lifted one's place. */
  leave?(condition: Expr): Expr[];
}

export function isForeign(lifting: Lifting, expr: Expr): boolean {
  return leaves(expr).some((leaf) => lifting.isForeign(leaf));
}

/** Reads `inner = foreign`, where all the rows with equal `inner` pass or fail together. */
export function asKeyMatch(c: Compilation, lifting: Lifting, input: Plan, condition: Expr): Comparison | undefined {
  const own = outputsOf(input);
  const match = oriented(
    condition,
    (side) => !isForeign(lifting, side) && columnsOf(side).length > 0 && within(side, own),
    (side) => columnsOf(side).every((id) => !own.has(id)),
  );
  return match && isEquality(match) && comparedAs(c.typeOf(match.left), c.typeOf(match.right))?.hashable
    ? match
    : undefined;
}

function liftSelect(c: Compilation, lifting: Lifting, plan: Select): Lifted {
  const inputs = plan.inputs.map((input) => lift(c, lifting, input));
  const conditions = inputs.flatMap((input) => input.conditions);
  const where: Expr[] = [];
  for (const condition of plan.where) {
    // A condition that can raise an error goes along with the ones before it, which may be its guard.
    const wanted =
      isForeign(lifting, condition) || (conditions.length > 0 && !isSafe(condition) && plan.inputs.length === 1);
    if (wanted && (lifting.mayLift?.(condition, plan) ?? true)) {
      conditions.push(condition);
      where.push(...(isForeign(lifting, condition) ? (lifting.leave?.(condition) ?? []) : []));
    } else {
      where.push(condition);
    }
  }
  return {
    plan: select(
      inputs.map((input) => input.plan),
      where,
    ),
    conditions,
  };
}

/**
 * A condition passes a grouping if it keeps or drops whole groups: it reads only the keys, or it equates an expression
 * with a foreign value, and that expression becomes a key. This is not so for an aggregate without GROUP BY, whose
 * row for an empty input would be lost.
 */
function liftGrouped(c: Compilation, lifting: Lifting, plan: Aggregate | Window | Limit): Lifted {
  const below = lift(c, lifting, plan.input);
  const own = outputsOf(below.plan);
  const keys = plan.op === 'aggregate' ? [...plan.keys] : [];
  const grouped = plan.op === 'aggregate' ? keys.map(({ value }) => value) : plan.partition;
  const isKey = (expr: Expr): boolean => grouped.some((key) => keyOf(key) === keyOf(expr));
  const readsKeysOnly = (expr: Expr): boolean =>
    isKey(expr) ||
    (expr.kind === 'call' ? expr.args.every(readsKeysOnly) : expr.kind !== 'column' || !own.has(expr.id));
  const match = (condition: Expr): Comparison | undefined => asKeyMatch(c, lifting, below.plan, condition);

  const [passing, staying] = split(
    below.conditions,
    (condition) => readsKeysOnly(condition) || match(condition) !== undefined,
  );
  // What stays will be joined with a domain, and that join needs the equalities to keep it small.
  if (staying.some((condition) => isForeign(lifting, condition)))
    return { plan: { ...plan, input: select([below.plan], below.conditions) }, conditions: [] };
  const added = uniqueExprs(
    passing.filter((condition) => !readsKeysOnly(condition)).flatMap((condition) => match(condition)?.left ?? []),
  );
  const input = select([below.plan], staying);
  if (plan.op !== 'aggregate')
    return { plan: { ...plan, input, partition: uniqueExprs([...plan.partition, ...added]) }, conditions: passing };

  keys.push(...added.filter((value) => !isKey(value)).map((value) => ({ id: c.columnFor(value).id, value })));
  const overKeys = (expr: Expr): Expr =>
    rewrite(expr, (part) => {
      const key = keys.find(({ value }) => keyOf(value) === keyOf(part) && columnsOf(value).some((id) => own.has(id)));
      return key && column(key.id);
    });
  const conditions = passing.map((condition) => {
    const found = readsKeysOnly(condition) ? undefined : match(condition);
    return found ? compare({ ...found, left: overKeys(found.left) }) : overKeys(condition);
  });
  return { plan: { ...plan, input, keys }, conditions };
}

/** The plan filtered by the conditions returns what the original does, and has at least its columns. */
export function lift(c: Compilation, lifting: Lifting, plan: Plan): Lifted {
  switch (plan.op) {
    case 'select':
      return liftSelect(c, lifting, plan);
    case 'expand': {
      const { plan: input, conditions } = lift(c, lifting, plan.input);
      return { plan: { ...plan, input }, conditions };
    }
    case 'lookup': {
      const { plan: left, conditions } = lift(c, lifting, plan.left);
      return { plan: { ...plan, left }, conditions };
    }
    case 'aggregate':
      return plan.total ? { plan, conditions: [] } : liftGrouped(c, lifting, plan);
    case 'window':
    case 'limit':
      return liftGrouped(c, lifting, plan);
    default:
      return { plan, conditions: [] };
  }
}
