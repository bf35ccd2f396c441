// An expression that has been printed, but for its arguments and the clock.
// Thousands of profiles keep theirs in memory, and this is a fraction of the size of a tree.
import { literal } from '../../common/text.js';
import type { Expr } from './expr.js';

const CLOCK_HOLE = -1;

/** SQL, with the number of an argument in each place where one goes. */
export type Template = readonly (string | number)[];

/** How to write a template's holes. */
export interface Filling {
  argument(index: number): string;
  readonly clock?: string;
}

/** `leaf` spells columns and constants. */
export function templateOf(expr: Expr, leaf: (expr: Expr) => string): Template {
  const pieces: (string | number)[] = [];
  let text: string[] = [];
  const visit = (part: Expr): void => {
    if (part.kind === 'call') {
      for (const each of part.form) {
        if (typeof each === 'string') text.push(each);
        else visit(part.args[each]);
      }
    } else if (part.kind === 'param' || part.kind === 'clock') {
      pieces.push(text.join(''), part.kind === 'param' ? part.index : CLOCK_HOLE);
      text = [];
    } else {
      text.push(leaf(part));
    }
  };
  visit(expr);
  return [...pieces, text.join('')].filter((piece) => piece !== '');
}

export function fill(template: Template, filling: Filling): string {
  let sql = '';
  for (const piece of template) {
    if (typeof piece === 'string') sql += piece;
    else sql += piece === CLOCK_HOLE ? (filling.clock ?? 'now()') : filling.argument(piece);
  }
  return sql;
}

/** Writes one member's literals in. */
export function literals(args: readonly string[], types: readonly string[], clock?: string): Filling {
  return { argument: (index) => `CAST(${literal(args[index])} AS ${types[index]})`, clock };
}
