// The table, subquery or function call that a pattern reads.
import type { Cursor } from './cursor.js';
import { copy, type Piece, type Rewriter, ROWS } from './surrogate.js';

export interface InputItem {
  readonly pieces: Piece[];
  /** What the query may call it. */
  readonly name: string | undefined;
}

/** Passes an input and its alias. `inner` gives the text of a subquery, which may have patterns of its own. */
export function parseInput(
  cursor: Cursor,
  inner: (subquery: Cursor) => Piece[],
  endings: readonly string[],
): InputItem {
  const from = cursor.at;
  let name: string | undefined;
  let pieces: Piece[];
  if (cursor.sees('(')) {
    pieces = ['(', ...inner(cursor.parentheses()), ')'];
  } else {
    cursor.accept('only');
    do name = cursor.name('a table').value;
    while (cursor.accept('.'));
    if (cursor.sees('(')) cursor.skip();
    pieces = copy(cursor.slice(from, cursor.at));
  }
  pieces.push(` AS ${ROWS} `);
  if (cursor.isDone || endings.some((ending) => cursor.sees(ending))) return { pieces, name };
  cursor.accept('as');
  name = cursor.name('an alias').value;
  return { pieces: cursor.sees('(') ? [...pieces, '(', ...copy(cursor.parentheses()), ')'] : pieces, name };
}

/** Spells the input's name before a column as the surrogate does. */
export function renaming({ name }: InputItem): Rewriter {
  return (cursor) => {
    if (!cursor.seesName() || cursor.peek()?.value !== name || !cursor.sees('.', 1) || cursor.sees('.', -1))
      return undefined;
    cursor.skip();
    return [ROWS];
  };
}
