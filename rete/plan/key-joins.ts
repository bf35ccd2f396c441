// A table that is searched by its primary key gives one row at most. So where the conditions above need that row,
// EXISTS, IN, LEFT JOIN, LATERAL with LIMIT and scalar subqueries are all the same inner join, and a second search by
// the same key reads the same row.
// This is not legal where a row without a match can pass, as under IS NULL or NOT EXISTS.
import { column, type Expr, isNotNull, keyOf, TRUE, when } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import { requiredColumns } from '../expr/truth.js';
import type { Compilation } from './compilation.js';
import { asSelect, type Definition, type Lookup, mapExprs, type Plan, select, type Source } from './plan.js';
import { itemsOf, liftConditions } from './spine.js';
import { type KeyLink, keyLinksOf, replaced, type Replacement, withoutGrouping } from './unique.js';

const FOUND = keyOf(isNotNull(TRUE));

/** A table that `plan` has joined already, by the same values. */
function twinIn(c: Compilation, plan: Plan, { table }: Source, links: readonly KeyLink[]): Source | undefined {
  const { plan: spine, conditions } = liftConditions(plan);
  return itemsOf(spine)
    .filter((item) => item.op === 'source')
    .filter((item) => item.table.name === table.name)
    .find((item) => keyLinksOf(c, item, conditions)?.every(({ value }, i) => keyOf(value) === keyOf(links[i].value)));
}

function asJoin(c: Compilation, lookup: Lookup, required: ReadonlySet<number>): Replacement | undefined {
  const { left, take } = lookup;
  if (take === 'aggregate' || (take !== 'all' && (take.offset > 0 || take.count === 0))) return undefined;
  const right = withoutGrouping(c, lookup.right) ?? { plan: lookup.right, values: [] };
  const { inputs, where } = asSelect(right.plan);
  const [source] = inputs;
  const conditions = [...lookup.on.map((condition) => replaced(condition, right.values)), ...where];
  const values = lookup.values.map(({ id, value }) => ({ id, value: replaced(value, right.values) }));
  if (inputs.length !== 1 || source.op !== 'source' || !values.every(({ value }) => isSafe(value))) return undefined;
  const links = keyLinksOf(c, source, conditions);
  if (!links) return undefined;
  const isRequired = values.some(({ id }) => required.has(id));
  const twin = twinIn(c, left, source, links);
  if (!twin) return isRequired ? { plan: select([left, source], conditions), values } : undefined;

  const same = source.columns.map((id, i): Definition => ({ id, value: column(twin.columns[i]) }));
  const others = conditions
    .filter((condition) => links.every((link) => link.condition !== condition))
    .map((condition) => replaced(condition, same));
  if (!isRequired && !others.every(isSafe)) return undefined;
  return {
    plan: select([left], isRequired ? others : []),
    values: values.map(({ id, value }) => ({ id, value: when(isRequired ? [] : others, replaced(value, same)) })),
  };
}

/** `required` are the columns whose NULLs the conditions above reject. */
export function joinByKeys(c: Compilation, plan: Plan, required: ReadonlySet<number> = new Set()): Replacement {
  const over = (
    below: readonly Definition[],
    rebuilt: Plan,
    simplify: (plan: Plan) => Replacement | undefined,
  ): Replacement => {
    const own = mapExprs(rebuilt, (expr) => replaced(expr, below));
    const { plan: simpler, values } = simplify(own) ?? { plan: own, values: [] };
    return { plan: simpler, values: [...below, ...values] };
  };
  switch (plan.op) {
    case 'select': {
      const needed = new Set([...required, ...plan.where.flatMap(requiredColumns)]);
      const inputs = plan.inputs.map((input) => joinByKeys(c, input, needed));
      const values = inputs.flatMap((input) => input.values);
      const where = plan.where.map((each): Expr => replaced(each, values)).filter((each) => keyOf(each) !== FOUND);
      return {
        plan: select(
          inputs.map((input) => input.plan),
          where,
        ),
        values,
      };
    }
    case 'lookup': {
      const left = joinByKeys(c, plan.left, required);
      return over(left.values, { ...plan, left: left.plan }, (own) => asJoin(c, own as Lookup, required));
    }
    case 'aggregate':
    case 'window':
    case 'limit': {
      const input = joinByKeys(c, plan.input);
      return over(input.values, { ...plan, input: input.plan }, (own) => withoutGrouping(c, own));
    }
    default:
      return { plan, values: [] };
  }
}
