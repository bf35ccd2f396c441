// A stream's query. PostgreSQL's parser checks it, once what is not PostgreSQL's has been blanked out.
// It is then cut up as text and never printed from a tree, so each expression reaches the server just as it was
// written.
import type { Node, SelectStmt } from '@pgsql/types';
import { hasSqlDetails, parseSync } from 'libpg-query';
import { findNodes, namesOf, targetsOf } from '../../rete/analysis/syntax.js';
import { type Over, parseOver, slideOf } from './over.js';
import { findKeyword, levels, nameOf, type Splice, split, Statement, type Token, type Tokens } from './statement.js';
import { findVerticals, type Vertical } from './verticalize.js';
import { findCalls, isSubquery, type WindowCall } from './window-call.js';

export interface Item {
  /** Without the alias, if it has calls. */
  readonly tokens: Tokens;
  readonly calls: readonly WindowCall[];
  readonly alias: string | undefined;
  /** What it is called without one. */
  readonly name: string;
  /** The columns and subqueries around its calls, whose values come from the row. */
  readonly carried: readonly Splice[];
}

export interface Query {
  readonly statement: Statement;
  readonly items: readonly Item[];
  /** From FROM to the end of WHERE. */
  readonly from: Tokens;
  readonly verticals: readonly Vertical[];
  /** The functions that its items call without OVER. */
  readonly plainCalls: readonly { readonly name: string; readonly start: number }[];
}

const LATER = 'do that in a profile or a query on its output';
const REFUSED: Record<string, string> = {
  group: 'GROUP BY; use OVER (PARTITION BY ...)',
  having: `HAVING; ${LATER}`,
  order: 'ORDER BY outside a window, since it takes rows in order of arrival',
  limit: `LIMIT; ${LATER}`,
  offset: `OFFSET; ${LATER}`,
  fetch: `FETCH; ${LATER}`,
  union: `UNION; ${LATER}`,
  intersect: `INTERSECT; ${LATER}`,
  except: `EXCEPT; ${LATER}`,
  into: 'INTO, since its output is the table of its own name in argus_streams',
};

function windowsOf(tokens: Tokens): Token[] {
  const clause = findKeyword(tokens, 'window');
  const named = clause < 0 ? [] : tokens.slice(clause).filter(({ inside }) => inside);
  return [
    ...named,
    ...levels(tokens).flatMap((level) => level.filter(({ inside }, i) => inside && level[i - 1]?.word === 'over')),
  ];
}

function checkSyntax(statement: Statement, blanks: readonly Pick<Token, 'start' | 'end'>[]): SelectStmt {
  const { text, tokens } = statement;
  const blanked = blanks.map(({ start, end }) => ({
    start,
    end,
    text: ' '.repeat(Buffer.byteLength(text.slice(start, end))),
  }));
  let parsed;
  try {
    parsed = parseSync(statement.print([{ start: 0, end: text.length, word: '' }], blanked)).stmts ?? [];
  } catch (error) {
    return statement.fail((error as Error).message, {
      start: hasSqlDetails(error) ? (error.sqlDetails?.cursorPosition ?? 0) : 0,
    });
  }
  const [{ stmt }] = parsed;
  if (parsed.length > 1 || !stmt || !('SelectStmt' in stmt))
    return statement.fail('a stream is one SELECT', split(tokens, ';').at(1)?.[0] ?? tokens[0]);
  if (stmt.SelectStmt.distinctClause) statement.fail(`a stream cannot have DISTINCT; ${LATER}`, tokens[1]);
  const refused = tokens[
    findKeyword(
      tokens.map((token, i) => (tokens[i - 1]?.word === 'within' ? tokens[i - 1] : token)),
      ...Object.keys(REFUSED),
    )
  ] as Token | undefined;
  return refused ? statement.fail(`a stream cannot have ${REFUSED[refused.word]}`, refused) : stmt.SelectStmt;
}

