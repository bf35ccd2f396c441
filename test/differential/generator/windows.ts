import type { Type } from '../values.js';
import { aggregate } from './aggregates.js';
import type { Draft } from './draft.js';
import { column, direction, expression, interval } from './expressions.js';
import { flat, type Rows, TIMES, type Value, words } from './scope.js';

/**
 * A window function with one right answer. Those that depend on the order among peers sort by all of `rows.order`.
 * Two of those could pair up identical rows differently, so `positional` must be false for a second one on such rows.
 */
export function window(g: Draft, rows: Rows, positional = true): Value {
  const scope = flat(rows);
  const partition = g.choose({
    'PARTITION BY': [
      12,
      () => `PARTITION BY ${g.random.several(1, g.random.pick([1, 1, 2]), () => expression(g, scope).sql).join(', ')}`,
    ],
    'window with no partition': [1, () => ''],
  });
  const key = expression(g, scope);
  const withPeers = `ORDER BY ${key.sql}${direction(g)}`;
  const total = [withPeers, ...rows.order].join(', ');
  const over = (...parts: string[]) => `OVER (${words(partition, ...parts)})`;
  const value = (type: Type, sql: string): Value => ({ type, sql, local: true });
  const summary = (...parts: string[]) =>
    aggregate(g, scope, g.random.pick<Type>(['int', g.random.pick(rows.values).type]), over(...parts));
  const count = () => String(g.constantAmong([1, 2, 3]));
  const argument = expression(g, scope);
  const measure = column(g, scope, ['int', 'numeric', ...TIMES]);

  return g.choose({
    row_number: [positional && 3, () => value('int', `row_number() ${over(total)}`)],
    'rank or dense_rank': [2, () => value('int', `${g.random.pick(['rank', 'dense_rank'])}() ${over(withPeers)}`)],
    'percent_rank or cume_dist': [
      0.5,
      () =>
        value('numeric', `round((${g.random.pick(['percent_rank', 'cume_dist'])}() ${over(withPeers)})::numeric, 4)`),
    ],
    ntile: [positional && 0.5, () => value('int', `ntile(${count()}) ${over(total)}`)],
    'lag or lead': [
      positional && 5,
      () => {
        const extra = [count(), g.constant(argument.type)].slice(0, g.random.between(0, 2));
        return value(
          argument.type,
          `${g.random.pick(['lag', 'lead'])}(${[argument.sql, ...extra].join(', ')}) ${over(total)}`,
        );
      },
    ],
    'first_value, last_value or nth_value': [
      positional && 2,
      () => {
        const call = g.random.pick([
          `first_value(${argument.sql})`,
          `last_value(${argument.sql})`,
          `nth_value(${argument.sql}, ${count()})`,
        ]);
        return value(argument.type, `${call} ${over(total, frame(g, 'ROWS', count))}`);
      },
    ],
    'frame: whole partition': [2, () => summary()],
    'frame: running': [2, () => summary(withPeers)],
    'frame: ROWS': [positional && 4, () => summary(total, frame(g, 'ROWS', count))],
    'frame: GROUPS': [1.5, () => summary(withPeers, frame(g, 'GROUPS', count))],
    'frame: RANGE': [
      measure !== undefined && 3,
      () =>
        summary(
          `ORDER BY ${measure!.sql}${direction(g)}`,
          frame(g, 'RANGE', TIMES.includes(measure!.type) ? () => interval(g) : count),
        ),
    ],
  });
}

function frame(g: Draft, unit: string, offset: () => string) {
  const bounds = g.random.pick([
    () => `${offset()} PRECEDING AND CURRENT ROW`,
    () => `${offset()} PRECEDING AND CURRENT ROW`,
    () => `${offset()} PRECEDING AND ${offset()} PRECEDING`,
    () => `${offset()} PRECEDING AND ${offset()} FOLLOWING`,
    () => `CURRENT ROW AND ${offset()} FOLLOWING`,
    () => `${offset()} FOLLOWING AND UNBOUNDED FOLLOWING`,
    () => `UNBOUNDED PRECEDING AND ${offset()} PRECEDING`,
    () => 'UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING',
  ])();
  const exclusion = g.maybe('frame: EXCLUDE', 0.15, () => `EXCLUDE ${g.random.pick(['CURRENT ROW', 'GROUP', 'TIES'])}`);
  return words(unit, 'BETWEEN', bounds, exclusion);
}
