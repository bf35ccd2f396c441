// The time since a row's instant changes at every tick, but the rows' order by it never does: it is the reverse of
// their instants' order. So the longest wait is the wait of the earliest instant, and sorting by one is sorting by the
// other.
import { type Expr, isCall, mentions } from '../expr/expr.js';
import { isRestless } from '../expr/time.js';

export interface Elapsed {
  readonly instant: Expr;
  /** Whether the value falls as the instant rises. */
  readonly falls: boolean;
  /** The value for another instant. */
  at(instant: Expr): Expr;
}

/** Reads `now() - x` or `x - now()`, in any unit. With `mayRound`, distinct instants may give equal values. */
export function elapsed(value: Expr, mayRound: boolean): Elapsed | undefined {
  if (value.kind !== 'call' || !isRestless(value)) return undefined;
  const { op, args } = value;
  const at = args.findIndex((arg) => mentions(arg, 'column'));
  const others = args.toSpliced(at, 1);
  if (at < 0 || others.some((arg) => mentions(arg, 'column'))) return undefined;
  const rebuilt = (arg: Expr): Expr => ({ ...value, args: args.with(at, arg) });
  if (op === '-' && !mentions(args[at], 'clock')) return { instant: args[at], falls: at === 1, at: rebuilt };

  const [word = ''] = others.map((arg) => (arg.kind === 'constant' ? arg.value : ''));
  const isEpoch = isCall(value, 'fn:extract:epoch') || (op === 'fn:date_part' && word === 'epoch');
  const isScaled = Number(word) > 0 && (op === '*' || (op === '/' && at === 0));
  const isRounded = mayRound && at === 0 && /^fn:(floor|ceil|round|trunc)$|^cast:(integer|bigint|numeric)/.test(op);
  const inner = isEpoch || isScaled || isRounded ? elapsed(args[at], mayRound) : undefined;
  return inner && { ...inner, at: (instant) => rebuilt(inner.at(instant)) };
}
