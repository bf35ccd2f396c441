// From `a.amount > 1000000 AND b.amount > 0.5 * a.amount`, infers `b.amount > 500000`, which keeps b's memory small.
//
// If x >= L and f never falls, then f(x) >= f(L). PostgreSQL computes f(L), so rounding and integer division are its
// own, and a bound that overflows is not used. Three things break the argument, and are handled below:
//  - a negative factor makes f fall, and NaN, which is the greatest number, stays the greatest;
//  - adding months or days to a timestamp can put two times out of order;
//  - two types or collations may order values differently.
import { split } from '../../common/collections.js';
import { comparedAs, INSTANTS, INTEGERS, NUMBERS, TEXTS } from '../core/types.js';
import { boundsAbove, boundsBelow, compare, type Comparison, readings } from '../expr/comparison.js';
import {
  binary,
  call,
  type Call,
  columnsOf,
  constant,
  type Expr,
  isCall,
  keyOf,
  mentions,
  sql,
  within,
} from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import type { Compilation } from '../plan/compilation.js';
import { calendarError } from '../plan/linear.js';
import { outputsOf, type Plan, transform } from '../plan/plan.js';

type Side = 'low' | 'high';

interface Bound {
  readonly value: Expr;
  readonly strict: boolean;
}

const MAX_ROUNDS = 4;
const MAX_BOUNDS_PER_TERM = 3;
const WIDENING = /^cast:(text|bigint|numeric|double precision)$/;

const isFixed = (expr: Expr): boolean => columnsOf(expr).length === 0;
const opposite = (side: Side): Side => (side === 'low' ? 'high' : 'low');

class Bounds {
  readonly #known = new Map<string, Bound[]>();

  constructor(readonly c: Compilation) {}

  add(term: Expr, side: Side, bound: Bound): boolean {
    const known = this.#direct(term, side);
    if (known.length >= MAX_BOUNDS_PER_TERM || known.some(({ value }) => keyOf(value) === keyOf(bound.value)))
      return false;
    this.#known.set(`${side} ${keyOf(term)}`, [...known, bound]);
    return true;
  }

  #direct(term: Expr, side: Side): Bound[] {
    return this.#known.get(`${side} ${keyOf(term)}`) ?? [];
  }

  #holds(condition: Expr): boolean {
    const answer = mentions(condition, 'clock') ? undefined : this.c.overMembers(sql`bool_and(${condition})`);
    return answer?.kind === 'constant' && answer.value === 'true';
  }

  /** Whether a call rises or falls with its one argument that has columns. */
  #direction({ op, args }: Call, at: number): 'rises' | 'falls' | undefined {
    const types = args.map((arg) => this.c.typeOf(arg).name);
    if (WIDENING.test(op)) return (op === 'cast:text' ? TEXTS : NUMBERS).includes(types[0]) ? 'rises' : undefined;
    if (!types.every((type) => [...NUMBERS, ...INSTANTS, 'interval'].includes(type)) || types[at] === 'interval')
      return undefined;
    if (op === 'prefix:-') return 'falls';
    if (args.length !== 2) return undefined;
    const other = args[1 - at];
    const isFinite = (): boolean =>
      !NUMBERS.includes(types[1 - at]) || INTEGERS.includes(types[1 - at]) || this.#holds(sql`abs(${other}) < 1e30`);
    if (op === '+' || op === '-') return isFinite() ? (op === '-' && at === 1 ? 'falls' : 'rises') : undefined;
    if (!(op === '*' || (op === '/' && at === 0)) || !NUMBERS.includes(types[1 - at]) || !isFinite()) return undefined;
    return this.#holds(sql`${other} > 0`) ? 'rises' : this.#holds(sql`${other} < 0`) ? 'falls' : undefined;
  }

  #through(term: Call, side: Side): Bound[] {
    const at = term.args.findIndex((arg) => !isFixed(arg));
    const inner = term.args[at];
    if (
      term.args.filter((arg) => !isFixed(arg)).length !== 1 ||
      this.of(inner, 'low').length + this.of(inner, 'high').length === 0
    )
      return [];
    const direction = this.#direction(term, at);
    const type = this.c.typeOf(inner).name;
    const mayBeNaN = NUMBERS.includes(type) && !INTEGERS.includes(type);
    const belowNaN = (): boolean =>
      this.of(inner, 'high').some(({ value }) => this.#holds(sql`${value} < CAST('NaN' AS ${type})`));
    if (!direction || (direction === 'falls' && mayBeNaN && !belowNaN())) return [];
    const interval = term.args.find((arg) => this.c.typeOf(arg).name === 'interval');
    const isUneven = interval !== undefined && calendarError(this.c, interval, this.c.typeOf(term).name) > 0;
    return this.of(inner, direction === 'rises' ? side : opposite(side)).flatMap(({ value }) => {
      // The bound must take the same path as the column: an integer divides differently from a numeric.
      if (comparedAs(this.c.typeOf(inner), this.c.typeOf(value))?.name !== type) return [];
      const moved: Expr = {
        ...term,
        args: term.args.with(
          at,
          this.c.typeOf(value).name === type ? value : call(`cast:${type}`)`CAST(${value} AS ${type})`,
        ),
      };
      return [
        {
          value: isUneven ? binary(side === 'low' ? '-' : '+', moved, constant('48:00:00', 'interval')) : moved,
          strict: false,
        },
      ];
    });
  }

  of(term: Expr, side: Side): Bound[] {
    if (isFixed(term)) return [{ value: term, strict: false }];
    return [...this.#direct(term, side), ...(term.kind === 'call' ? this.#through(term, side) : [])];
  }
}

