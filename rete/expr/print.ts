import { literal } from '../../common/text.js';
import { type Call, type Constant, type Expr, isNull, type Param } from './expr.js';

export interface Spelling {
  column(id: number): string;
  param?(param: Param): string;
  constant?(constant: Constant): string;
  readonly clock?: string;
}

function constantText({ value, type }: Constant): string {
  const bare = (type === 'integer' && /^\d+$/.test(value)) || (type === 'numeric' && /^\d+\.\d+$/.test(value));
  return bare ? value : `CAST(${literal(value)} AS ${type})`;
}

/** The one place where an expression becomes SQL. */
export function print(expr: Expr, spelling: Spelling): string {
  switch (expr.kind) {
    case 'column':
      return spelling.column(expr.id);
    case 'constant':
      return (spelling.constant ?? constantText)(expr);
    case 'param':
      if (!spelling.param) throw new Error('a parameter was left in a shared node');
      return spelling.param(expr);
    case 'clock':
      return spelling.clock ?? 'now()';
    case 'call':
      return expr.form.map((part) => (typeof part === 'string' ? part : print(expr.args[part], spelling))).join('');
  }
}

/** Forms that only serve the plan, and stand for their first argument. */
const INVISIBLE = /^(boxed|only|agg:only|cast:(?!date$|time$|timetz$).*)$/;

/** For people to read: no casts that change nothing of interest, and no brackets that are not needed. */
export function readable(expr: Expr, name: (id: number) => string, isOperand = false): string {
  if (expr.kind === 'column') return isOperand && /^[^(]* /.test(name(expr.id)) ? `(${name(expr.id)})` : name(expr.id);
  if (expr.kind === 'constant') return /^-?[\d.]+$/.test(expr.value) ? expr.value : literal(expr.value);
  if (expr.kind !== 'call') return expr.kind === 'param' ? `$${expr.index + 1}` : 'now()';
  const { op, form, args } = expr;
  const [first] = args;
  if (INVISIBLE.test(op)) return readable(first, name, isOperand);
  if (op === 'not' && first.kind === 'call' && first.form.at(-1) === ' IS NOT NULL)')
    return readable(isNull(first.args[0]), name, isOperand);
  if (op.startsWith('cast:')) return `${readable(first, name, true)}::${op.slice('cast:'.length)}`;
  const isFunction = /^(fn|agg|distinct|window)\b/.test(op);
  const needsBrackets = (arg: Expr): boolean =>
    !isFunction && op !== 'case' && !(arg.kind === 'call' && precedence(arg.op) > precedence(op));
  const text = form
    .map((part) =>
      typeof part === 'string'
        ? part.replace(/ OVER (_w|\(\))|(?<=OVER \()_w /, '')
        : readable(args[part], name, needsBrackets(args[part])),
    )
    .join('');
  return (isFunction || !isOperand) && isBracketed(form) && !text.startsWith('(SELECT') ? text.slice(1, -1) : text;
}

function isBracketed(form: Call['form']): boolean {
  return String(form[0]).startsWith('(') && String(form.at(-1)).endsWith(')');
}

/** NaN, which is neither more nor less than any other, for the rest. */
function precedence(op: string): number {
  const level = [/^or$/, /^and$/, /^([<>=]+|same|test|(any|all):.*)$/, /^[-+]$/, /^[*/%]$/].findIndex((ops) =>
    ops.test(op),
  );
  return level < 0 ? NaN : level;
}
