import { remember, uniqueBy } from '../../common/collections.js';

export interface Column {
  readonly kind: 'column';
  readonly id: number;
}

export interface Constant {
  readonly kind: 'constant';
  readonly value: string;
  readonly type: string;
}

/** A literal that differs between the profiles of a group. */
export interface Param {
  readonly kind: 'param';
  readonly index: number;
  readonly type: string;
}

/**
 * Any other SQL.
 * `form` is its text, with a number in place of each argument; `op` names the forms that rules look into.
 */
export interface Call {
  readonly kind: 'call';
  readonly op: string;
  readonly form: readonly (string | number)[];
  readonly args: readonly Expr[];
  /** Its types or constants are such that it raises no error, though others with its `op` can. */
  readonly infallible?: boolean;
}

export type Expr = Column | Constant | Param | Call | { readonly kind: 'clock' };

export const CLOCK: Expr = { kind: 'clock' };

export function column(id: number): Column {
  return { kind: 'column', id };
}

export function constant(value: string | number, type: string): Constant {
  return { kind: 'constant', value: String(value), type };
}

type Piece = Expr | string | readonly Expr[];

/** A template tag that builds a call. Strings are spliced in as SQL, and lists are joined by commas. */
export function call(op: string): (text: TemplateStringsArray, ...pieces: Piece[]) => Call {
  return (text, ...pieces) => {
    const args: Expr[] = [];
    const form = pieces.flatMap((piece, i) => {
      if (typeof piece === 'string') return [text[i], piece];
      const holes = [piece].flat().map((arg) => args.push(arg) - 1);
      return [text[i], ...holes.flatMap((hole, n) => (n === 0 ? [hole] : [', ', hole]))];
    });
    return { kind: 'call', op, form: [...form, text[pieces.length]].filter((part) => part !== ''), args };
  };
}

/** A call that no rule looks into. */
export const sql = call('sql');

export const TRUE = call('value')`true`;
export const FALSE = call('value')`false`;
export const NULL = call('value')`NULL`;

export function nullOf(type: string): Call {
  return call('value')`CAST(NULL AS ${type})`;
}

export function binary(op: string, left: Expr, right: Expr): Call {
  return call(op)`(${left} ${op} ${right})`;
}

export function cast(value: Expr, type: string): Call {
  return call(`cast:${type}`)`CAST(${value} AS ${type})`;
}

function chain(op: string, word: string, args: readonly Expr[], empty: Expr): Expr {
  if (args.length <= 1) return args[0] ?? empty;
  return { kind: 'call', op, form: ['(', ...args.flatMap((_, i) => (i === 0 ? [i] : [word, i])), ')'], args };
}

export function and(args: readonly Expr[]): Expr {
  return chain('and', ' AND ', args, TRUE);
}

export function or(args: readonly Expr[]): Expr {
  return chain('or', ' OR ', args, FALSE);
}

export function not(value: Expr): Call {
  return call('not')`(NOT ${value})`;
}

export function isNull(value: Expr): Call {
  return call('test')`(${value} IS NULL)`;
}

export function isNotNull(value: Expr): Call {
  return call('test')`(${value} IS NOT NULL)`;
}

/** Equality under which two NULLs are equal. */
export function same(left: Expr, right: Expr): Call {
  return call('same')`(${left} IS NOT DISTINCT FROM ${right})`;
}

export function when(conditions: readonly Expr[], value: Expr): Expr {
  return conditions.length === 0 ? value : caseOf([[and(conditions), value]], NULL);
}

export function caseOf(arms: readonly (readonly [condition: Expr, value: Expr])[], otherwise: Expr): Call {
  const form = [
    'CASE',
    ...arms.flatMap((_, i) => [' WHEN ', 2 * i, ' THEN ', 2 * i + 1]),
    ' ELSE ',
    2 * arms.length,
    ' END',
  ];
  return { kind: 'call', op: 'case', form, args: [...arms.flat(), otherwise] };
}

