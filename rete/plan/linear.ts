// Reads a comparison as a sum of coordinates, so that one term can be moved to a side of its own and found by index.
// `ts + interval '1 month'` is not exactly linear, so a sum carries a bound on its error.
import { split } from '../../common/collections.js';
import { comparedAs, FLOAT, INSTANTS, INTEGERS, TIMESTAMPTZ } from '../core/types.js';
import type { Comparison } from '../expr/comparison.js';
import { binary, type Call, cast, columnsOf, constant, type Expr, isCall, leaves, sql } from '../expr/expr.js';
import { coordinateOf, hasCoordinate } from '../expr/index-keys.js';
import type { Compilation } from './compilation.js';

export const DAY = 86_400;
/** The most by which summer time moves the clocks. */
const CLOCK_CHANGE = DAY / 12;
const UNITS: Readonly<Partial<Record<string, number>>> = { second: 1, minute: 60, hour: 3600, day: DAY };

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
  return {
    terms: terms.map((term) => ({ ...term, factor: term.factor * by })),
    slack: slack * Math.abs(by) + moreSlack,
  };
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
  return instantType === TIMESTAMPTZ && values.some((value) => value.includes('day')) ? CLOCK_CHANGE : 0;
}

class Reader {
  /** With `isShort`, ages are taken to be less than a month where it matters. */
  constructor(
    readonly c: Compilation,
    readonly shouldSplit: (expr: Expr) => boolean,
    readonly isShort: boolean,
  ) {}

  /** The coordinate of `value` as type `as`. */
  read(value: Expr, as: string = this.c.typeOf(value).name): Sum {
    const own = this.c.typeOf(value);
    const parts =
      value.kind === 'call' && own.name !== 'real' && this.shouldSplit(value)
        ? this.#split(value, own.name)
        : undefined;
    if (parts) return scaled(parts, 1, as === TIMESTAMPTZ && own.name !== as ? DAY : 0);
    return { terms: [{ factor: 1, value, coordinate: coordinateOf({ value, type: { ...own, name: as } }) }], slack: 0 };
  }

  /** The seconds in an interval, which is not its coordinate when it has years. */
  #seconds(interval: Expr): Sum {
    return this.shouldSplit(interval) && interval.kind === 'call'
      ? this.read(interval)
      : { terms: [{ factor: 1, value: interval, coordinate: sql`date_part('epoch', ${interval})` }], slack: 0 };
  }

  #additive({ op, args }: Call, result: string): Sum | undefined {
    const sign = op === '-' ? -1 : 1;
    const [a, b] = args.map((arg) => this.c.typeOf(arg).name);
    if (INSTANTS.includes(a) && INSTANTS.includes(b))
      return scaled(added(this.read(args[0]), scaled(this.read(args[1]), -1)), a === 'date' ? 1 / DAY : 1);
    if (!INSTANTS.includes(result))
      return a.startsWith('time') || b.startsWith('time')
        ? undefined
        : added(this.read(args[0]), scaled(this.read(args[1]), sign));
    const [instant, offset, offsetType] = INSTANTS.includes(a) ? [args[0], args[1], b] : [args[1], args[0], a];
    if (INTEGERS.includes(offsetType)) return added(this.read(instant), scaled(this.read(offset), sign * DAY));
    return offsetType === 'interval'
      ? added(this.read(instant), scaled(this.#seconds(offset), sign, calendarError(this.c, offset, result)))
      : undefined;
  }

  /** `age` counts in the calendar's months, of which a coordinate has twelve to 360 days. */
  #age([later, earlier]: readonly Expr[]): Sum {
    const seconds = added(this.read(later, TIMESTAMPTZ), scaled(this.read(earlier, TIMESTAMPTZ), -1));
    return this.isShort ? scaled(seconds, 1, CLOCK_CHANGE) : scaled(seconds, 360 / 365.25, 8 * DAY);
  }

  /** A field of the time between two instants, for the fields that never start again from zero. */
  #field(field: string, span: Expr): Sum | undefined {
    const isAge = isCall(span, 'fn:age');
    if (
      !isAge &&
      !(
        isCall(span, '-') &&
        this.c.typeOf(span).name === 'interval' &&
        INSTANTS.includes(this.c.typeOf(span.args[0]).name)
      )
    )
      return undefined;
    if (field === 'epoch')
      return scaled(this.read(span), isAge && !this.isShort ? 365.25 / 360 : 1, isAge && !this.isShort ? 8 * DAY : 0);
    const unit = isAge ? field === 'year' && !this.isShort && 360 * DAY : field === 'day' && DAY;
    return unit ? scaled(this.read(span), 1 / unit, 1) : undefined;
  }

  #product({ op, args }: Call, result: string): Sum | undefined {
    const factor = args.find((arg, i) => arg.kind === 'constant' && (op === '*' || (op === '/' && i === 1)));
    const by = factor?.kind === 'constant' ? Number(factor.value) : 0;
    if (!by || !Number.isFinite(by)) return undefined;
    return scaled(
      this.read(args[factor === args[0] ? 1 : 0]),
      op === '*' ? by : 1 / by,
      op === '/' && INTEGERS.includes(result) ? 1 : 0,
    );
  }

  #split(expr: Call, result: string): Sum | undefined {
    const { op, args } = expr;
    const [first, last] = [args[0], args[args.length - 1]];
    if (args.length === 0 || !args.every((arg) => arg.kind === 'constant' || hasCoordinate(this.c.typeOf(arg))))
      return undefined;
    const word = first.kind === 'constant' ? first.value.toLowerCase() : '';
    if (op === '+' || op === '-') return this.#additive(expr, result);
    if (op === 'prefix:-') return scaled(this.read(first), -1);
    if (op === 'fn:age') return this.#age(args);
    if (op === 'fn:date_part' || op.startsWith('fn:extract:'))
      return this.#field(op === 'fn:date_part' ? word : op.replace('fn:extract:', ''), last);
    if (op === 'fn:date_trunc' && result === 'interval')
      return UNITS[word] === undefined ? undefined : scaled(this.read(last), 1, UNITS[word]);
    if (/^fn:(floor|ceil|ceiling|round|trunc)$/.test(op) && (args.length === 1 || last.kind === 'constant')) {
      return scaled(this.read(first), 1, args.length > 1 && last.kind === 'constant' ? 10 ** -Number(last.value) : 1);
    }
    if (/^cast:(integer|bigint|numeric|double precision)$/.test(op))
      return scaled(this.read(last), 1, INTEGERS.includes(result) ? 1 : 0);
    return this.#product(expr, result);
  }
}

