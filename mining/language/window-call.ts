// A call with OVER, as it is written.
import { type Argument, parseArguments } from './arguments.js';
import { type Over, parseOver } from './over.js';
import { nameOf, type Statement, type Token, type Tokens } from './statement.js';

export interface WindowCall {
  readonly start: number;
  readonly end: number;
  /** A model instance or a schema. */
  readonly qualifier: string | null;
  readonly name: string;
  readonly star: boolean;
  readonly distinct: boolean;
  readonly positional: readonly Argument[];
  /** The expressions of its named arguments. */
  readonly named: Readonly<Record<string, string>>;
  readonly filter: string | null;
  readonly over: Over;
}

function parseCall(statement: Statement, tokens: Tokens, over: number, windows: ReadonlyMap<string, Over>): WindowCall {
  const hasFilter = tokens[over - 2]?.word === 'filter' && tokens[over - 1].inside?.[0]?.word === 'where';
  const at = over - (hasFilter ? 4 : 2);
  if (tokens[at].word === 'group') statement.fail('an aggregate WITHIN GROUP cannot have OVER', tokens[at]);
  const qualifier = tokens[at - 1]?.word === '.' ? tokens[at - 2] : undefined;
  const inside = tokens[at + 1].inside ?? [];
  const [star, distinct] = ['*', 'distinct'].map((word) => inside[0]?.word === word);
  return {
    start: (qualifier ?? tokens[at]).start,
    end: tokens[over + 1].end,
    qualifier: qualifier ? nameOf(qualifier) : null,
    name: nameOf(tokens[at]),
    star,
    distinct,
    ...parseArguments(statement, inside.slice(star || distinct || inside[0]?.word === 'all' ? 1 : 0)),
    filter: hasFilter ? statement.print(tokens[over - 1].inside?.slice(1) ?? []) : null,
    over: parseOver(statement, tokens[over + 1], windows),
  };
}

export function isSubquery({ inside }: Token): boolean {
  return ['select', 'with', 'values'].includes(inside?.[0]?.word ?? '');
}

/** The calls in an expression, in order. Those in a subquery are PostgreSQL's own affair. */
export function findCalls(statement: Statement, tokens: Tokens, windows: ReadonlyMap<string, Over>): WindowCall[] {
  const calls = tokens
    .flatMap((token, i) => {
      if (token.word === 'over' && tokens[i - 1]?.inside && i + 1 < tokens.length)
        return [parseCall(statement, tokens, i, windows)];
      return token.inside && !isSubquery(token) ? findCalls(statement, token.inside, windows) : [];
    })
    .sort((a, b) => a.start - b.start);
  const nested = calls.find(({ start }, i) => i > 0 && start < calls[i - 1].end);
  return nested
    ? statement.fail('window calls cannot be nested; put the outer one in a second stream that reads this one', nested)
    : calls;
}
