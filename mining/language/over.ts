// What stands between the brackets of OVER or WINDOW.
import { type Argument, argumentOf } from './arguments.js';
import { findKeyword, isName, nameOf, split, type Statement, type Token, type Tokens } from './statement.js';

/** Expressions are kept as their text. */
export interface Over {
  readonly partition: readonly Argument[];
  /** `direction` is such as `DESC NULLS LAST`. */
  readonly order: readonly { readonly expression: string; readonly direction: string }[];
  readonly frame: 'rows' | 'range' | null;
  /** Null if unbounded. */
  readonly preceding: string | null;
  readonly slide: string | null;
}

const SYNTAX =
  'a window is OVER ([PARTITION BY ...] [ORDER BY ...] [ROWS n PRECEDING | RANGE interval PRECEDING] ' +
  '[SLIDE n | interval])';

/** A column named slide follows BY, a comma or an operator. */
export function slideOf(tokens: Tokens): Tokens {
  const at = tokens.findLastIndex(
    ({ word }, i) => word === 'slide' && !/^(by|[-+*/%,.|<>=]+)$/.test(tokens[i - 1]?.word ?? ''),
  );
  return at < 0 ? [] : tokens.slice(at);
}

function parseFrame(statement: Statement, [unit, ...rest]: Tokens): Pick<Over, 'frame' | 'preceding'> {
  const words = (tokens: Tokens): string => tokens.map(({ word }) => word).join(' ');
  const bound = rest[0]?.word === 'between' && words(rest.slice(-3)) === 'and current row' ? rest.slice(1, -3) : rest;
  const frame = unit.word === 'rows' ? 'rows' : 'range';
  if (unit.word !== 'groups' && words(bound) === 'current row') return { frame, preceding: '0' };
  if (unit.word === 'groups' || bound[0]?.word === 'between' || bound.at(-1)?.word !== 'preceding')
    statement.fail(`a stream's window ends at the current row: ${SYNTAX}`, unit);
  return { frame, preceding: bound[0].word === 'unbounded' ? null : statement.print(bound.slice(0, -1)) };
}

function parseOrder(statement: Statement, tokens: Tokens): Over['order'][number] {
  const at = findKeyword(tokens, 'asc', 'desc', 'nulls');
  return at < 0
    ? { expression: statement.print(tokens), direction: '' }
    : { expression: statement.print(tokens.slice(0, at)), direction: statement.print(tokens.slice(at)) };
}

/** `window` is a group in brackets, or a name. PostgreSQL's parser has passed all but its SLIDE. */
export function parseOver(statement: Statement, window: Token, named: ReadonlyMap<string, Over>): Over {
  const slide = slideOf(window.inside ?? []);
  if (slide.length === 1) statement.fail(`SLIDE needs a size: ${SYNTAX}`, slide[0]);
  const misplaced = findKeyword(slide, 'rows', 'range', 'partition', 'order');
  if (misplaced >= 0) statement.fail(`syntax error at or near "${slide[misplaced].word}": ${SYNTAX}`, slide[misplaced]);
  let rest = window.inside?.slice(0, window.inside.length - slide.length) ?? [window];
  const cut = (at: number): Tokens => {
    const tail = at < 0 ? [] : rest.slice(at);
    rest = rest.slice(0, rest.length - tail.length);
    return tail;
  };
  const frame = cut(
    rest.findLastIndex(
      ({ word }, i) => /^(rows|range|groups)$/.test(word) && !/^(by|[,.])$/.test(rest[i - 1]?.word ?? ''),
    ),
  );
  const [order, partition] = ['order', 'partition'].map((clause) =>
    split(cut(rest.findIndex(({ word }, i) => word === clause && rest[i + 1]?.word === 'by')).slice(2), ','),
  );
  const base = isName(rest[0])
    ? (named.get(nameOf(rest[0])) ?? statement.fail(`window "${nameOf(rest[0])}" does not exist`, rest[0]))
    : undefined;
  return {
    partition:
      partition.length > 0 ? partition.map((tokens) => argumentOf(statement, tokens)) : (base?.partition ?? []),
    order: order.length > 0 ? order.map((tokens) => parseOrder(statement, tokens)) : (base?.order ?? []),
    ...(frame.length > 0
      ? parseFrame(statement, frame)
      : { frame: base?.frame ?? null, preceding: base?.preceding ?? null }),
    slide: slide.length > 0 ? statement.print(slide.slice(1)) : (base?.slide ?? null),
  };
}
