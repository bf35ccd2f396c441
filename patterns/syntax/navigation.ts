// The expressions of MEASURES and DEFINE: pattern variables, navigation, aggregates, CLASSIFIER and MATCH_NUMBER.
import { newest, type Step } from '../core/rule.js';
import type { Cursor } from './cursor.js';
import { MAX_REPEAT, variableOf } from './pattern.js';
import { copy, type Piece, type Rewriter, ROWS, type Surrogate } from './surrogate.js';

type Names = readonly string[] | null;

/** The variable that the columns inside a navigation or an aggregate belong to, once one is met. */
interface Subject {
  names?: Names;
}

/** With the names that Snowflake has for them. Before OVER, those are window functions. */
const NAVIGATIONS = new Map([
  ['first', 'first'],
  ['last', 'last'],
  ['prev', 'prev'],
  ['next', 'next'],
  ['first_value', 'first'],
  ['last_value', 'last'],
  ['lag', 'prev'],
  ['lead', 'next'],
]);

function navigationAt(cursor: Cursor): string | undefined {
  const { kind, value = '' } = cursor.peek() ?? {};
  if (kind !== 'word' || !cursor.sees('(', 1)) return undefined;
  return cursor.sees('over', (cursor.partners.get(cursor.at + 1) ?? 0) + 1 - cursor.at)
    ? undefined
    : NAVIGATIONS.get(value);
}

const seesAny = (cursor: Cursor, ...navigations: string[]): boolean => navigations.includes(navigationAt(cursor) ?? '');

export class Navigation {
  /** `variables` has the members of each variable and subset. `time` is the first key of ORDER BY. */
  constructor(
    readonly surrogate: Surrogate,
    readonly variables: ReadonlyMap<string, readonly string[]>,
    readonly rename: Rewriter,
    readonly allowsFinal: boolean,
    readonly time?: Piece[],
  ) {}

  expression(cursor: Cursor): Piece[] {
    if (cursor.isDone) throw cursor.expected('an expression');
    return copy(cursor, (at) => this.#outside(at));
  }

  members(cursor: Cursor): readonly string[] {
    const token = cursor.name('a pattern variable');
    const names = this.variables.get(variableOf(token));
    if (!names)
      throw cursor.fault(
        `the pattern has no variable ${variableOf(token)}; it has ${[...this.variables.keys()].join(', ')}`,
        token.from,
      );
    return names;
  }

  #pick(step: Step, offset: number, final: boolean, body: Piece[]): Piece[] {
    return this.surrogate.mark({ kind: 'pick', path: [step], offset, reach: offset, final }, body);
  }