function defaultName(node: Node): string | undefined {
  if ('TypeCast' in node && node.TypeCast.arg) return defaultName(node.TypeCast.arg);
  return 'FuncCall' in node
    ? namesOf(node.FuncCall.funcname).at(-1)
    : 'CoalesceExpr' in node
      ? 'coalesce'
      : 'CaseExpr' in node
        ? 'case'
        : undefined;
}

function carriedBy(statement: Statement, tokens: Tokens, node: Node): Splice[] {
  const isScalar = (each: Node): boolean => 'SubLink' in each && each.SubLink.testexpr === undefined;
  const found = findNodes(
    [node],
    (each) => 'ColumnRef' in each || isScalar(each),
    (each) => 'SelectStmt' in each || ('FuncCall' in each && each.FuncCall.over !== undefined),
  );
  return found.flatMap((each) => {
    const [location, length] =
      'ColumnRef' in each
        ? [each.ColumnRef.location, 2 * (each.ColumnRef.fields?.length ?? 1) - 1]
        : 'SubLink' in each
          ? [each.SubLink.location, each.SubLink.subLinkType === 'EXPR_SUBLINK' ? 1 : 2]
          : [0, 1];
    const start = statement.startOf(location);
    return levels(tokens).flatMap((level) => {
      const at = level.findIndex((token) => token.start === start && (!token.inside || isSubquery(token)));
      return at < 0
        ? []
        : [{ start, end: level[at + length - 1].end, text: statement.print(level.slice(at, at + length)) }];
    });
  });
}

export function parseQuery(text: string): Query {
  const statement = new Statement(text);
  const [tokens = []] = split(statement.tokens, ';');
  const verticals = findVerticals(statement, tokens);
  const slides = windowsOf(tokens)
    .map(({ inside }) => slideOf(inside ?? []))
    .filter((slide) => slide.length > 0);
  const select = checkSyntax(statement, [
    ...slides.map((slide) => ({ start: slide[0].start, end: slide[slide.length - 1].end })),
    ...verticals.flatMap(({ wrapping }) => wrapping),
  ]);

  const [from, window] = ['from', 'window']
    .map((keyword) => findKeyword(tokens, keyword))
    .map((at) => (at < 0 ? tokens.length : at));
  const windows = new Map<string, Over>();
  for (const [name, , definition] of split(tokens.slice(window + 1), ','))
    windows.set(nameOf(name), parseOver(statement, definition, windows));

  const targets = targetsOf(select);
  const items = split(tokens.slice(tokens[1]?.word === 'all' ? 2 : 1, from), ',').map((written, i): Item => {
    const { name: alias, node } = targets[i];
    const calls = findCalls(statement, written, windows);
    const bare =
      alias === undefined || calls.length === 0 ? written : written.slice(0, written.at(-2)?.word === 'as' ? -2 : -1);
    return {
      tokens: bare,
      calls,
      alias,
      name: defaultName(node) ?? `column${i + 1}`,
      carried: calls.length > 0 ? carriedBy(statement, bare, node) : [],
    };
  });
  if (items.length === 0) statement.fail('a stream must select something', tokens[0]);
  return {
    statement,
    items,
    from: tokens.slice(from, window),
    verticals,
    plainCalls: plainCalls(select.targetList).map(({ name, location }) => ({
      name,
      start: statement.startOf(location),
    })),
  };
}

/** The functions called without OVER, outside subqueries. */
export function plainCalls(tree: unknown): { name: string; location?: number }[] {
  return findNodes(
    tree,
    (node) => 'FuncCall' in node,
    (node) => 'SelectStmt' in node,
  ).flatMap((node) => {
    if (!('FuncCall' in node)) return [];
    const { funcname, over, args, location } = node.FuncCall;
    return [...(over ? [] : [{ name: namesOf(funcname).at(-1) ?? '', location }]), ...plainCalls(args)];
  });
}
