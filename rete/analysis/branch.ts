// PostgreSQL runs a subquery in a CASE only for the rows that take its branch, but a plan joins it to every row.
// So whatever it computes from the row, and could raise an error, is put under the conditions of the branch.
import { type Expr, keyOf, leaves, mentions, rewrite, touches, when } from '../expr/expr.js';
import { inOrder, isSafe } from '../expr/safety.js';
import { mapExprs, outputsOf, transform } from '../plan/plan.js';
import type { Block, Relation } from './scope.js';

/** Converts a part of an expression that is evaluated only where some more conditions hold. */
export function inBranch(block: Block, conditions: readonly Expr[], convert: () => Expr): Expr {
  const { branch } = block;
  // The clock cannot be followed inside a subquery's values.
  block.branch = [...branch, ...conditions.filter((condition) => !mentions(condition, 'clock'))];
  try {
    return convert();
  } finally {
    block.branch = branch;
  }
}

/** Converts a subquery once for the block, or once for each branch if it has been kept to its branch. */
export function convertOnce(block: Block, key: string, convert: () => Expr): Expr {
  const [keyInBranch, guards] = [JSON.stringify([key, ...block.branch.map(keyOf)]), block.guards];
  const known = block.computed.get(key) ?? block.computed.get(keyInBranch);
  if (known) return known;
  const value = convert();
  block.computed.set(block.guards === guards ? key : keyInBranch, value);
  return value;
}

/** Whether a function, a division or a cast can itself raise an error, whatever its arguments do. */
function mayRaise(expr: Expr): boolean {
  if (expr.kind !== 'call' || !/^(fn:|cast:|user$|[/%]$)/.test(expr.op)) return false;
  return !isSafe({ ...expr, args: expr.args.flatMap((arg) => leaves(arg)) });
}

/** Its values are NULL, or wrong, for the rows that do not take the block's present branch. */
export function keepToBranch(block: Block, subquery: Relation): Relation {
  if (block.branch.length === 0) return subquery;
  const guard = (expr: Expr): Expr =>
    rewrite(expr, (part) => {
      if (!mayRaise(part) || !touches(part, outputsOf(block.plan)) || mentions(part, 'clock')) return undefined;
      block.guards++;
      return when([inOrder(block.branch)], part);
    });
  return {
    ...subquery,
    // A FROM item and a window function must stay bare calls.
    plan: transform(subquery.plan, (part) => (['expand', 'window'].includes(part.op) ? part : mapExprs(part, guard))),
    fields: subquery.fields.map((field) => ({ ...field, value: guard(field.value) })),
  };
}
