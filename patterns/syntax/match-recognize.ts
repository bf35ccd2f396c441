// SQL:2016's MATCH_RECOGNIZE, wherever a query has it.
import { nodesOf, ONE_ROW, type Reporting, type Skip } from '../core/rule.js';
import type { Cursor } from './cursor.js';
import { type InputItem, parseInput, renaming } from './input.js';
import { Navigation } from './navigation.js';
import { group, variableOf } from './pattern.js';
import { copy, type Piece, ROWS, type Surrogate } from './surrogate.js';
import { target } from './target.js';
import { parseWithin } from './within.js';

const AFTER_MEASURES = ['one row', 'all rows', 'after match', 'pattern ('];
const MISSPELT_PATTERN = /^p[aetrn]{3,7}s?$/;
/** Words that may follow a table, and so are not its alias. */
const NO_ALIAS = [
  'where',
  'group',
  'having',
  'window',
  'order',
  'limit',
  'offset',
  'fetch',
  'for',
  'union',
  'intersect',
  'except',
  'join',
  'inner',
  'left',
  'right',
  'full',
  'cross',
  'natural',
  'on',
  'using',
];

function rowsPerMatch(cursor: Cursor): Pick<Reporting, 'allRows' | 'showsEmpty' | 'showsUnmatched'> {
  const allRows = cursor.accept('all');
  if (allRows || cursor.accept('one')) cursor.expect(allRows ? 'rows per match' : 'row per match');
  const option = allRows
    ? ['show empty matches', 'omit empty matches', 'with unmatched rows'].find((phrase) =>
        cursor.sees(phrase.slice(0, 4)),
      )
    : undefined;
  if (option) cursor.expect(option);
  return { allRows, showsEmpty: option !== 'omit empty matches', showsUnmatched: option === 'with unmatched rows' };
}

function skipMode(cursor: Cursor, navigation: Navigation): Skip {
  if (cursor.isDone) return { to: 'past' };
  cursor.expect('after match skip');
  let skip: Skip = { to: 'past' };
  if (cursor.sees('past')) cursor.expect('past last row');
  else if (cursor.accept('to next row')) skip = { to: 'next' };
  else if (!cursor.accept('to')) throw cursor.expected('PAST LAST ROW or TO');
  else
    skip = {
      to: (['first', 'last'] as const).find((end) => cursor.seesName(1) && cursor.accept(end)) ?? 'last',
      names: navigation.members(cursor),
    };
  cursor.expectEnd('PATTERN');
  return skip;
}

/** Passes the name of a variable of the pattern itself. */
function primaryVariable(cursor: Cursor, primaries: ReadonlySet<string>): string {
  const token = cursor.name('a pattern variable');
  if (!primaries.has(variableOf(token)))
    throw cursor.fault(
      `the pattern has no variable ${variableOf(token)}; it has ${[...primaries].join(', ') || 'none'}`,
      token.from,
    );
  return variableOf(token);
}

function parseSubsets(cursor: Cursor, primaries: ReadonlySet<string>): Map<string, readonly string[]> {
  const variables = new Map([...primaries].map((name) => [name, [name]]));
  for (const item of cursor.accept('subset') ? cursor.until('define').list('a subset') : []) {
    const token = item.name('a name for the subset');
    if (variables.has(variableOf(token)))
      throw item.fault(`there is already a variable ${variableOf(token)}; give the subset another name`, token.from);
    item.expect('=');
    variables.set(
      variableOf(token),
      item
        .parentheses()
        .list('a pattern variable')
        .map((member) => {
          const name = primaryVariable(member, primaries);
          member.expectEnd('"," or ")"');
          return name;
        }),
    );
    item.expectEnd('"," or DEFINE');
  }
  return variables;
}

function parseDefinitions(cursor: Cursor, primaries: ReadonlySet<string>, navigation: Navigation): Piece[][] {
  if (cursor.isDone) return [];
  cursor.expect('define');
  const defined = new Set<string>();
  return cursor.list('a definition').map((item) => {
    const { offset } = item;
    const name = primaryVariable(item, primaries);
    if (defined.size === defined.add(name).size)
      throw item.fault(`${name} is defined twice; join the two with AND`, offset);
    item.expect('as');
    return navigation.surrogate.mark({ kind: 'condition', anchor: { names: [name], inside: [] } }, [
      'true AND (',
      ...navigation.expression(item),
      ')',
    ]);
  });
}

/**
 * The names that DEFINE gives, further on. In SQL a `$` that touches a name is part of it.
 * In a pattern it is the anchor, unless a variable is defined with it.
 */
function definedNames(cursor: Cursor): Set<string> {
  const ahead = cursor.slice();
  const names = new Set<string>();
  ahead.until('define');
  while (ahead.accept('define') || ahead.accept(',')) names.add(ahead.until(',').peek()?.value ?? '');
  return names;
}

