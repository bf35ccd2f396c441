// WINDOW AGGREGATE name(parameters): type { TABLE state(columns); INITIALIZE: {...} ITERATE: {...} EXPIRE: {...}
// TERMINATE: {...} }
import { identifier } from '../../common/text.js';
import { isName, levels, nameOf, type Splice, split, Statement, type Tokens } from './statement.js';

const ROUTINES = ['initialize', 'iterate', 'expire', 'terminate'] as const;
export type Routine = (typeof ROUTINES)[number];

export interface Field {
  readonly name: string;
  readonly type: string;
}

export interface SqlAggregate {
  readonly name: string;
  readonly parameters: readonly Field[];
  readonly returns: readonly Field[];
  readonly returnsTable: boolean;
  /** `columns` is as in CREATE TABLE. */
  readonly tables: readonly { readonly name: string; readonly columns: string }[];
  /** PL/pgSQL, in which `INSERT INTO RETURN` adds to the variable `_returned`. */
  readonly routines: Readonly<Partial<Record<Routine, string>>>;
}

const SYNTAX =
  'write WINDOW AGGREGATE name(parameter type): type { TABLE state(column type); INITIALIZE: { ... } ITERATE: ' +
  '{ ... } EXPIRE: { ... } TERMINATE: { ... } }';

function fieldsOf(statement: Statement, tokens: Tokens): Field[] {
  return split(tokens, ',').map(([name, ...type]) =>
    isName(name) && type.length > 0
      ? { name: nameOf(name), type: statement.print(type) }
      : statement.fail('expected a name and a type', name),
  );
}

function returning(returns: readonly Field[], query: string): string {
  const values = returns.map(({ type }, i) => `CAST(CAST(_r._${i} AS ${type}) AS text)`);
  return `_returned := _returned || (SELECT coalesce(jsonb_agg(ARRAY[${values.join(', ')}]), '[]')
                                     FROM (${query}) AS _r (${returns.map((_, i) => `_${i}`).join(', ')}));`;
}

function lowerRoutine(statement: Statement, tokens: Tokens, returns: readonly Field[], isExpire: boolean): string {
  const splices = levels(tokens).flatMap((level) =>
    level.flatMap((token, i): Splice[] => {
      if (token.word === 'sqlcode')
        return [{ start: token.start, end: token.end, text: '(CASE WHEN FOUND THEN 0 ELSE 100 END)' }];
      if (token.word !== 'oldest' || level[i + 1]?.inside?.length !== 0) return [];
      return isExpire
        ? [{ start: token.start, end: level[i + 1].end, text: '_oldest' }]
        : statement.fail('oldest() is the row that leaves the window, so only EXPIRE can use it', token);
    }),
  );
  return split(tokens, ';')
    .map((each) => {
      const at = each.findIndex(
        (_, i) =>
          each
            .slice(i, i + 3)
            .map(({ word }) => word)
            .join(' ') === 'insert into return',
      );
      return at < 0
        ? `${statement.print(each, splices)};`
        : [
            statement.print(each.slice(0, at), splices),
            returning(returns, statement.print(each.slice(at + 3), splices)),
          ].join(' ');
    })
    .join('\n');
}

export function parseSqlAggregate(text: string): SqlAggregate {
  const statement = new Statement(text);
  const [tokens] = split(statement.tokens, ';');
  const [name, parameters, colon, ...rest] = tokens.slice(tokens.findIndex(({ word }) => word === 'aggregate') + 1);
  const body = rest.pop();
  if (parameters?.word !== '(' || ![':', 'returns'].includes(colon?.word) || rest.length === 0 || body?.word !== '{')
    return statement.fail(`syntax error: ${SYNTAX}`, colon ?? name);
  const table = rest.length === (rest[0].word === 'table' ? 2 : 1) ? rest[rest.length - 1].inside : undefined;
  const returns = table ? fieldsOf(statement, table) : [{ name: nameOf(name), type: statement.print(rest) }];

  const [tables, routines, parts] = [
    [] as SqlAggregate['tables'][number][],
    {} as Partial<Record<Routine, string>>,
    (body.inside ?? []).filter(({ word }) => word !== ';' && word !== ':'),
  ];
  for (let at = 0; at < parts.length; at++) {
    if (parts[at].word === 'table' && isName(parts[at + 1]) && parts[at + 2]?.word === '(') {
      tables.push({ name: nameOf(parts[at + 1]), columns: statement.print([parts[at + 2]]) });
      at += 2;
      continue;
    }
    // Several routines may share one block.
    const block = parts.findIndex(({ word }, i) => i > at && word === '{');
    for (const label of parts.slice(at, block < 0 ? at + 1 : block)) {
      const routine = ROUTINES.find((each) => each === label.word);
      if (!routine || block < 0 || routine in routines)
        return statement.fail(`syntax error at or near "${label.word}": ${SYNTAX}`, label);
      routines[routine] = lowerRoutine(statement, parts[block].inside ?? [], returns, routine === 'expire');
    }
    at = block;
  }
  if (routines.initialize === undefined && routines.iterate === undefined)
    statement.fail(`an aggregate needs INITIALIZE or ITERATE: ${SYNTAX}`, body);
  if (!Object.values(routines).some((routine) => routine.includes('_returned :=')) && tables.length > 0) {
    routines.terminate = `${routines.terminate ?? ''}
      ${returning(returns, `SELECT * FROM ${identifier(tables[0].name)}`)}`;
  }
  return {
    name: nameOf(name),
    parameters: fieldsOf(statement, parameters.inside ?? []),
    returns,
    returnsTable: table !== undefined,
    tables,
    routines,
  };
}
