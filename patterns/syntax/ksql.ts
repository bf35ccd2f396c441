// K*SQL: SELECT ... FROM ... AS PATTERN (...) WHERE ...
import { identifier } from '../../common/text.js';
import { newest, ONE_ROW, type Skip } from '../core/rule.js';
import type { Cursor } from './cursor.js';
import { parseInput, renaming } from './input.js';
import { rewriteQuery } from './match-recognize.js';
import { Outline } from './outline.js';
import { type Path, Paths, placeOf, plainHops } from './paths.js';
import { group, quantified, variableOf } from './pattern.js';
import { copy, type Mark, type Piece, type Regroup, ROWS, type Surrogate } from './surrogate.js';
import { target } from './target.js';
import { parseWithin } from './within.js';

const MODES: readonly [string, Skip][] = [
  ['after match skip past last row', { to: 'past' }],
  ['after match skip to next row', { to: 'next' }],
  ['all matches', { to: 'all' }],
];

/** What may follow, and applies to the output. */
const TAILS = ['order by', 'limit'];

/** Splits at each AND that is outside brackets, CASE and BETWEEN, unless an OR is there too. */
function conjunctsOf(where: Cursor): Cursor[] {
  const cursor = where.slice();
  const conjuncts: Cursor[] = [];
  let [from, cases, betweens] = [cursor.at, 0, 0];
  for (; !cursor.isDone; cursor.skip()) {
    if (cursor.sees('.', -1) || cursor.sees('.', 1)) continue;
    cases = Math.max(0, cases + Number(cursor.sees('case')) - Number(cursor.sees('end')));
    if (cases > 0) continue;
    if (cursor.sees('or')) return [where];
    if (cursor.sees('between')) betweens++;
    else if (cursor.sees('and') && betweens > 0) betweens--;
    else if (cursor.sees('and')) conjuncts.push(cursor.slice(from, (from = cursor.at + 1) - 1));
  }
  return [...conjuncts, cursor.slice(from)];
}

/** When a conjunct with these paths is tested. */
function conditionMark(conjunct: Cursor, outline: Outline, paths: readonly Path[]): Mark {
  const spotsOf = (hops: Path['hops']): ReturnType<Outline['spots']> =>
    outline.spots(hops[hops.length - 1].name, placeOf(hops).inside);
  const endOf = (hops: Path['hops']): number => spotsOf(hops).at(-1)?.ends ?? 0;
  const candidates = paths
    .filter(({ isAggregated }) => !isAggregated)
    .map(plainHops)
    .filter(({ length }) => length > 0);
  if (candidates.length === 0) return { kind: 'condition', anchor: null };
  const anchor = candidates.reduce((a, b) => (endOf(b) > endOf(a) ? b : a));
  const later = paths.find(
    ({ hops }) => spotsOf(hops)[0].starts > endOf(anchor) && !hops.some(({ how }) => how === 'prev'),
  );
  if (!later) return { kind: 'condition', anchor: placeOf(anchor) };
  const spots = spotsOf(anchor);
  if (spots.length > 1 || spots[0].repeats) {
    throw conjunct.fault(
      `this is tested at each ${spots[0].name}, but names ${later.hops.at(-1)?.name}, which comes later; use FIRST, ` +
        `LAST or an aggregate of ${spots[0].name}`,
    );
  }
  return { kind: 'condition', anchor: null, optional: anchor.map(({ name }) => newest([name])) };
}

function elementOf(conjunct: Cursor, outline: Outline): string {
  conjunct.skip();
  const inside = conjunct.parentheses();
  const token = inside.name('a pattern variable');
  inside.expectEnd('")"');
  if (outline.spots(variableOf(token)).at(0)?.node.kind !== 'variable')
    throw inside.fault(`the pattern has no variable ${variableOf(token)}`, token.from);
  return variableOf(token);
}

