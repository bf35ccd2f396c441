// A pattern query's surrogate is a plain SELECT with the same tables, expressions and output columns.
// PostgreSQL checks it, and resolves its names and types, as for any profile. It is never run.
// What only a pattern can say is kept in marks:
// CASE expressions that have the type of what they enclose, and come back from pg_get_viewdef with their numbers.
import type { Pattern, Place, Reporting, Search, Step } from '../core/rule.js';
import type { Cursor } from './cursor.js';

export const MARK = 1095911251;
/** The alias of a pattern's input, and of the one row that an aggregate is written over. */
export const ROWS = 'argus_rows';
export const TERM = 'argus_term';

export type Mark =
  /** Its columns are read at `path`, `offset` rows on, provided that the row `reach` rows on exists. */
  | {
      readonly kind: 'pick';
      readonly path: readonly Step[];
      readonly offset: number;
      readonly reach: number;
      readonly final: boolean;
    }
  | { readonly kind: 'aggregate'; readonly path: readonly Step[]; readonly each: Place; readonly final: boolean }
  /** With `optional`, it holds if the match has no such occurrence. */
  | { readonly kind: 'condition'; readonly anchor: Place | null; readonly optional?: readonly Step[] }
  | { readonly kind: 'clause'; readonly clause: number }
  | {
      readonly kind:
        'classifier' | 'number' | 'measure' | 'start' | 'within' | 'deadline' | 'partition' | 'order' | 'column';
    };

/** Each outermost `tag` element goes to the partition named by a column of its token at `offset`. */
export interface Regroup {
  readonly tag: string;
  readonly offset: number;
  readonly column: string;
}

export interface Clause extends Reporting {
  /** In K*SQL, a column with no variable must be one of the partition's. */
  readonly needsVariables?: boolean;
  readonly pattern: Pattern;
  readonly elements: readonly string[];
  /** Those that need no SQL. */
  readonly conditions: Search['conditions'];
  readonly regroup?: Regroup;
}

/** What a surrogate's marks stand for. */
export interface Legend {
  readonly marks: readonly Mark[];
  /** Inner ones first. */
  readonly clauses: readonly Clause[];
}

/** Text of our own, or a stretch of the query's that starts at `from`. */
export type Piece = string | { readonly text: string; readonly from: number };

export function textOf(pieces: readonly Piece[]): string {
  return pieces.map((piece) => (typeof piece === 'string' ? piece : piece.text)).join('');
}

/** Gives the pieces for a construct at the cursor and passes it, or leaves the cursor where it is. */
export type Rewriter = (cursor: Cursor) => Piece[] | undefined;

export function joined(lists: readonly Piece[][], separator: string): Piece[] {
  return lists.flatMap((pieces, i) => (i > 0 ? [separator, ...pieces] : pieces));
}

/** The rest of a cursor's text, with whatever `rewrite` knows replaced. */
export function copy(source: Cursor, rewrite: Rewriter = () => undefined): Piece[] {
  const cursor = source.slice();
  const pieces: Piece[] = [];
  while (!cursor.isDone) {
    const { from, to } = cursor.tokens[cursor.at];
    const gap = cursor.at > source.at ? cursor.text.slice(cursor.tokens[cursor.at - 1].to, from) : ' ';
    const replacement = rewrite(cursor);
    if (!replacement) cursor.at++;
    for (const piece of [gap, ...(replacement ?? [{ text: cursor.text.slice(from, to), from }])]) pieces.push(piece);
  }
  return pieces;
}

/** The parts of the subquery that stands for one pattern. */
export interface Stand {
  readonly targets: readonly Piece[][];
  readonly input: readonly Piece[];
  readonly tests: readonly Piece[][];
  readonly sorts: readonly Piece[][];
}

export class Surrogate {
  readonly marks: Mark[] = [];
  readonly clauses: Clause[] = [];

  /** `aggregates` are the names of the database's aggregate functions. */
  constructor(readonly aggregates: ReadonlySet<string>) {}

  mark(mark: Mark, body: readonly Piece[]): Piece[] {
    return [` (CASE ${MARK} WHEN ${this.marks.push(mark) - 1} THEN `, ...body, ' END) '];
  }

  /** A value that only has to be typed, as a test. */
  typed(mark: Mark, body: readonly Piece[]): Piece[] {
    return [...this.mark(mark, body), 'IS NULL'];
  }

  seesAggregate(cursor: Cursor): boolean {
    const length = cursor.sees('.', 1) ? 3 : 1;
    return (
      cursor.seesName(length - 1) &&
      cursor.sees('(', length) &&
      this.aggregates.has(cursor.peek(length - 1)?.value ?? '')
    );
  }

  /** Its filter ties the call to a subquery of its own, whatever its arguments name. */
  aggregate(mark: Mark, call: readonly Piece[], filter: readonly Piece[] = ['true']): Piece[] {
    return this.mark(mark, [
      '(SELECT ',
      ...call,
      ` FILTER (WHERE ${TERM}.counts AND (`,
      ...filter,
      `)) FROM (SELECT true AS counts) AS ${TERM})`,
    ]);
  }

  /** PARTITION BY's or ORDER BY's item, as a sort key. */
  sort(
    kind: 'partition' | 'order',
    item: Cursor,
    rewrite?: Rewriter,
  ): { key: Piece[]; value: Piece[]; descending: boolean } {
    const rest = item.slice();
    const expression = kind === 'order' ? rest.until('asc', 'desc', 'nulls first', 'nulls last') : rest.until();
    if (expression.isDone) throw rest.expected('a column');
    const value = copy(expression, rewrite);
    return { key: [...this.mark({ kind }, value), ...copy(rest)], value, descending: rest.sees('desc') };
  }

  stand(clause: Clause, { targets, input, tests, sorts }: Stand): Piece[] {
    const own = this.mark({ kind: 'clause', clause: this.clauses.push(clause) - 1 }, ['true']);
    return [
      '(SELECT ',
      ...joined(targets, ', '),
      ' FROM ',
      ...input,
      ' WHERE ',
      ...joined([own, ...tests], ' AND '),
      ...(sorts.length > 0 ? [' ORDER BY ', ...joined(sorts, ', ')] : []),
      ')',
    ];
  }
}