export function isCall(expr: Expr, ...ops: string[]): expr is Call & { readonly checked?: true } {
  return expr.kind === 'call' && ops.includes(expr.op);
}

export function conjuncts(expr: Expr): Expr[] {
  if (expr.kind === 'call' && expr.op === 'and') return expr.args.flatMap(conjuncts);
  return keyOf(expr) === keyOf(TRUE) ? [] : [expr];
}

export function disjuncts(expr: Expr): Expr[] {
  return expr.kind === 'call' && expr.op === 'or' ? expr.args.flatMap(disjuncts) : [expr];
}

/** Replaces each outermost part for which `replace` has an answer. */
export function rewrite(expr: Expr, replace: (part: Expr) => Expr | undefined): Expr {
  const replaced = replace(expr);
  if (replaced || expr.kind !== 'call') return replaced ?? expr;
  const args = expr.args.map((arg) => rewrite(arg, replace));
  return args.every((arg, i) => arg === expr.args[i]) ? expr : { ...expr, args };
}

export function rewriteColumns(expr: Expr, replace: (id: number) => Expr | undefined): Expr {
  return rewrite(expr, (part) => (part.kind === 'column' ? replace(part.id) : undefined));
}

function* walkLeaves(exprs: readonly Expr[]): Generator<Expr> {
  const stack = exprs.toReversed();
  for (let expr = stack.pop(); expr; expr = stack.pop()) {
    if (expr.kind === 'call') for (let i = expr.args.length - 1; i >= 0; i--) stack.push(expr.args[i]);
    else yield expr;
  }
}

/** The distinct columns, parameters and clocks in some expressions. */
export function leaves(...exprs: readonly Expr[]): Expr[] {
  return uniqueExprs([...walkLeaves(exprs)].filter(({ kind }) => kind !== 'constant'));
}

export function columnsOf(...exprs: readonly Expr[]): number[] {
  const ids = new Set<number>();
  for (const leaf of walkLeaves(exprs)) if (leaf.kind === 'column') ids.add(leaf.id);
  return [...ids];
}

export function mentions(expr: Expr, ...kinds: Expr['kind'][]): boolean {
  const has = (part: Expr): boolean => (part.kind === 'call' ? part.args.some(has) : kinds.includes(part.kind));
  return has(expr);
}

export function within(expr: Expr, ids: ReadonlySet<number>): boolean {
  return expr.kind === 'call' ? expr.args.every((arg) => within(arg, ids)) : expr.kind !== 'column' || ids.has(expr.id);
}

export function touches(expr: Expr, ids: ReadonlySet<number>): boolean {
  return expr.kind === 'call' ? expr.args.some((arg) => touches(arg, ids)) : expr.kind === 'column' && ids.has(expr.id);
}

const sizeCache = new WeakMap<Expr, number>();

/** How many parts it has when written out, which can be far more than it has in memory. */
export function sizeOf(expr: Expr): number {
  return expr.kind === 'call'
    ? remember(sizeCache, expr, () => expr.args.reduce((size, arg) => size + sizeOf(arg), 1))
    : 1;
}

const keyCache = new WeakMap<Expr, string>();

/** Equal for equal expressions. */
export function keyOf(expr: Expr): string {
  if (expr.kind === 'column') return `#${expr.id}`;
  if (expr.kind === 'constant') return `«${expr.value.length} ${expr.value} ${expr.type}»`;
  if (expr.kind === 'param') return `«$${expr.index} ${expr.type}»`;
  if (expr.kind === 'clock') return '«now»';
  return remember(keyCache, expr, () =>
    expr.form.map((part) => (typeof part === 'string' ? part : keyOf(expr.args[part]))).join(''),
  );
}

export function uniqueExprs(exprs: readonly Expr[]): Expr[] {
  return uniqueBy(exprs, keyOf);
}
