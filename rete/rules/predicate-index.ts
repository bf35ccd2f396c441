// Files each profile under its most selective equalities, IN list or range. A batch then probes each indexed expression once,
// however many profiles and shapes there are, and only the candidates that it finds have their conditions tested.
// The index may offer too many candidates, never too few: for an OR, a profile is filed under every arm.
import { sortBy, uniqueBy } from '../collections.js';
import type { Compilation } from '../compilation.js';
import { boundsAbove, boundsBelow, type Comparison, oriented } from '../expr/comparison.js';
import {
  call,
  cast,
  columnsOf,
  conjuncts,
  disjuncts,
  type Expr,
  isCall,
  keyOf,
  mentions,
  nullOf,
  sql,
} from '../expr/expr.js';
import { coordinateOf, hasCoordinate, hashOf, type Typed } from '../expr/index-keys.js';
import { isSafe } from '../expr/safety.js';
import type { Filing } from '../network/production.js';
import { digest } from '../text.js';
import { comparedAs, INTEGERS, type Type } from '../types.js';
import { distinctValues } from './join-order.js';

/** An equality is selective enough alone if its column has this many values; below that, more equalities join it. */
const ENOUGH_VALUES = 5000;
const MAX_ARMS = 8;

export interface Choice {
  readonly conditions: readonly Expr[];
  readonly filing?: Filing;
  /** The estimated share of rows that become candidates. */
  readonly share: number;
}

interface Test extends Comparison {
  readonly type: Type;
}

const isRowSide = (side: Expr): boolean =>
  columnsOf(side).length > 0 && !mentions(side, 'param', 'clock') && isSafe(side);
const isMemberSide = (side: Expr): boolean => columnsOf(side).length === 0 && !mentions(side, 'clock');

function testsOf(c: Compilation, condition: Expr): Test[] {
  const isList = isCall(condition, 'any:=') && isRowSide(condition.args[0]) && isMemberSide(condition.args[1]);
  const found = isList
    ? { op: 'in', left: condition.args[0], right: condition.args[1] }
    : oriented(condition, isRowSide, isMemberSide);
  const type = found && comparedAs(c.typeOf(found.left), c.typeOf(isList ? sql`(${found.right})[1]` : found.right));
  return found && type && !type.collation ? [{ ...found, type }] : [];
}

function byEquality(
  c: Compilation,
  tests: readonly Test[],
  place: (expr: Expr) => Expr,
): Omit<Choice, 'conditions'> | undefined {
  const usable = uniqueBy(
    sortBy(
      tests.filter(({ op, type }) => (op === '=' || op === 'in') && type.hashable),
      ({ left }) => -distinctValues(c, left),
    ),
    ({ left }) => keyOf(left),
  );
  const chosen: Test[] = [];
  let values = 1;
  for (const test of usable) {
    if (values >= ENOUGH_VALUES || (test.op === 'in' && chosen.some(({ op }) => op === 'in'))) continue;
    chosen.push(test);
    values *= distinctValues(c, test.left);
  }
  if (chosen.length === 0) return undefined;
  const keys = sortBy(chosen, ({ left }) => keyOf(place(left)));
  const probe = place(hashOf(keys.map(({ left, type }) => ({ value: left, type }))));
  const hash = hashOf(keys.map(({ op, right, type }) => ({ value: op === 'in' ? sql`_e` : right, type })));
  const label = keys.map(({ left }) => c.show(left)).join(', ');
  return {
    share: 1 / values,
    filing: { kind: 'equal', id: digest(probe), label, probe, hash, list: keys.find(({ op }) => op === 'in')?.right },
  };
}

function asNumeric(typed: Typed): Expr {
  return cast([...INTEGERS, 'numeric'].includes(typed.type.name) ? typed.value : coordinateOf(typed), 'numeric');
}

function byRange(c: Compilation, tests: readonly Test[], place: (expr: Expr) => Expr): Omit<Choice, 'conditions'>[] {
  const ranges = tests.filter(({ op, type }) => /^[<>]=?$/.test(op) && hasCoordinate(type));
  return ranges.map(({ left, type }) => {
    const alike = ranges.filter((test) => keyOf(test.left) === keyOf(left) && test.type.name === type.name);
    const [low, high] = [alike.find(boundsBelow), alike.find(boundsAbove)];
    const end = (test: Test | undefined): Expr => (test ? asNumeric({ value: test.right, type }) : nullOf('numeric'));
    const probe = place(asNumeric({ value: left, type }));
    return {
      share: low && high ? 0.02 : 0.3,
      filing: { kind: 'range', id: digest(probe), label: c.show(left), probe, low: end(low), high: end(high) },
    };
  });
}

function bestOf(c: Compilation, conditions: readonly Expr[], place: (expr: Expr) => Expr): Choice {
  const tests = conditions.flatMap((condition) => testsOf(c, condition));
  const [best] = sortBy(
    [byEquality(c, tests, place) ?? { share: 1 }, ...byRange(c, tests, place)],
    ({ share }) => share,
  );
  return { ...best, conditions };
}

/** The arms of an OR, made disjoint by having each exclude the ones before it. */
function armsOf(c: Compilation, conditions: readonly Expr[], at: number, place: (expr: Expr) => Expr): Choice[] {
  const arms = disjuncts(conditions[at]);
  return arms.map((arm, i) => {
    const earlier = arms.slice(0, i).map((each) => call('test')`(${each} IS NOT TRUE)`);
    return bestOf(c, conditions.toSpliced(at, 1, ...conjuncts(arm), ...earlier), place);
  });
}

export function fileConditions(c: Compilation, conditions: readonly Expr[], place: (expr: Expr) => Expr): Choice[] {
  if (c.disabled.has('predicate-index')) return [{ conditions, share: 1 }];
  const splits = conditions.flatMap((condition, at) =>
    isCall(condition, 'or') && isSafe(condition) && disjuncts(condition).length <= MAX_ARMS
      ? [armsOf(c, conditions, at, place)]
      : [],
  );
  const [best] = sortBy([[bestOf(c, conditions, place)], ...splits], (arms) =>
    arms.reduce((all, { share }) => all + share, 0),
  );
  return best;
}
