// A hull is a condition without parameters that holds whenever a condition with them holds for any member.
// It stays in the shared plan, where it keeps out the rows that no member wants.
import { INSTANTS, NUMBERS } from '../core/types.js';
import { compare, type Comparison, oriented } from '../expr/comparison.js';
import {
  and,
  call,
  columnsOf,
  conjuncts,
  constant,
  disjuncts,
  type Expr,
  isCall,
  leaves,
  mentions,
  or,
  rewrite,
  sql,
  uniqueExprs,
} from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import type { Compilation } from '../plan/compilation.js';
import { isOffset } from '../plan/linear.js';

const MAX_ALTERNATIVES = 16;

const isShared = (expr: Expr): boolean => !mentions(expr, 'param');

function extreme(c: Compilation, value: Expr, which: 'min' | 'max'): Expr | undefined {
  const type = c.typeOf(value);
  // Intervals in mixed units do not keep their order when added to a time.
  const units = new Set(c.valuesOf(value)?.map((text) => text.replace(/\d+|s\b/g, '')));
  const isOrdered =
    [...NUMBERS, ...INSTANTS].includes(type.name) ||
    (type.name === 'interval' && units.size === 1 && !/ .* /.test([...units][0]));
  return isOrdered ? c.overMembers(sql`${which}(${value})`, type) : undefined;
}

function comparisonHull(c: Compilation, { op, left, right }: Comparison): Expr | undefined {
  const isAlone = columnsOf(right).length === 0;
  if (op === '=' && isAlone && !c.typeOf(right).name.endsWith(']')) {
    const values = c.overMembers(sql`array_agg(DISTINCT ${right})`, {
      ...c.typeOf(right),
      name: `${c.typeOf(right).name}[]`,
    });
    return values && call('any:=')`(${left} = ANY (${values}))`;
  }
  if (!/^[<>]/.test(op) || op === '<>') return undefined;
  const loosest = op.startsWith('>') ? 'min' : 'max';
  if (isAlone) {
    const bound = extreme(c, right, loosest);
    return bound && compare({ op, left, right: bound });
  }
  if (right.kind !== 'call' || !isOffset(c, right) || !isShared(right.args[0])) return undefined;
  const offset = extreme(c, right.args[1], (loosest === 'min') === (right.op === '+') ? 'min' : 'max');
  return offset && compare({ op, left, right: { ...right, args: [right.args[0], offset] } });
}

function listHull(c: Compilation, condition: Expr): Expr | undefined {
  if (!isCall(condition, 'any:=') || !isShared(condition.args[0]) || condition.args[1].kind !== 'param')
    return undefined;
  const lists = [...new Set(c.valuesOf(condition.args[1]))].sort();
  if (!lists.every((list) => /^\{[^{}]/.test(list))) return undefined;
  return {
    ...condition,
    args: [
      condition.args[0],
      constant(`{${lists.map((list) => list.slice(1, -1)).join(',')}}`, condition.args[1].type),
    ],
  };
}

/** The condition once for each member, if that makes few alternatives. */
function spelledOut(c: Compilation, condition: Expr): Expr | undefined {
  const params = leaves(condition)
    .filter((leaf) => leaf.kind === 'param')
    .map((param) => c.valuesOf(param) ?? []);
  const members = new Map(
    params[0].map((_, member) => [JSON.stringify(params.map((values) => values[member])), member]),
  );
  if (members.size > MAX_ALTERNATIVES) return undefined;
  return or(
    [...members.values()].map((member) =>
      rewrite(condition, (part) =>
        part.kind === 'param' ? constant(c.valuesOf(part)?.[member] ?? '', part.type) : undefined,
      ),
    ),
  );
}

/**
 * No conditions at all is a valid hull. One member's error must not reach the others, so only safe conditions have one.
 */
export function hullOf(c: Compilation, condition: Expr): Expr[] {
  if (c.disabled.has('hull') || !isSafe(condition)) return [];
  if (isShared(condition)) return [condition];
  if (isCall(condition, 'or')) {
    const arms = disjuncts(condition).map((arm) => conjuncts(arm).flatMap((part) => hullOf(c, part)));
    return arms.every((arm) => arm.length > 0) ? [or(uniqueExprs(arms.map(and)))] : [];
  }
  const comparison = oriented(condition, isShared, (side) => !isShared(side));
  const hull = (comparison && comparisonHull(c, comparison)) ?? listHull(c, condition) ?? spelledOut(c, condition);
  return hull ? [hull] : [];
}
