// `TABLE (verticalize(a, b)) AS v` in FROM: a row for each argument, with its `column`, `value` and `position`.
import { identifier, literal } from '../../common/text.js';
import { type Argument, argumentOf } from './arguments.js';
import { isName, nameOf, type Splice, split, type Statement, type Token, type Tokens } from './statement.js';

export interface Vertical {
  readonly start: number;
  readonly end: number;
  /** The word TABLE and its brackets, which PostgreSQL does not know. */
  readonly wrapping: readonly Pick<Token, 'start' | 'end'>[];
  readonly arguments: readonly Argument[];
  readonly alias: string;
  /** The names of its three columns. */
  readonly columns: readonly string[];
}

const COLUMNS = ['column', 'value', 'position'];
const NO_ALIAS = /^(where|window|on|using|join|cross|left|inner|natural)$/;

export function findVerticals(statement: Statement, tokens: Tokens): Vertical[] {
  return tokens.flatMap((token, i) => {
    const group = tokens[i + 1] as Token | undefined;
    const isWrapped = token.word === 'table' && group?.inside?.[0]?.word === 'verticalize';
    if (!group?.inside || !(isWrapped || token.word === 'verticalize')) return [];
    const args = split((isWrapped ? group.inside[1]?.inside : group.inside) ?? [], ',').map((argument) =>
      argumentOf(statement, argument),
    );
    if (args.length === 0) statement.fail('verticalize needs at least one column', token);
    const [name, list] = tokens.slice(i + (tokens[i + 2]?.word === 'as' ? 3 : 2));
    const alias = isName(name) && !NO_ALIAS.test(name.word) ? name : undefined;
    const given = alias && list?.inside ? split(list.inside, ',').map(([column]) => nameOf(column)) : [];
    return [
      {
        start: (tokens[i - 1]?.word === 'lateral' ? tokens[i - 1] : token).start,
        end: (given.length > 0 ? list : (alias ?? group)).end,
        wrapping: isWrapped
          ? [
              { start: token.start, end: group.start + 1 },
              { start: group.end - 1, end: group.end },
            ]
          : [],
        arguments: args,
        alias: alias ? nameOf(alias) : 'verticalize',
        columns: COLUMNS.map((column, at) => given[at] ?? column),
      },
    ];
  });
}

export function lowerVertical(
  { start, end, alias, columns }: Vertical,
  args: readonly Argument[],
  asText: boolean,
): Splice {
  const rows = args.map(
    ({ name, expression }, i) =>
      `(${literal(name)}, ${asText ? `CAST((${expression}) AS pg_catalog.text)` : `(${expression})`}, ${i + 1})`,
  );
  return {
    start,
    end,
    text: `LATERAL (VALUES ${rows.join(', ')}) AS ${identifier(alias)} (${columns.map(identifier).join(', ')})`,
  };
}
