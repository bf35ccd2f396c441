// The expressions of K*SQL: paths through labels, aggregates over occurrences, and the tests of nested words.
import { newest, type Place, type Step } from '../core/rule.js';
import type { Cursor } from './cursor.js';
import type { Outline } from './outline.js';
import { MAX_REPEAT, variableOf } from './pattern.js';
import { copy, type Piece, type Rewriter, ROWS, type Surrogate } from './surrogate.js';

interface Hop {
  readonly name: string;
  readonly how: 'plain' | 'first' | 'last' | 'prev';
  readonly count: number;
  readonly offset: number;
}

export interface Path {
  readonly hops: readonly Hop[];
  readonly isAggregated: boolean;
}

const TOKEN_TYPES = { open: 'open', close: 'close', attribute: 'attr' };

const stepOf = ({ name, how, count }: Hop): Step => ({
  names: [name],
  from: how === 'first' ? 'first' : 'last',
  offset: count,
});
const isChosen = ({ how }: Hop): boolean => how === 'first' || how === 'last';

export function placeOf(hops: readonly Hop[]): Place {
  return { names: hops.slice(-1).map(({ name }) => name), inside: hops.slice(0, -1).map(({ name }) => name) };
}

/** The hops before any FIRST or LAST. */
export function plainHops({ hops }: Path): readonly Hop[] {
  return hops.some(isChosen) ? hops.slice(0, hops.findIndex(isChosen)) : hops;
}

export class Paths {
  /** Those met since this was last emptied. */
  seen: Path[] = [];
  #isAggregating = false;
  /** How many hops of each path in an aggregate lead to the one occurrence that it ranges within. */
  #scope = 0;

  constructor(
    readonly surrogate: Surrogate,
    readonly outline: Outline,
    readonly elements: ReadonlySet<string>,
    readonly rename: Rewriter,
  ) {}

