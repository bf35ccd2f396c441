// Equal subplans are one node, because a node's id is a digest of its canonical form. Beyond that, a join input whose
// filter implies the filter of a node that is already stored reads that node, and tests its own conditions during the
// join.
import { boundsAbove, boundsBelow, oriented } from '../expr/comparison.js';
import { binary, columnsOf, type Expr, keyOf, sql } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import type { SelectNode } from '../network/node.js';
import type { Compilation } from '../plan/compilation.js';

/** A weaker filter is not worth sharing if it leaves this many times more rows to search. */
const MAX_WASTE = 5;
const SMALL = 1000;

function implies(c: Compilation, strong: Expr, weak: Expr): boolean {
  if (keyOf(strong) === keyOf(weak)) return true;
  const [a, b] = [strong, weak].map((each) =>
    oriented(
      each,
      (side) => columnsOf(side).length > 0,
      (side) => side.kind === 'constant',
    ),
  );
  if (!a || !b || keyOf(a.left) !== keyOf(b.left) || a.right.kind !== 'constant' || b.right.kind !== 'constant')
    return false;
  if (
    a.right.type !== b.right.type ||
    !/^(integer|bigint|numeric|date|timestamp.*|double precision)$/.test(a.right.type)
  )
    return false;
  if (!((b.op.startsWith('>') && boundsBelow(a)) || (/^<=?$/.test(b.op) && boundsAbove(a)))) return false;
  const answer = c.overMembers(sql`${binary(a.op === b.op ? `${b.op[0]}=` : b.op, a.right, b.right)}`);
  return answer?.kind === 'constant' && answer.value === 'true';
}

/**
 * A stored node that holds all the rows and columns of `wanted`, and the columns of the conditions that it does not
 * test.
 */
export function weakerFilter(
  c: Compilation,
  wanted: SelectNode,
  stored: readonly SelectNode[],
): SelectNode | undefined {
  if (c.disabled.has('share-subplans') || !wanted.where.every(isSafe)) return undefined;
  const candidates = stored.filter(
    (node) =>
      node.inputs.length === 1 &&
      node.inputs[0] === wanted.inputs[0] &&
      node.rows <= Math.max(SMALL, MAX_WASTE * wanted.rows),
  );
  return (
    candidates.find(({ id }) => id === wanted.id) ??
    candidates.find(({ where, outputs }) => {
      const held = new Set(outputs.flatMap((output) => (output.kind === 'column' ? [output.id] : [])));
      const untested = wanted.where.filter((own) => !where.some((each) => keyOf(each) === keyOf(own)));
      return (
        columnsOf(...wanted.outputs, ...untested).every((id) => held.has(id)) &&
        where.every((weak) => wanted.where.some((strong) => implies(c, strong, weak)))
      );
    })
  );
}
