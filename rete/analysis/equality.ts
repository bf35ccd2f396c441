// A type such as citext has its own `=`, which is not on the engine's search path. Arrays of it are compared by that
// same operator, but through the built-in `=`.
// So its values are boxed in arrays, and every rule then sees a plain equality.
import { operatorName } from '../../common/text.js';
import { Unsupported } from '../core/errors.js';
import { binary, call, cast, type Expr, same } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';

/** A value that the built-in `=` compares as its own type does. */
export function boxed(c: Compilation, value: Expr): Expr {
  const { name, equality } = c.typeOf(value);
  return equality ? call('boxed')`CASE WHEN ${value} IS NOT NULL THEN ARRAY[${cast(value, name)}] END` : value;
}

/**
 * The operands of syntax that finds its `=` through the search path: USING, IS DISTINCT FROM, NULLIF, `CASE x WHEN`.
 */
function comparable(c: Compilation, left: Expr, right: Expr): [Expr, Expr] {
  const [type, other] = [c.typeOf(left), c.typeOf(right)];
  if (type.equality === '' || (type.equality && type.name !== other.name))
    throw new Unsupported(`an implied equality on type ${type.name}`);
  return type.equality ? [boxed(c, left), boxed(c, right)] : [left, right];
}

export function impliedEqual(c: Compilation, left: Expr, right: Expr): Expr {
  return binary('=', ...comparable(c, left, right));
}

export function impliedSame(c: Compilation, left: Expr, right: Expr): Expr {
  return same(...comparable(c, left, right));
}

/** `names` is an operator's name, after its schema unless it is built in. */
export function applyOperator(c: Compilation, names: readonly string[], left: Expr, right: Expr): Expr {
  if (names.length === 1) return binary(names[0], left, right);
  const operator = operatorName(names[0], names[1]);
  const [type, other] = [c.typeOf(left), c.typeOf(right)];
  return type.equality === operator && type.name === other.name
    ? impliedEqual(c, left, right)
    : call('user')`(${left} ${operator} ${right})`;
}
