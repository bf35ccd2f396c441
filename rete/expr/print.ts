import { literal } from '../text.js';
import type { Constant, Expr, Param } from './expr.js';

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

/** For people to read: numbers lose their casts, and the whole loses its brackets. */
export function readable(expr: Expr, name: (id: number) => string): string {
  const text = print(expr, {
    column: name,
    param: ({ index }) => `$${index + 1}`,
    constant: ({ value }) => (/^-?[\d.]+$/.test(value) ? value : literal(value)),
  });
  return expr.kind === 'call' && expr.form[0] === '(' && String(expr.form.at(-1)).endsWith(')') ? text.slice(1, -1) : text;
}
