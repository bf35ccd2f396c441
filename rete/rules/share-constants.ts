// Makes one plan serve all the profiles of a shape, by taking their differing literals out of it.
// Conditions on those literals are lifted to the top, where they are tested for each profile, and leave their hull
// behind. A literal that cannot be lifted (in a FILTER, on the far side of an outer join) is joined in from a table of
// constants.
import { uniqueBy } from '../../common/collections.js';
import { builtIn } from '../core/types.js';
import { readings } from '../expr/comparison.js';
import { binary, cast, columnsOf, type Expr, mentions, type Param, sql, within } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { bindDomain, type Bound } from '../plan/domain.js';
import { lift, type Lifted } from '../plan/lift.js';
import { freeLeaves, outputsOf, type Plan, type Select, UNIT } from '../plan/plan.js';
import { hullOf } from './hull.js';

/** Whether equalities link all the inputs, so that the join stays small without its other conditions. */
function isEquiJoin({ inputs, where }: Select): boolean {
  const ownerOf = (side: Expr): number =>
    columnsOf(side).length > 0 && !mentions(side, 'param')
      ? inputs.findIndex((input) => within(side, outputsOf(input)))
      : -1;
  const links = where
    .flatMap(readings)
    .filter(({ op }) => op === '=' || op === 'same')
    .map(({ left, right }) => [ownerOf(left), ownerOf(right)]);
  const reached = new Set([0]);
  for (const from of reached) for (const [a, b] of links) if (a === from && b >= 0) reached.add(b);
  return reached.size >= inputs.length;
}

function constantsTable(c: Compilation, params: readonly Param[]): Bound {
  const columns = params.map(({ index }) =>
    c.newColumn({ name: `$${index + 1}`, like: builtIn('text'), notNull: true, param: index }),
  );
  return {
    plan: { op: 'expand', input: UNIT, from: sql`(${c.combinations(params)})`, columns: columns.map(({ id }) => id) },
    columns,
  };
}

export function shareConstants(c: Compilation, plan: Plan): Lifted {
  const lifted = lift(
    c,
    {
      isForeign: (leaf) => leaf.kind === 'param',
      mayLift: (condition, from) =>
        !mentions(condition, 'clock') && (isEquiJoin(from) || hullOf(c, condition).length > 0),
      leave: (condition) => {
        const hull = hullOf(c, condition);
        if (hull.length > 0) c.note('hull', `rows that fail ${c.show(condition)} for every profile are kept out`);
        return hull;
      },
    },
    plan,
  );
  for (const condition of lifted.conditions) c.note('share-constants', `tested for each profile: ${c.show(condition)}`);

  const deep = freeLeaves(lifted.plan).filter((leaf) => leaf.kind === 'param');
  const params = uniqueBy(deep, ({ index }) => index);
  if (params.length === 0) return lifted;
  c.joinsConstants = true;
  c.note('share-constants', `joined from a table of constants: ${params.map((param) => c.show(param)).join(', ')}`);
  const { plan: bound, columns } = bindDomain(
    c,
    {
      values: deep.map((leaf) => ({
        leaf,
        at: params.findIndex(({ index }) => index === leaf.index),
        restore: (held) => cast(held, leaf.type),
      })),
      instance: () => constantsTable(c, params),
    },
    lifted.plan,
  );
  return {
    plan: bound,
    conditions: [
      ...params.map((param, i) => binary('=', columns[i], { ...param, type: 'text' })),
      ...lifted.conditions,
    ],
  };
}
