// One spelling for the value at a path of jsonb keys, so that profiles share the work of reading it: `->` and `->>`.
// `#>`, subscripts and `jsonb_extract_path` also take a number for a position in an array, so those keys are left.
import { binary, type Expr, isCall } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';

const KEY = /^(?!null$)[a-z_][\w-]*$/i;

function keysIn(array: string): string[] {
  const listed = /^\{(.*)\}$/.exec(array)?.[1] ?? '?';
  return listed === '' ? [] : listed.split(',').map((key) => key.replace(/^"(.*)"$/, '$1'));
}

/** `paths` has each member's keys. */
function follow(c: Compilation, json: Expr, paths: readonly string[][], asText: boolean): Expr | undefined {
  const isPlain = paths.every((keys) => keys.length === paths[0].length && keys.every((key) => KEY.test(key)));
  if (!isPlain || c.typeOf(json).name !== 'jsonb') return undefined;
  const keyAt = (i: number): Expr =>
    c.literalOf(
      paths.map((keys) => keys[i]),
      'text',
    );
  const value = paths[0].reduce((parent, _, i) => binary('->', parent, keyAt(i)), json);
  if (!asText) return value;
  return isCall(value, '->') ? binary('->>', value.args[0], value.args[1]) : undefined;
}

export function withArrows(c: Compilation, expr: Expr): Expr {
  if (!isCall(expr, '#>', '#>>', 'fn:jsonb_extract_path', 'fn:jsonb_extract_path_text', 'subscript')) return expr;
  const [json, ...rest] = expr.args;
  const values = rest.flatMap((arg) => ('type' in arg && arg.type.startsWith('text') && [c.valuesOf(arg) ?? []]) || []);
  if (values.length === 0 || values.length < rest.length || expr.form.join().includes('=>')) return expr;
  const isList = 'type' in rest[0] && rest[0].type.endsWith(']');
  const paths = values[0].map((first, member) => (isList ? keysIn(first) : values.map((each) => each[member])));
  return follow(c, json, paths, /(>>|_text)$/.test(expr.op)) ?? expr;
}
