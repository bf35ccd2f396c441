// From a pattern query's text to its surrogate.
import { parseSelect } from '../../rete/analysis/syntax.js';
import { SyntaxFault } from '../core/errors.js';
import { ONE_ROW } from '../core/rule.js';
import { Cursor } from './cursor.js';
import { parseInput } from './input.js';
import { translateKsql } from './ksql.js';
import { rewriteQuery } from './match-recognize.js';
import { copy, type Legend, MARK, type Piece, ROWS, Surrogate, textOf } from './surrogate.js';
import { parsePath } from './xpath.js';

export interface Translation {
  readonly sql: string;
  readonly legend: Legend;
  /** The place in the query that a place in `sql` came from, or that follows it. */
  offsetInQuery(offset: number): number | undefined;
}

const TOKEN_COLUMNS = ['idx', 'type', 'token', 'value'];

function translatePath(cursor: Cursor, surrogate: Surrogate): Piece[] {
  const head = copy(cursor.until('from'));
  cursor.expect('from');
  const input = parseInput(cursor, (subquery) => rewriteQuery(subquery, surrogate), ['as path']);
  cursor.expect('as path');
  const token = cursor.peek();
  const quote = token?.kind === 'string' ? /^('|\$[^$]*\$)/.exec(token.value)?.[0] : undefined;
  if (!token || !quote) throw cursor.expected('a path in single quotes');
  cursor.skip();
  const text = token.value.slice(quote.length, -quote.length);
  const search = parsePath(quote === "'" ? text.replaceAll("''", "'") : text, cursor.text, token.from + quote.length);
  const stand = surrogate.stand(
    { ...ONE_ROW, ...search, skip: { to: 'all' }, startless: true },
    {
      targets: TOKEN_COLUMNS.map((column) => [`${ROWS}.${column}`]),
      input: input.pieces,
      tests: [],
      sorts: [surrogate.mark({ kind: 'order' }, [`${ROWS}.idx`])],
    },
  );
  return [...head, ' FROM ', ...stand, ' AS node ', ...copy(cursor)];
}

/**
 * For a place in the surrogate: where the query's text before it stops, and where that from it on starts.
 * They are one if it `isOwn`.
 */
function originOf(pieces: readonly Piece[], offset: number): { last: number; next?: number; isOwn: boolean } {
  let [last, left] = [0, offset];
  for (const piece of pieces) {
    if (typeof piece === 'string') left -= piece.length;
    else if (left < 0) return { last, next: piece.from, isOwn: false };
    else if (left < piece.text.length) return { last: piece.from + left, next: piece.from + left, isOwn: true };
    else [last, left] = [piece.from + piece.text.length, left - piece.text.length];
  }
  return { last, isOwn: false };
}

/** Lays PostgreSQL's complaint about the surrogate to the place in the query that it came from. */
function checkSyntax(query: string, pieces: readonly Piece[], sql: string): void {
  try {
    parseSelect(sql);
  } catch (error) {
    const { message, sqlDetails } = error as Error & { sqlDetails?: { cursorPosition: number } };
    const { last, isOwn } = originOf(pieces, [...sql].slice(0, sqlDetails?.cursorPosition ?? 0).join('').length);
    throw new SyntaxFault(
      isOwn || !sqlDetails
        ? message
        : 'syntax error: the expression here is not complete, or something is missing after it',
      query,
      last,
    );
  }
}

/** `aggregates` are the names of the database's aggregate functions. The parser must have been loaded. */
export function translate(query: string, aggregates: ReadonlySet<string>): Translation {
  const cursor = Cursor.over(query);
  const forged = cursor.tokens.find(({ value }, i) => value === String(MARK) && cursor.sees('case', i - 1));
  if (forged) throw cursor.fault(`CASE ${MARK} is reserved in a row pattern; write CASE WHEN instead`, forged.from);
  const surrogate = new Surrogate(aggregates);
  const ahead = cursor.slice();
  ahead.until('from');
  ahead.until('as pattern', 'as path');
  const pieces = ahead.isDone
    ? rewriteQuery(cursor, surrogate)
    : ahead.sees('as pattern')
      ? translateKsql(cursor, surrogate)
      : translatePath(cursor, surrogate);
  const sql = textOf(pieces);
  checkSyntax(query, pieces, sql);
  if (surrogate.clauses.length === 0)
    throw cursor.fault('AS PATTERN and AS PATH belong to the outermost query, and MATCH_RECOGNIZE follows a table');
  return {
    sql,
    legend: { marks: surrogate.marks, clauses: surrogate.clauses },
    offsetInQuery: (offset) => originOf(pieces, offset).next,
  };
}
