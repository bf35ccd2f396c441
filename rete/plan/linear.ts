// Reads a comparison as a sum of coordinates, so that one term can be moved to a side of its own and found by index.
// `ts + interval '1 month'` is not exactly linear, so a sum carries a bound on its error.
import type { Compilation } from '../compilation.js';
import type { Comparison } from '../expr/comparison.js';
import { binary, type Call, cast, columnsOf, constant, type Expr, isCall, sql } from '../expr/expr.js';
import { coordinateOf, hasCoordinate } from '../expr/index-keys.js';
import { comparedAs, FLOAT, INSTANTS, INTEGERS, TIMESTAMPTZ } from '../types.js';

export const DAY = 86_400;

export interface Term {
  readonly factor: number;
  readonly value: Expr;
  readonly coordinate: Expr;
}

export interface Sum {
  readonly terms: readonly Term[];
  readonly slack: number;
}

function scaled({ terms, slack }: Sum, by: number, moreSlack = 0): Sum {
  return { terms: terms.map((term) => ({ ...term, factor: term.factor * by })), slack: slack * Math.abs(by) + moreSlack };
}

function added(a: Sum, b: Sum): Sum {
  return { terms: [...a.terms, ...b.terms], slack: a.slack + b.slack };
}

/** The values that an expression is known to take, if it is a literal or a cast of a parameter's column. */
function knownValues(c: Compilation, value: Expr): readonly string[] | undefined {
  const held = isCall(value, 'cast:interval') ? value.args[0] : value;
  const index = held.kind === 'column' ? c.info(held.id).param : undefined;
  return c.valuesOf(index === undefined ? value : { kind: 'param', index, type: 'text' });
}

/** How far adding an interval to a time can be from adding its seconds. */
export function calendarError(c: Compilation, interval: Expr, instantType: string): number {
  const values = knownValues(c, interval);
  if (!values || values.some((value) => /year|mon/.test(value))) return 7 * DAY;
  return instantType === TIMESTAMPTZ && values.some((value) => value.includes('day')) ? DAY / 12 : 0;
}

class Reader {
  constructor(readonly c: Compilation, readonly shouldSplit: (expr: Expr) => boolean) {}

  /** The coordinate of `value` as type `as`. */
  read(value: Expr, as: string = this.c.typeOf(value).name): Sum {
    const own = this.c.typeOf(value);
    const parts = value.kind === 'call' && own.name !== 'real' && this.shouldSplit(value) ? this.#split(value, own.name) : undefined;
    if (parts) return scaled(parts, 1, as === TIMESTAMPTZ && own.name !== as ? DAY : 0);
    return { terms: [{ factor: 1, value, coordinate: coordinateOf({ value, type: { ...own, name: as } }) }], slack: 0 };
  }

  /** The seconds in an interval, which is not its coordinate when it has years. */
  #seconds(interval: Expr): Sum {
    return this.shouldSplit(interval) && interval.kind === 'call' ? this.read(interval) : { terms: [{ factor: 1, value: interval, coordinate: sql`date_part('epoch', ${interval})` }], slack: 0 };
  }

  #additive({ op, args }: Call, result: string): Sum | undefined {
    const sign = op === '-' ? -1 : 1;
    const [a, b] = args.map((arg) => this.c.typeOf(arg).name);
    if (INSTANTS.includes(a) && INSTANTS.includes(b)) return scaled(added(this.read(args[0]), scaled(this.read(args[1]), -1)), a === 'date' ? 1 / DAY : 1);
    if (!INSTANTS.includes(result)) return a.startsWith('time') || b.startsWith('time') ? undefined : added(this.read(args[0]), scaled(this.read(args[1]), sign));
    const [instant, offset, offsetType] = INSTANTS.includes(a) ? [args[0], args[1], b] : [args[1], args[0], a];
    if (INTEGERS.includes(offsetType)) return added(this.read(instant), scaled(this.read(offset), sign * DAY));
    return offsetType === 'interval' ? added(this.read(instant), scaled(this.#seconds(offset), sign, calendarError(this.c, offset, result))) : undefined;
  }

  #split(expr: Call, result: string): Sum | undefined {
    const { op, args } = expr;
    const last = args[args.length - 1];
    if (args.length === 0 || !args.every((arg) => arg.kind === 'constant' || hasCoordinate(this.c.typeOf(arg)))) return undefined;
    const rounding = INTEGERS.includes(result) ? 1 : 0;
    const field = op === 'fn:date_part' && args[0].kind === 'constant' ? args[0].value : op.replace('fn:extract:', '');
    const isDifference = isCall(last, '-') && this.c.typeOf(last).name === 'interval' && INSTANTS.includes(this.c.typeOf(last.args[0]).name);
    if (op === '+' || op === '-') return this.#additive(expr, result);
    if (field === 'epoch' && isDifference) return this.read(last);
    if (field === 'day' && isDifference) return scaled(this.read(last), 1 / DAY, 1);
    if (op === 'fn:age') return scaled(added(this.read(args[0], TIMESTAMPTZ), scaled(this.read(args[1], TIMESTAMPTZ), -1)), 360 / 365.25, 8 * DAY);
    if (/^fn:(floor|ceil|round|trunc)$/.test(op) && args.length === 1) return scaled(this.read(last), 1, 1);
    if (/^cast:(integer|bigint|numeric|double precision)$/.test(op)) return scaled(this.read(last), 1, rounding);
    const factor = args.find((arg, i) => arg.kind === 'constant' && (op === '*' || (op === '/' && i === 1)));
    const by = factor?.kind === 'constant' ? Number(factor.value) : 0;
    if (!by || !Number.isFinite(by) || result === 'interval') return undefined;
    return scaled(this.read(args[factor === args[0] ? 1 : 0]), op === '*' ? by : 1 / by, op === '/' ? rounding : 0);
  }
}

/** The left side less the right. Parts that pass `shouldSplit` are taken apart where that is possible. */
export function difference(c: Compilation, { left, right }: Comparison, shouldSplit: (expr: Expr) => boolean): Sum | undefined {
  const [a, b] = [c.typeOf(left), c.typeOf(right)];
  const type = comparedAs(a, b);
  if (!type || !hasCoordinate(type)) return undefined;
  const reader = new Reader(c, shouldSplit);
  return added(reader.read(left, type.name), scaled(reader.read(right, type.name), -1));
}

/** The terms' sum, times `by`. */
export function total(terms: readonly Term[], by: number): Expr {
  const parts = terms.map(({ factor, coordinate }) => (factor * by === 1 ? coordinate : binary('*', coordinate, constant(factor * by, FLOAT))));
  return parts.length === 0 ? cast(constant(0, 'integer'), FLOAT) : parts.reduce((all, part) => binary('+', all, part));
}

/** Whether an expression is another one plus or minus something without columns. */
export function isOffset(expr: Expr): boolean {
  return isCall(expr, '+', '-') && expr.args.some((arg) => columnsOf(arg).length === 0);
}