/** Without this, the measures would be taken to run on to the end of the clause. */
function expectPattern(clause: Cursor): void {
  const ahead = clause.slice();
  ahead.until('pattern (');
  if (!ahead.isDone) return;
  const word = clause.slice();
  while (
    !word.isDone &&
    !(MISSPELT_PATTERN.test(word.peek()?.value ?? '') && (word.sees('(', 1) || word.sees('pattern')))
  )
    word.skip();
  word.accept('pattern');
  throw word.expected(word.sees('pattern', -1) ? '"("' : 'PATTERN');
}

function parseClause(cursor: Cursor, input: InputItem, surrogate: Surrogate): Piece[] {
  expectPattern(cursor);
  const rename = renaming(input);
  const sorts = (kind: 'partition' | 'order', ...endings: string[]): ReturnType<Surrogate['sort']>[] =>
    cursor.accept(`${kind} by`)
      ? cursor
          .until(...endings, 'measures', ...AFTER_MEASURES)
          .list('a column')
          .map((item) => surrogate.sort(kind, item, rename))
      : [];
  const [partition, order] = [sorts('partition', 'order by'), sorts('order')];
  const measures = cursor.accept('measures') ? cursor.until(...AFTER_MEASURES).list('a measure') : [];
  const rows = rowsPerMatch(cursor);
  const skip = cursor.sees('after') ? cursor.until('pattern (') : cursor.slice(cursor.at, cursor.at);
  cursor.expect('pattern');
  const { offset } = cursor;
  const inside = cursor.parentheses();
  const pattern = group(inside.detachDollars(definedNames(cursor)), 'standard');
  if (rows.showsUnmatched && nodesOf(pattern).some(({ kind }) => kind === 'exclude'))
    throw cursor.fault('a pattern with an exclusion cannot be used WITH UNMATCHED ROWS; remove one of them', offset);

  const within = parseWithin(cursor, surrogate, order.at(0), ['subset', 'define']);
  if (rows.showsUnmatched && within.timedOut)
    throw cursor.fault('TIMED OUT cannot be used WITH UNMATCHED ROWS; remove one of them', offset);
  const primaries = new Set(nodesOf(pattern).flatMap((node) => (node.kind === 'variable' ? [node.name] : [])));
  const variables = parseSubsets(cursor, primaries);
  const [defining, measuring] = [false, true].map(
    (allowsFinal) => new Navigation(surrogate, variables, rename, allowsFinal, order.at(0)?.value),
  );
  const tests = [...within.tests, ...parseDefinitions(cursor, primaries, defining)];
  const targets = [
    ...(rows.allRows ? [[`${ROWS}.*`]] : partition.map(({ value }) => value)),
    ...measures.map((item) => target(item, surrogate, (value) => measuring.expression(value))),
  ];
  const clause = {
    ...ONE_ROW,
    ...rows,
    skip: skipMode(skip, defining),
    timedOut: within.timedOut,
    pattern,
    elements: [],
    conditions: [],
  };
  return surrogate.stand(clause, {
    targets,
    input: input.pieces,
    tests,
    sorts: [...partition, ...order].map(({ key }) => key),
  });
}

/** Whether an item of FROM starts here, and is followed by the clause. */
function seesInput(cursor: Cursor): boolean {
  const starts = ['from', 'join', ',', '(', 'lateral'];
  if (!starts.some((word) => cursor.sees(word, -1)) || cursor.sees('select') || cursor.sees('lateral')) return false;
  const ahead = cursor.slice();
  const isBoundary = (): boolean =>
    ahead.sees(')') || ahead.sees(']') || ['from', 'join', ','].some((word) => ahead.sees(word));
  while (!ahead.isDone && !isBoundary() && !ahead.sees('match_recognize (')) ahead.skip();
  return ahead.sees('match_recognize (') && ahead.at > cursor.at;
}

/** A query's text, with each use of the clause replaced by a subquery. */
export function rewriteQuery(query: Cursor, surrogate: Surrogate): Piece[] {
  return copy(query, (cursor) => {
    if (!seesInput(cursor)) return undefined;
    const input = parseInput(cursor, (subquery) => rewriteQuery(subquery, surrogate), ['match_recognize (']);
    cursor.expect('match_recognize');
    const stand = parseClause(cursor.parentheses(), input, surrogate);
    const hasAlias = cursor.seesName() && !NO_ALIAS.some((word) => cursor.sees(word));
    if (hasAlias && cursor.sees('(', cursor.sees('as') ? 2 : 1) && surrogate.clauses.at(-1)?.allRows) {
      throw cursor.fault('the columns of ALL ROWS PER MATCH cannot be renamed by position; rename them in SELECT');
    }
    return hasAlias ? stand : [...stand, ` AS argus_match_${surrogate.clauses.length} `];
  });
}
