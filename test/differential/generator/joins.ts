import { TABLES, VIEWS } from '../schema.js';
import { chain } from './chains.js';
import type { Draft } from './draft.js';
import { link, matchingPair, predicate } from './predicates.js';
import { query, topRows } from './queries.js';
import { inside, type Rows, type Surroundings, words } from './scope.js';
import { derived, joined, named, setReturningFunction, type Source, source } from './sources.js';
import { canNest } from './subqueries.js';

/** A source, with the join conditions that it leaves to WHERE. */
export type From = Source & { conditions?: string[] };

/** The FROM and WHERE clauses of a SELECT, and the rows that they give. */
export function filteredRows(g: Draft, around: Surroundings): { sql: string; rows: Rows } {
  const { sql, conditions = [], ...from } = fromClause(g, around);
  const rows = { ...around, ...from };
  const filters = Array.from({ length: g.random.pick(around.depth ? [0, 0, 1, 1] : [0, 1, 1, 1, 2]) }, () =>
    predicate(g, rows),
  );
  const where = g.random.shuffle([...conditions, ...correlations(g, rows), ...filters]).join(' AND ');
  return { sql: words('FROM', sql, where && `WHERE ${where}`), rows };
}

function correlations(g: Draft, { values, outer }: Rows) {
  return outer
    .map((enclosing, level) =>
      g.maybe(level ? 'correlation across levels' : 'correlation', level ? 0.5 : 0.75, () =>
        link(g, values, enclosing),
      ),
    )
    .filter(Boolean);
}

function fromClause(g: Draft, around: Surroundings): From {
  const two = g.budget >= 2;
  return g.choose<From>({
    'one source': [10, () => source(g, around)],
    join: [two && 7, () => joinTree(g, around)],
    'comma join': [two && 1, () => commaJoin(g, around)],
    USING: [two && 1.5, () => joinUsing(g)],
    'inequality chain': [two && 2.5, () => chain(g)],
    'set-returning function in FROM': [1, () => expand(g, around, source(g, around))],
  });
}

function joinTree(g: Draft, around: Surroundings): Source {
  let tree = source(g, around);
  do tree = join(g, around, tree);
  while (g.budget > 0 && g.random.chance(0.4));
  return tree;
}

function join(g: Draft, around: Surroundings, left: Source): Source {
  const on = (kind: string, right: Source, condition = link(g, left.values, right.values)) => {
    const both = joined('', left, right);
    const extra = g.maybe('filter in ON', 0.3, () => `AND ${predicate(g, { ...around, values: both.values })}`);
    return { ...both, sql: words(left.sql, kind, right.sql, 'ON', condition, extra) };
  };
  const ordinary = (kind: string) => () => on(kind, source(g, around));
  return g.choose({
    'INNER JOIN': [8, ordinary('JOIN')],
    'LEFT JOIN': [5, ordinary('LEFT JOIN')],
    'RIGHT JOIN': [1.5, ordinary('RIGHT JOIN')],
    'FULL JOIN': [2, () => fullJoin(g, left, source(g, around))],
    'CROSS JOIN': [0.5, () => juxtapose(left, 'CROSS JOIN', source(g, around))],
    'nested join': [
      g.budget >= 2 && 1.5,
      () => {
        const nested = join(g, around, source(g, around));
        return on(g.random.pick(['JOIN', 'LEFT JOIN']), { ...nested, sql: `(${nested.sql})` });
      },
    ],
    LATERAL: [canNest(g, around) && 3, () => lateral(g, around, left)],
  });
}

/** PostgreSQL runs a FULL JOIN only on a condition that it can hash or merge. */
function fullJoin(g: Draft, left: Source, right: Source) {
  const pair = matchingPair(g, left.values, right.values);
  const condition = pair && pair[0].type === pair[1].type ? `${pair[0].sql} = ${pair[1].sql}` : 'false';
  return juxtapose(left, 'FULL JOIN', right, `ON ${condition}`);
}

function lateral(g: Draft, around: Surroundings, left: Source) {
  const within = inside({ ...around, values: left.values });
  const subquery = g.choose({
    'LATERAL query': [2, () => query(g, within)],
    'LATERAL with LIMIT': [1, () => topRows(g, within)],
  });
  return attach(g, left, derived(g, subquery));
}

function expand(g: Draft, around: Surroundings, left: Source) {
  return attach(g, left, setReturningFunction(g, { ...around, values: left.values }));
}

function attach(g: Draft, left: Source, dependent: Source) {
  return g.choose({
    'CROSS JOIN LATERAL': [1, () => juxtapose(left, 'CROSS JOIN LATERAL', dependent)],
    'LEFT JOIN LATERAL': [1, () => juxtapose(left, 'LEFT JOIN LATERAL', dependent, 'ON true')],
  });
}

function commaJoin(g: Draft, around: Surroundings): From {
  const [left, right] = [source(g, around), source(g, around)];
  return { ...joined(`${left.sql}, ${right.sql}`, left, right), conditions: [link(g, left.values, right.values)] };
}

function joinUsing(g: Draft): Source {
  const next = () => named(g, g.random.pick([...TABLES, ...VIEWS]));
  const add = (left: Source) => {
    const kind = g.choose({
      'JOIN USING': [2, () => 'JOIN'],
      'LEFT or RIGHT JOIN USING': [2, () => g.random.pick(['LEFT JOIN', 'RIGHT JOIN'])],
      'FULL JOIN USING': [2, () => 'FULL JOIN'],
    });
    return juxtapose(left, kind, next(), 'USING (k)');
  };
  const pair = add(next());
  const tree = g.budget > 0 && g.random.chance(0.3) ? add(pair) : pair;
  // Repeated, so that it is picked as often as a few ordinary columns together.
  const merged = Array(5).fill({ sql: 'k', type: 'int', local: true });
  return { ...tree, values: [...merged, ...tree.values] };
}

function juxtapose(left: Source, kind: string, right: Source, condition = '') {
  return joined(words(left.sql, kind, right.sql, condition), left, right);
}