  expression(cursor: Cursor): Piece[] {
    if (cursor.isDone) throw cursor.expected('an expression');
    return copy(cursor, (at) => (at.sees('.', -1) ? undefined : (this.#construct(at) ?? this.rename(at))));
  }

  #seesHop(cursor: Cursor): boolean {
    const token = cursor.peek();
    return (
      ['first (', 'last (', 'prev ('].some((call) => cursor.sees(call)) ||
      (!!token && cursor.seesName() && !cursor.sees('(', 1) && this.outline.spots(variableOf(token)).length > 0)
    );
  }

  #hop(cursor: Cursor, before: readonly Hop[]): Hop {
    const how = cursor.sees('(', 1) ? (cursor.name('').value as Hop['how']) : 'plain';
    const inside = how === 'plain' ? cursor : cursor.parentheses();
    const token = inside.name('a variable or a label');
    const name = variableOf(token);
    if (
      this.outline.spots(
        name,
        before.map((hop) => hop.name),
      ).length === 0
    ) {
      throw cursor.fault(
        before.length > 0
          ? `the pattern has no ${name} inside ${before.map((hop) => hop.name).join('.')}`
          : `the pattern has no ${name}; it has ${this.outline.names.join(', ')}`,
        token.from,
      );
    }
    const count = (how === 'first' || how === 'last') && inside.accept(',') ? inside.wholeNumber(MAX_REPEAT) : 0;
    if (how !== 'plain') inside.expectEnd('")"');
    return { name, how, count, offset: token.from };
  }

  /** Passes a path, up to the dot before its column if it has one. */
  hops(cursor: Cursor): Hop[] {
    const hops = [this.#hop(cursor, [])];
    const isLabel = (): boolean => this.outline.spots(hops[hops.length - 1].name)[0].node.kind === 'label';
    while (isLabel() && cursor.accept('.')) {
      if (!this.#seesHop(cursor)) throw cursor.expected(`a variable inside the label ${hops[hops.length - 1].name}`);
      hops.push(this.#hop(cursor, hops));
    }
    this.seen.push({ hops, isAggregated: this.#isAggregating });
    return hops;
  }

  /** The rows of a fixed-shape name, and which of them the hops after it lead to. */
  position(cursor: Cursor, [whole, ...rest]: readonly Hop[], purpose: string): { rows: string[]; index: number } {
    const rows = this.outline.shape(whole.name, this.elements);
    if (!rows)
      throw cursor.fault(
        `${purpose} needs ${whole.name} to be one row, or a label of unquantified one-row variables; ` +
          `for an earlier occurrence, use LAST(${whole.name}, 1)`,
        whole.offset,
      );
    const { name, how, count, offset } = rest.at(-1) ?? { ...whole, how: 'plain', count: 0 };
    const index = [...rows.keys()].filter((i) => rows[i] === name).at(how === 'first' ? count : -1 - count);
    if (index === undefined || rest.length > 1 || how === 'prev')
      throw cursor.fault(`${purpose} needs one variable of ${whole.name} after it`, offset);
    return { rows, index };
  }

  #column(cursor: Cursor, written: readonly Hop[], column: readonly Piece[]): Piece[] {
    const last = written[written.length - 1];
    if (this.outline.spots(last.name)[0].node.kind === 'label')
      throw cursor.fault(`${last.name} is a label, and has no columns; name a variable inside it`, last.offset);
    const hops = written.map((hop, i): Hop => (i < this.#scope ? { ...hop, how: 'plain', count: 0 } : hop));
    const body = [`${ROWS}.`, ...column];
    const at = hops.findIndex(({ how }) => how === 'prev');
    if (at < 0)
      return this.surrogate.mark({ kind: 'pick', path: hops.map(stepOf), offset: 0, reach: 0, final: false }, body);
    const { rows, index } = this.position(cursor, hops.slice(at), 'PREV');
    const firstRow: Step[] = at < hops.length - 1 ? [{ names: null, from: 'first', offset: 0 }] : [];
    return this.surrogate.mark(
      {
        kind: 'pick',
        path: [...hops.slice(0, at).map(stepOf), newest([hops[at].name]), ...firstRow],
        offset: index - rows.length,
        reach: -rows.length,
        final: false,
      },
      body,
    );
  }

  /** Passes `= open(...)` and the like. */
  #tokenTest(cursor: Cursor, hops: readonly Hop[]): Piece[] {
    const isNegated = cursor.accept('< >') || cursor.accept('! =');
    if (!isNegated && !cursor.accept('=')) throw cursor.expected('"." and a column, or "= open(...)"');
    const [test, type] = Object.entries(TOKEN_TYPES).find(([name]) => cursor.accept(name)) ?? [];
    if (!test) throw cursor.expected('open, close or attribute');
    const inside = cursor.parentheses();
    const values = inside.list('a name in quotes');
    const extra = values.at(test === 'attribute' ? 2 : 1);
    if (extra) throw extra.fault(`${test} takes no more arguments`);
    const tests = values.flatMap((value, i) => [
      ' AND ',
      ...this.#column(cursor, hops, [i === 0 ? 'token' : 'value']),
      '= (',
      ...this.expression(value),
      ')',
    ]);
    return [isNegated ? '(NOT (' : '((', ...this.#column(cursor, hops, ['type']), `= '${type}'`, ...tests, '))'];
  }

  #seesPath(cursor: Cursor): boolean {
    const isTest = ['=', '< >', '! ='].some((sign) =>
      Object.keys(TOKEN_TYPES).some((test) => cursor.sees(`${sign} ${test} (`, 1)),
    );
    return (
      this.#seesHop(cursor) &&
      (isTest ||
        cursor.sees('(', 1) ||
        (cursor.sees('.', 1) && (!cursor.sees('(', 3) || this.#seesHop(cursor.slice(cursor.at + 2)))))
    );
  }

  #construct(cursor: Cursor): Piece[] | undefined {
    if (cursor.sees('iselement ('))
      throw cursor.fault('isElement must stand on its own in WHERE, joined to the rest by AND');
    if (cursor.sees('int (') && cursor.accept('int'))
      return ['CAST((', ...this.expression(cursor.parentheses()), ') AS integer)'];
    if (!this.#seesPath(cursor)) return this.surrogate.seesAggregate(cursor) ? this.#aggregate(cursor) : undefined;
    const hops = this.hops(cursor);
    if (!cursor.accept('.')) return this.#tokenTest(cursor, hops);
    cursor.name('a column');
    return this.#column(cursor, hops, copy(cursor.slice(cursor.at - 1, cursor.at)));
  }

  /** An aggregate's arguments. `COUNT(R)` counts occurrences. */
  #terms(source: Cursor): Piece[] {
    const [inside, before] = [source.slice(), this.seen.length];
    if (this.#seesHop(inside)) {
      this.hops(inside);
      if (inside.isDone) return ['*'];
    }
    this.seen.length = before;
    return this.expression(source);
  }

  #aggregate(cursor: Cursor): Piece[] {
    if (this.#isAggregating) throw cursor.fault('aggregates cannot be nested');
    const name = copy(cursor.slice(cursor.at, (cursor.at += cursor.sees('.', 1) ? 3 : 1)));
    const [inside, before] = [cursor.parentheses(), this.seen.length];
    this.#isAggregating = true;
    let terms = this.#terms(inside);
    const paths = this.seen.slice(before);
    let each = paths.map(plainHops).reduce((deepest, hops) => (this.#isDeeper(hops, deepest) ? hops : deepest), []);
    let path: Step[] = [];
    if (each.length === 0 && paths.length > 0) {
      // As in COUNT(LAST(R).L): it ranges within one occurrence.
      const [{ hops }] = paths;
      const scope = hops.findLastIndex(isChosen) + 1;
      const prefix = (other: readonly Hop[]): string => JSON.stringify(other.slice(0, scope).map(stepOf));
      if (scope === hops.length || paths.some((other) => prefix(other.hops) !== prefix(hops)))
        throw inside.fault('an aggregate needs a variable or label to range over, with no FIRST or LAST around it');
      [path, each, this.#scope] = [hops.slice(0, scope).map(stepOf), hops, scope];
      terms = this.#terms(inside);
    }
    [this.#isAggregating, this.#scope] = [false, 0];
    return this.surrogate.aggregate(
      { kind: 'aggregate', path, each: each.length > 0 ? placeOf(each) : { names: null, inside: [] }, final: false },
      [...name, '(', ...terms, ')'],
    );
  }

  /** Of two that are equally deep in the pattern, the later. */
  #isDeeper(hops: readonly Hop[], than: readonly Hop[]): boolean {
    const [a, b] = [hops, than].map(
      (each) => each.length > 0 && this.outline.spots(each[each.length - 1].name, placeOf(each).inside).at(-1),
    );
    return !!a && (!b || a.labels.length > b.labels.length || (a.labels.length === b.labels.length && a.ends > b.ends));
  }
}
