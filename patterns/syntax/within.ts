// WITHIN, which both SQL dialects have.
import type { Cursor } from './cursor.js';
import { copy, type Piece, type Surrogate } from './surrogate.js';

/** Passes the clause if it is there, as far as one of `endings`. `order` is the first key of ORDER BY. */
export function parseWithin(
  cursor: Cursor,
  surrogate: Surrogate,
  order: { value: Piece[]; descending: boolean } | undefined,
  endings: readonly string[],
): { tests: Piece[][]; timedOut: boolean } {
  if (!cursor.sees('within')) return { tests: [], timedOut: false };
  if (!order) throw cursor.fault('WITHIN needs an ORDER BY, whose first column it measures');
  cursor.skip();
  const span = cursor.until('timed out', ...endings);
  if (span.isDone) throw cursor.expected('an interval or a number');
  const timedOut = cursor.accept('timed out');
  const amount = span.peek()?.kind === 'string' && span.end === span.at + 1 ? ['interval', ...copy(span)] : copy(span);
  const limit = (value: Piece[]): Piece[] => ['(', ...value, order.descending ? ') - (' : ') + (', ...amount, ')'];
  const test = surrogate.mark({ kind: 'within' }, [
    '(',
    ...order.value,
    order.descending ? ') >= ' : ') <= ',
    ...surrogate.mark({ kind: 'start' }, limit(order.value)),
  ]);
  return {
    tests: timedOut && !order.descending ? [test, surrogate.typed({ kind: 'deadline' }, limit(order.value))] : [test],
    timedOut,
  };
}
