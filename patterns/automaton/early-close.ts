// In `(R: L+ O*)` with a sum over R that reads only L, the term is known before the first O. Adding it there, and
// testing R's conditions there, prunes sooner, and lets threads that differ only in their Ls merge while they take Os.
// It would be wrong if anything done at R's end read the tail, or if the tail's own conditions read a fold over R.
import { type Condition, type Expr, nodesOf, operandsOf, partsOf, type Pattern } from '../core/rule.js';

/** The names that an expression's references end at. Null stands for any row. */
function namesRead(expr: Expr): (string | null)[] {
  if (expr.op === 'pick') return [...(expr.path[expr.path.length - 1].names ?? [null])];
  if (expr.op === 'fold') return [...(expr.each.names ?? [null])];
  return expr.op === 'field' ? [null] : operandsOf(expr).flatMap(namesRead);
}

/** How many of the last items of a label's sequence can come after its conditions and folds. */
export function idleTail(label: string, items: readonly Pattern[], conditions: readonly Condition[]): number {
  const foldsOver = (test: Expr): Expr[] =>
    partsOf([test]).flatMap((part) => (part.op === 'fold' && part.each.names?.includes(label) ? [part.next] : []));
  const atEnd = conditions.flatMap(({ anchor, test }) => [
    ...(anchor?.names?.includes(label) ? [test] : []),
    ...foldsOver(test),
  ]);
  const read = new Set([
    ...atEnd.flatMap(namesRead),
    ...conditions.flatMap(({ anchor, test }) => (foldsOver(test).length > 0 ? (anchor?.names ?? []) : [])),
  ]);
  if (atEnd.length === 0 || read.has(null)) return 0;
  return (
    items.length -
    1 -
    Math.max(
      0,
      items.findLastIndex((item) => nodesOf(item).some((node) => 'name' in node && read.has(node.name))),
    )
  );
}
