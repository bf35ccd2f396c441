// An item of MEASURES, or of K*SQL's SELECT.
import { identifier } from '../../common/text.js';
import { parseSelect, targetsOf } from '../../rete/analysis/syntax.js';
import type { Cursor } from './cursor.js';
import { copy, type Piece, type Surrogate, textOf } from './surrogate.js';

/** Only PostgreSQL's grammar can tell `price low` from `price IS NULL` or `interval '1' day`. */
function endsInName(pieces: readonly Piece[]): boolean {
  try {
    return targetsOf(parseSelect(`SELECT ${textOf(pieces)}`))[0].name !== undefined;
  } catch {
    // The whole query is parsed later, where a fault can be given its place.
    return false;
  }
}

/** As PostgreSQL would name it: by its column or its function. */
function usualName(value: Cursor): string {
  const rest = value.slice();
  let name = '?column?';
  if (rest.seesName(1)) void (rest.accept('running') || rest.accept('final'));
  do {
    if (rest.seesName()) name = rest.name('').value;
    if (rest.sees('(')) rest.skip();
  } while (rest.accept('.'));
  return rest.isDone ? name : '?column?';
}

export function target(item: Cursor, surrogate: Surrogate, expression: (value: Cursor) => Piece[]): Piece[] {
  const value = item.until('as');
  if (value.sees('*', value.end - value.at - 1) && (value.sees('*') || value.sees('.', value.end - value.at - 2))) {
    throw value.fault('a match has no columns of its own; name each one, as in A.price');
  }
  const pieces = expression(value);
  let name: Piece[] = [identifier(usualName(value))];
  if (item.accept('as')) {
    name = copy(item);
    item.name('a name for the column');
    item.expectEnd('"," or the end of the list');
  } else if (endsInName(pieces)) {
    name = pieces.splice(-1);
  }
  return [...surrogate.mark({ kind: 'measure' }, pieces), 'AS ', ...name];
}