/**
 * Whether a comparison sets an age against a constant of less than a month, below which an age is plain days and hours.
 */
function isShortAge(c: Compilation, { terms }: Sum): boolean {
  const [ends, constants] = split(terms, ({ value }) => leaves(value).length > 0);
  const seconds =
    ends.length === 2 && ends[0].factor === -ends[1].factor
      ? c.overMembers(total(constants, 1 / ends[0].factor))
      : undefined;
  return seconds?.kind === 'constant' && Math.abs(Number(seconds.value)) < 25 * DAY;
}

/** The left side less the right. Parts that pass `shouldSplit` are taken apart where that is possible. */
export function difference(
  c: Compilation,
  { left, right }: Comparison,
  shouldSplit: (expr: Expr) => boolean,
): Sum | undefined {
  const type = comparedAs(c.typeOf(left), c.typeOf(right));
  if (!type || !hasCoordinate(type)) return undefined;
  const read = (isShort: boolean): Sum => {
    const reader = new Reader(c, shouldSplit, isShort);
    return added(reader.read(left, type.name), scaled(reader.read(right, type.name), -1));
  };
  const [short, long] = [read(true), read(false)];
  return short.slack < long.slack && isShortAge(c, short) ? short : long;
}

/** The terms' sum, times `by`. */
export function total(terms: readonly Term[], by: number): Expr {
  const parts = terms.map(({ factor, coordinate }) =>
    factor * by === 1 ? coordinate : binary('*', coordinate, constant(factor * by, FLOAT)),
  );
  return parts.length === 0 ? cast(constant(0, 'integer'), FLOAT) : parts.reduce((all, part) => binary('+', all, part));
}

/** Whether an expression is another one plus or minus something without columns. */
export function isOffset(c: Compilation, expr: Expr): boolean {
  // Adding NaN or an infinity cannot be undone on the other side.
  const isFinite = (part: Expr): boolean =>
    part.kind === 'call' ? part.args.every(isFinite) : !c.valuesOf(part)?.some((value) => /nan|inf/i.test(value));
  return isCall(expr, '+', '-') && expr.args.some((arg) => columnsOf(arg).length === 0 && isFinite(arg));
}