  /** A column of a variable, or CLASSIFIER. */
  #leaf(cursor: Cursor): { names: Names | undefined; body: Piece[] } | undefined {
    if (cursor.sees('classifier (')) {
      cursor.skip();
      const inside = cursor.parentheses();
      const names = inside.isDone ? undefined : this.members(inside);
      inside.expectEnd('")"');
      return { names, body: this.surrogate.mark({ kind: 'classifier' }, ['NULL::text']) };
    }
    const token = cursor.peek();
    if (
      !token ||
      !cursor.seesName() ||
      !cursor.sees('.', 1) ||
      cursor.sees('(', 3) ||
      !this.variables.has(variableOf(token))
    )
      return undefined;
    const names = this.members(cursor);
    cursor.skip();
    cursor.name('a column');
    return { names, body: [`${ROWS}.`, ...copy(cursor.slice(cursor.at - 1, cursor.at))] };
  }

  #seesOperation(cursor: Cursor): boolean {
    return navigationAt(cursor) !== undefined || this.surrogate.seesAggregate(cursor);
  }

  /** Passes RUNNING or FINAL. */
  #isFinal(cursor: Cursor): boolean {
    if (!(cursor.sees('running') || cursor.sees('final')) || !this.#seesOperation(cursor.slice(cursor.at + 1)))
      return false;
    if (cursor.sees('final') && !this.allowsFinal)
      throw cursor.fault('FINAL cannot be used in DEFINE, where the match is not finished; remove it');
    return cursor.name('').value === 'final';
  }

  #plain(cursor: Cursor): Piece[] | undefined {
    if (cursor.accept('match_number ( )')) return this.surrogate.mark({ kind: 'number' }, ['NULL::bigint']);
    if (!cursor.sees('( select') && !cursor.sees('( with')) return this.rename(cursor);
    // A subquery's aggregates are its own.
    return [
      '(',
      ...copy(cursor.parentheses(), (at) => (at.sees('.', -1) ? undefined : (this.#reference(at) ?? this.rename(at)))),
      ')',
    ];
  }

  #reference(cursor: Cursor): Piece[] | undefined {
    const leaf = this.#leaf(cursor);
    return leaf && this.#pick(newest(leaf.names ?? null), 0, false, leaf.body);
  }

  #outside(cursor: Cursor): Piece[] | undefined {
    if (cursor.sees('.', -1)) return undefined;
    if (cursor.accept('match_sequence_number ( )'))
      return this.surrogate.aggregate(
        { kind: 'aggregate', path: [], each: { names: null, inside: [] }, final: false },
        ['count(*)'],
      );
    if (this.time && cursor.accept('match_rowtime ( )')) return this.#pick(newest(null), 0, false, this.time);
    const final = this.#isFinal(cursor);
    if (seesAny(cursor, 'first', 'last')) return this.#logical(cursor, 0, final);
    if (seesAny(cursor, 'prev', 'next')) return this.#physical(cursor);
    return this.surrogate.seesAggregate(cursor)
      ? this.#aggregate(cursor, final)
      : (this.#reference(cursor) ?? this.#plain(cursor));
  }

  #inside(source: Cursor, subject: Subject): Piece[] {
    return copy(source, (cursor) => {
      if (cursor.sees('.', -1)) return undefined;
      if (this.#seesOperation(cursor))
        throw cursor.fault(
          'navigations and aggregates cannot be nested, except for FIRST or LAST directly inside PREV or NEXT',
        );
      const { offset } = cursor;
      const leaf = this.#leaf(cursor);
      if (!leaf) return this.#plain(cursor);
      if (leaf.names && (subject.names ??= leaf.names) !== leaf.names)
        throw cursor.fault('the columns inside one navigation or aggregate must all be of one variable', offset);
      return leaf.body;
    });
  }

  /** Passes a call with an expression and perhaps a count. */
  #call(cursor: Cursor, usual: number): { name: string; operand: Cursor; count: number } {
    const name = navigationAt(cursor) ?? '';
    cursor.skip();
    const inside = cursor.parentheses();
    const operand = inside.until(',');
    if (operand.isDone) throw inside.expected('an expression');
    const count = inside.accept(',') ? inside.wholeNumber(MAX_REPEAT) : usual;
    inside.expectEnd('")"');
    return { name, operand, count };
  }

  #logical(cursor: Cursor, offset: number, final: boolean): Piece[] {
    const { name, operand, count } = this.#call(cursor, 0);
    const subject: Subject = {};
    const body = this.#inside(operand, subject);
    return this.#pick(
      { names: subject.names ?? null, from: name === 'first' ? 'first' : 'last', offset: count },
      offset,
      final,
      body,
    );
  }

  #physical(cursor: Cursor): Piece[] {
    const { name, operand, count } = this.#call(cursor, 1);
    const offset = name === 'prev' ? 0 - count : count;
    const final = this.#isFinal(operand);
    if (seesAny(operand, 'first', 'last')) {
      const pieces = this.#logical(operand, offset, final);
      operand.expectEnd('"," or ")"');
      return pieces;
    }
    const subject: Subject = {};
    const body = this.#inside(operand, subject);
    return this.#pick(newest(subject.names ?? null), offset, false, body);
  }

  #aggregate(cursor: Cursor, final: boolean): Piece[] {
    const name = copy(cursor.slice(cursor.at, (cursor.at += cursor.sees('.', 1) ? 3 : 1)));
    const inside = cursor.parentheses();
    const subject: Subject = {};
    const isOfRows = inside.sees('. *', 1) && inside.end === inside.at + 3;
    if (isOfRows) subject.names = this.members(inside);
    const call = [...name, '(', ...(isOfRows || inside.isDone ? ['*'] : this.#inside(inside, subject)), ')'];
    if (cursor.sees('within group ('))
      throw cursor.fault(
        'WITHIN GROUP cannot be used in a pattern; aggregate the output of ALL ROWS PER MATCH instead',
      );
    const filter = cursor.sees('filter (') && cursor.accept('filter') ? cursor.parentheses() : undefined;
    filter?.expect('where');
    const test = filter && this.#inside(filter, subject);
    return this.surrogate.aggregate(
      { kind: 'aggregate', path: [], each: { names: subject.names ?? null, inside: [] }, final },
      call,
      test,
    );
  }
}
