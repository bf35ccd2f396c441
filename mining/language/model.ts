// CREATE MODEL TYPE name { SHAREDTABLES (tables), task (UDA aggregate, WINDOW TRUE, LEARNS TRUE, PARTABLES (),
// PARAMETERS (options)), ... } CREATE MODEL INSTANCE name AS type [(options)]
import { parseArguments } from './arguments.js';
import { findKeyword, isName, nameOf, split, Statement, type Tokens } from './statement.js';

type Options = Readonly<Record<string, string>>;

export interface Task {
  readonly name: string;
  readonly aggregate: string;
  readonly learns: boolean;
  readonly takesWindow: boolean;
  readonly options: Options;
}

export interface ModelType {
  readonly sharedTables: readonly string[];
  readonly tasks: readonly Task[];
}

const TASK =
  'a task is name (UDA aggregate [, WINDOW TRUE | FALSE] [, LEARNS TRUE | FALSE] [, ' +
  'PARAMETERS (option => value, ...)])';

function after({ tokens }: Statement, keyword: string): Tokens {
  return split(tokens, ';')[0].slice(findKeyword(tokens, keyword) + 1);
}

function optionsOf(statement: Statement, tokens: Tokens): Options {
  const { positional, named } = parseArguments(statement, tokens);
  return positional.length === 0 ? named : statement.fail('write each parameter as option => value', tokens[0]);
}

function parseTask(statement: Statement, [name, group, extra]: Tokens, isFirst: boolean): Task {
  if (!isName(name) || group?.word !== '(' || extra) statement.fail(`syntax error: ${TASK}`, name);
  const task = { name: nameOf(name), aggregate: '', learns: isFirst, takesWindow: true, options: {} };
  for (const [key, value] of split(group.inside ?? [], ',')) {
    const isBoolean = value?.word === 'true' || value?.word === 'false';
    if (key.word === 'uda' && isName(value)) task.aggregate = nameOf(value);
    else if (key.word === 'window' && isBoolean) task.takesWindow = value.word === 'true';
    else if (key.word === 'learns' && isBoolean) task.learns = value.word === 'true';
    else if (key.word === 'parameters' && value?.inside) task.options = optionsOf(statement, value.inside);
    // An aggregate reads any table that its stream's owner can, so these need no declaring.
    else if (key.word !== 'partables' || !value?.inside)
      statement.fail(`syntax error at or near "${key.word}": ${TASK}`, key);
  }
  return task.aggregate ? task : statement.fail(`the task has no UDA: ${TASK}`, name);
}

export function parseModelType(text: string): ModelType {
  const statement = new Statement(text);
  const body = after(statement, 'type').slice(1);
  const parts = split(body.length === 1 ? (body[0].inside ?? body) : body, ',');
  const isShared = ([{ word }]: Tokens): boolean => word === 'sharedtables';
  return {
    sharedTables: parts
      .filter(isShared)
      .flatMap(([, list]) => split(list?.inside ?? [], ',').map(([table]) => nameOf(table))),
    tasks: parts.filter((part) => !isShared(part)).map((part, i) => parseTask(statement, part, i === 0)),
  };
}

/** Any aggregate can stand for a type. */
export function typeOfAggregate(aggregate: string): ModelType {
  return {
    sharedTables: [],
    tasks: ['learn', 'classify', 'apply'].map((name, i) => ({
      name,
      aggregate,
      learns: i === 0,
      takesWindow: true,
      options: {},
    })),
  };
}

export function parseModelInstance(text: string): { type: string; options: Options } {
  const statement = new Statement(text);
  const [type, options] = after(statement, 'instance').slice(2);
  return { type: nameOf(type), options: optionsOf(statement, options?.inside ?? []) };
}