/** PARTITION BY a path. */
function regrouping(item: Cursor, paths: Paths, conjuncts: readonly Cursor[]): Regroup {
  const { offset } = item;
  const hops = paths.hops(item);
  item.expect('.');
  const column = item.name('a column').value;
  item.expectEnd('"," or AS PATTERN');
  if (hops.length < 2) throw item.fault('PARTITION BY needs a label before this variable, or a plain column', offset);
  const { rows, index } = paths.position(item, hops.slice(-2), 'PARTITION BY');
  const opening = conjuncts
    .map((conjunct) => conjunct.slice(conjunct.end - 6))
    .find((end) => end.sees('= open (', 1) && variableOf(end.tokens[end.at]) === rows[0]);
  const tag = opening?.peek(4)?.value;
  if (!tag?.startsWith("'"))
    throw item.fault(
      `PARTITION BY a path needs its label to begin with an open tag; add ${rows[0]} = open('name') to WHERE`,
      offset,
    );
  return { tag: tag.slice(1, -1).replaceAll("''", "'"), offset: index, column };
}

export function translateKsql(cursor: Cursor, surrogate: Surrogate): Piece[] {
  const head = cursor.sees('with') ? rewriteQuery(cursor.until('select'), surrogate) : [];
  cursor.expect('select');
  const isDistinct = cursor.accept('distinct');
  const items = cursor.until('from').list('an output column');
  cursor.expect('from');
  const input = parseInput(cursor, (subquery) => rewriteQuery(subquery, surrogate), [
    'partition by',
    'order by',
    'as pattern',
  ]);
  const rename = renaming(input);
  const partition = cursor.accept('partition by') ? cursor.until('order by', 'as pattern').list('a column') : [];
  const order = cursor.accept('order by')
    ? cursor
        .until('as pattern')
        .list('a column')
        .map((item) => surrogate.sort('order', item, rename))
    : [];
  cursor.expect('as pattern');
  const { offset } = cursor;
  const pattern = quantified(cursor, 'ksql', group(cursor.parentheses(), 'ksql'));
  const outline = new Outline(pattern);
  if (outline.ambiguous)
    throw cursor.fault(`${outline.ambiguous} names a label and also something else; rename one of them`, offset);
  const skip = MODES.find(([phrase]) => cursor.accept(phrase))?.[1] ?? ONE_ROW.skip;
  const within = parseWithin(cursor, surrogate, order.at(0), ['where', ...TAILS]);
  if (within.timedOut && skip.to === 'all')
    throw cursor.fault('TIMED OUT cannot be used with ALL MATCHES; remove one of them');
  const where = cursor.until(...TAILS);
  if (!where.isDone) where.expect('where');
  const conjuncts = where.sees('where', -1) ? conjunctsOf(where) : [];

  const declares = (conjunct: Cursor): boolean =>
    conjunct.sees('iselement (') && conjunct.partners.get(conjunct.at + 1) === conjunct.end - 1;
  const elements = conjuncts.filter(declares).map((conjunct) => elementOf(conjunct.slice(), outline));
  const paths = new Paths(surrogate, outline, new Set(elements), rename);
  const tests = conjuncts
    .filter((conjunct) => !declares(conjunct))
    .map((conjunct) => {
      paths.seen = [];
      const test = paths.expression(conjunct);
      return surrogate.mark(conditionMark(conjunct, outline, paths.seen), ['true AND (', ...test, ')']);
    });

  const isPath = (item: Cursor): boolean =>
    item.sees('.', 1) && outline.spots(variableOf(item.tokens[item.at])).length > 0;
  const [path, another] = partition.filter(isPath) as (Cursor | undefined)[];
  if (another) throw another.fault('PARTITION BY may have only one path');
  const regroup = path && regrouping(path.slice(), paths, conjuncts);
  const columns = [...(elements.length > 0 || regroup ? ['type'] : []), ...(regroup ? ['token', regroup.column] : [])];
  const stand = surrogate.stand(
    { ...ONE_ROW, skip, timedOut: within.timedOut, pattern, elements, conditions: [], regroup, needsVariables: true },
    {
      targets: items.map((item) => target(item, surrogate, (value) => paths.expression(value))),
      input: input.pieces,
      tests: [
        ...within.tests,
        ...tests,
        ...columns.map((column) => surrogate.typed({ kind: 'column' }, [`${ROWS}.${identifier(column)}`])),
      ],
      sorts: [
        ...partition.filter((item) => item !== path).map((item) => surrogate.sort('partition', item, rename)),
        ...order,
      ].map(({ key }) => key),
    },
  );
  return [...head, ` SELECT ${isDistinct ? 'DISTINCT ' : ''}* FROM `, ...stand, ' AS argus_match', ...copy(cursor)];
}
