import type { Type } from '../values.js';
import { groups, totals } from './aggregates.js';
import { Draft, type Seeds } from './draft.js';
import { column, direction, expression, expressionOf } from './expressions.js';
import { filteredRows } from './joins.js';
import { predicate } from './predicates.js';
import { deeper, flat, outputName, type Query, RANKED, type Surroundings, TOP, words } from './scope.js';
import { select } from './select.js';
import { derived, relationOf } from './sources.js';
import { canNest } from './subqueries.js';
import { window } from './windows.js';

/** A query with exactly one right answer and no run-time error, with the names of the constructs in it. */
export function generate(seeds: Seeds, now: number) {
  const g = new Draft(seeds, now);
  const sql = g.choose({
    'select list': [20, () => query(g, TOP).sql],
    'SELECT *': [1, () => everyColumn(g)],
  });
  return { sql, constructs: [...g.constructs] };
}

/** Any kind of query. Its columns have `types` if given, and can be sorted in any case. */
export function query(g: Draft, around: Surroundings, types?: Type[]): Query {
  const nest = canNest(g, around);
  return g.choose({
    'plain SELECT': [14, () => plain(g, around, types)],
    'GROUP BY': [6, () => groups(g, around, types)],
    'aggregate with no GROUP BY': [
      (types ?? []).every((type) => RANKED.includes(type)) && 1,
      () => totals(g, around, types),
    ],
    'window function': [!types && 3, () => windowed(g, around)],
    'filter on a window function': [nest && 1.5, () => filteredWindow(g, around, types)],
    DISTINCT: [1.5, () => plain(g, around, types, 'DISTINCT')],
    'DISTINCT ON': [1.2, () => distinctOn(g, around, types)],
    'ORDER BY with LIMIT': [1.2, () => topRows(g, around, types)],
    'set-returning function in SELECT': [!types && 0.4, () => expanded(g, around)],
    'set operation': [nest && g.budget >= 2 && 4, () => setOperation(g, around, types)],
    WITH: [nest && g.budget >= 2 && 2.5, () => withCte(g, around, types)],
  });
}

export function topRows(g: Draft, around: Surroundings, types?: Type[], limit?: string): Query {
  const rows = g.random.pick([plain, plain, groups])(g, around, types);
  const order = g.random.shuffle(rows.types.map((_, index) => `${outputName(index)}${direction(g)}`));
  const count = () => g.constantAmong([1, 2, 3, 5]);
  const tail = limit
    ? `${order.join(', ')} ${limit}`
    : g.choose({
        LIMIT: [6, () => `${order.join(', ')} LIMIT ${count()}`],
        OFFSET: [1, () => `${order.join(', ')} LIMIT ${count()} OFFSET ${count()}`],
        'WITH TIES': [1, () => `${order[0]} FETCH FIRST ${count()} ROWS WITH TIES`],
      });
  return { ...rows, sql: `${rows.sql} ORDER BY ${tail}` };
}

function plain(g: Draft, around: Surroundings, types?: Type[], modifier?: string): Query {
  const { sql, rows } = filteredRows(g, around);
  const keys = rows.unique && g.random.chance(0.5) ? rows.values.filter((value) => rows.order.includes(value.sql)) : [];
  return select(g, rows, sql, { types, modifier, featured: keys });
}

/** The one form that shows json columns, which can be neither sorted nor compared. */
function everyColumn(g: Draft) {
  const { sql, rows } = filteredRows(g, TOP);
  const [alias] = rows.values.at(-1)!.sql.split('.');
  return `SELECT ${alias}.* ${sql}`;
}

function windowed(g: Draft, around: Surroundings): Query {
  const { sql, rows } = filteredRows(g, around);
  const second = g.random.chance(0.3) ? [window(g, rows, rows.unique)] : [];
  return select(g, rows, sql, { featured: [window(g, rows), ...second, expression(g, rows)] });
}

function filteredWindow(g: Draft, around: Surroundings, types?: Type[]): Query {
  const { sql, values } = derived(g, windowed(g, deeper(around)));
  const filter = predicate(g, { ...around, values: values.slice(0, 1) });
  return select(g, { ...around, values }, `FROM ${sql} WHERE ${filter}`, { types });
}

function distinctOn(g: Draft, around: Surroundings, types?: Type[]): Query {
  const { sql, rows } = filteredRows(g, around);
  const [key, rank] = [expression(g, flat(rows)).sql, expression(g, flat(rows)).sql];
  const order = [key, `${rank}${direction(g)}`, ...rows.order].join(', ');
  return select(g, rows, `${sql} ORDER BY ${order}`, { types, modifier: `DISTINCT ON (${key})` });
}

function expanded(g: Draft, around: Surroundings): Query {
  const { sql, rows } = filteredRows(g, around);
  const array = column(g, rows, ['array'])?.sql ?? `ARRAY[${expressionOf(g, rows, 'int')}, ${g.constant('int')}]`;
  return select(g, rows, sql, { featured: [{ type: 'int', sql: `unnest(${array})` }, expression(g, rows)] });
}

function setOperation(g: Draft, around: Surroundings, wanted?: Type[]): Query {
  const types =
    wanted ?? g.random.several(1, 2, () => g.random.pick<Type>(['int', 'int', 'int', 'text', 'numeric', 'date']));
  const arm = () => `(${query(g, deeper(around), types).sql})`;
  const operators = ['UNION', 'UNION ALL', 'INTERSECT', 'INTERSECT ALL', 'EXCEPT', 'EXCEPT ALL'];
  const sql = g.choose(
    Object.fromEntries(
      operators.map((name) => [name, [name.startsWith('UNION') ? 2 : 1, () => `${arm()} ${name} ${arm()}`]]),
    ),
  );
  return { sql, types };
}

function withCte(g: Draft, around: Surroundings, types?: Type[]): Query {
  const name = g.alias('w');
  const definition =
    around.depth === 0 && g.random.chance(0.3) ? g.shared(() => query(g, deeper(TOP))) : query(g, deeper(around));
  g.budget++;
  const body = g.random.pick([plain, plain, groups])(
    g,
    { ...around, ctes: [...around.ctes, relationOf(name, definition.types)] },
    types,
  );
  const hint = g.random.pick(['', '', 'MATERIALIZED', 'NOT MATERIALIZED']);
  return { ...body, sql: words('WITH', name, 'AS', hint, `(${definition.sql})`, body.sql) };
}
