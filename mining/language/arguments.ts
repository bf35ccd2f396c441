import { isName, nameOf, split, type Statement, type Tokens } from './statement.js';

export interface Argument {
  readonly expression: string;
  /** The column's name, or the expression's text. */
  readonly name: string;
}

export function argumentOf(statement: Statement, tokens: Tokens): Argument {
  const expression = statement.print(tokens);
  const isColumn = tokens.every((token, i) => (i % 2 === 0 ? isName(token) : token.word === '.'));
  return { expression, name: isColumn ? nameOf(tokens[tokens.length - 1]) : expression };
}

export function parseArguments(
  statement: Statement,
  tokens: Tokens,
): { positional: Argument[]; named: Record<string, string> } {
  const [positional, named] = [[] as Argument[], new Map<string, string>()];
  for (const argument of split(tokens, ',')) {
    const order = argument.find(({ word }, i) => word === 'order' && argument[i + 1]?.word === 'by');
    if (order)
      statement.fail(
        'an aggregate takes its rows in order of arrival, so it cannot have ORDER BY among its arguments',
        order,
      );
    if (['=>', ':='].includes(argument[1]?.word)) {
      if (named.has(nameOf(argument[0])))
        statement.fail(`the option "${nameOf(argument[0])}" is given twice`, argument[0]);
      named.set(nameOf(argument[0]), statement.print(argument.slice(2)));
    } else if (named.size > 0) statement.fail('a positional argument cannot follow a named one', argument[0]);
    else positional.push(argumentOf(statement, argument));
  }
  return { positional, named: Object.fromEntries(named) };
}