function isOrdered(c: Compilation, { op, left, right }: Comparison): boolean {
  if (op === '<>' || op === 'same' || isFixed(left)) return false;
  const type = comparedAs(c.typeOf(left), c.typeOf(right));
  const zones = [left, right].filter((side) => c.typeOf(side).name.includes('with time zone')).length;
  return (
    type !== undefined && !type.collation && zones !== 1 && [...NUMBERS, ...INSTANTS, ...TEXTS].includes(type.name)
  );
}

/** The bound as a constant that holds for every member, or as it is if it moves with the clock. */
function settled(c: Compilation, { value }: Bound, side: Side): Expr | undefined {
  if (mentions(value, 'clock')) return mentions(value, 'param') || side === 'high' ? undefined : value;
  const type = c.typeOf(value);
  const extreme = sql`${side === 'low' ? 'min' : 'max'}(${value})`;
  return c.overMembers(type.name === 'numeric' ? sql`trim_scale(${extreme})` : extreme, type);
}

/** `a.x = b.x AND b.x = c.x` lets a join go from a straight to c. */
function impliedEqualities(c: Compilation, comparisons: readonly Comparison[]): Expr[] {
  const equal = comparisons.filter(
    ({ op, left, right }) =>
      op === '=' && left.kind === 'column' && right.kind === 'column' && c.typeOf(left).name === c.typeOf(right).name,
  );
  const stated = new Set(equal.map((each) => keyOf(compare(each))));
  return equal
    .flatMap((first) =>
      equal
        .filter((second) => keyOf(first.right) === keyOf(second.left) && keyOf(first.left) < keyOf(second.right))
        .map((second) => binary('=', first.left, second.right)),
    )
    .filter((condition) => !stated.has(keyOf(condition)));
}

/** The conditions that follow from `where`: bounds on single `inputs`, and equalities. */
function infer(
  c: Compilation,
  where: readonly Expr[],
  inputs: readonly Plan[],
): { filters: Expr[]; equalities: Expr[] } {
  const comparisons = where.flatMap(readings).filter((each) => isOrdered(c, each));
  const [stated, links] = split(comparisons, ({ right }) => isFixed(right));
  const bounds = new Bounds(c);
  const pass = (from: readonly Comparison[]): { term: Expr; side: Side; bound: Bound }[] =>
    from.flatMap((each) =>
      (['low', 'high'] as const)
        .filter((side) => (side === 'low' ? boundsBelow : boundsAbove)(each))
        .flatMap((side) =>
          bounds
            .of(each.right, side)
            .map(({ value, strict }) => ({
              term: each.left,
              side,
              bound: { value, strict: strict || each.op === '<' || each.op === '>' },
            }))
            .filter(({ term, bound }) => bounds.add(term, side, bound)),
        ),
    );
  pass(stated);
  const found = Array.from({ length: MAX_ROUNDS }, () => pass(links)).flat();

  const isLocal = (term: Expr): boolean => isSafe(term) && inputs.some((input) => within(term, outputsOf(input)));
  const isRoundTrip = (term: Expr, { value }: Bound): boolean =>
    isCall(value, '+', '-') && stated.some(({ left }) => keyOf(left) === keyOf(term)) && !mentions(value, 'clock');
  const filters = found
    .filter(({ term, bound }) => isLocal(term) && !isRoundTrip(term, bound))
    .flatMap(({ term, side, bound }) => {
      const value = settled(c, bound, side);
      return value ? [binary(`${side === 'low' ? '>' : '<'}${bound.strict ? '' : '='}`, term, value)] : [];
    });
  return { filters, equalities: impliedEqualities(c, links) };
}

/** Conditions that all of a plan's rows satisfy. */
function conditionsOn(plan: Plan): Expr[] {
  if (plan.op === 'select') return [...plan.where, ...plan.inputs.flatMap(conditionsOn)];
  return plan.op === 'lookup' ? conditionsOn(plan.left) : [];
}

export function inferTransitively(c: Compilation, root: Plan): Plan {
  if (c.disabled.has('transitivity')) return root;
  const noted = (inferred: Expr[]): Expr[] => {
    for (const condition of inferred) c.note('transitivity', c.show(condition));
    return inferred;
  };
  return transform(root, (plan) => {
    if (plan.op === 'lookup' && plan.right.op !== 'aggregate') {
      // A right row that no left row can match need not be kept. A left row stays, matched or not.
      return {
        ...plan,
        on: [...plan.on, ...noted(infer(c, [...conditionsOn(plan.left), ...plan.on], [plan.right]).filters)],
      };
    }
    if (plan.op !== 'select' || plan.inputs.length < 2) return plan;
    const { filters, equalities } = infer(c, plan.where, plan.inputs);
    return { ...plan, where: [...plan.where, ...noted([...filters, ...equalities])] };
  });
}
