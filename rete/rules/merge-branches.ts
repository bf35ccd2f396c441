// A filter on one table needs no node and no state. So do two other ways to write one:
// - DISTINCT, where the table's primary key is among its columns, since no two rows are then alike.
// - A UNION of filters on one table. A row is wanted if it passes any of them, and under UNION ALL it then gives one
//   result for each that it passes. Without ALL, this is legal only if those results are all alike or all different.
import { split } from '../../common/collections.js';
import { equalMeansIdentical, INTEGERS } from '../core/types.js';
import { and, cast, column, type Expr, keyOf, mentions, or } from '../expr/expr.js';
import { safeFirst } from '../expr/safety.js';
import { isTrue } from '../expr/truth.js';
import type { Compilation } from '../plan/compilation.js';
import { asSelect, type Definition, type Plan, type Source, type Union } from '../plan/plan.js';
import { isUniqueBy, replaced } from '../plan/unique.js';

/** A row of the table that passes `where` gives a result with these values. */
export interface Branch {
  readonly where: readonly Expr[];
  readonly values: readonly Definition[];
}

export interface Filters {
  readonly source: Source;
  readonly branches: readonly Branch[];
}

/** Each result repeats its branch's conditions. */
const MAX_BRANCHES = 64;

/** A condition that holds if some branch's do. Each guards its own. */
export function anyBranch(branches: readonly Pick<Branch, 'where'>[]): Expr {
  return or(branches.map(({ where }) => and(safeFirst(where).map(isTrue))));
}

function ofUnion(c: Compilation, { branches: written, columns }: Union): Filters | undefined {
  const parts = written.map(({ input }) => filtersOf(c, input));
  const source = parts[0]?.source;
  if (!source || !parts.every((part): part is Filters => part?.source.table.name === source.table.name))
    return undefined;
  const branches = parts.flatMap((part, i) => {
    const same = part.source.columns.map((id, at) => ({ id, value: column(source.columns[at]) }));
    return part.branches.map(({ where, values }) => ({
      where: where.map((condition) => replaced(condition, same)),
      values: columns.map((id, at) => {
        const [value, { name }] = [replaced(replaced(written[i].values[at], values), same), c.typeOf(column(id))];
        return { id, value: c.typeOf(value).name === name ? value : cast(value, name) };
      }),
    }));
  });
  const keepsCollations = branches.every(({ values }) =>
    values.every(({ id, value }) => c.typeOf(value).collation === c.typeOf(column(id)).collation),
  );
  return keepsCollations && branches.length <= MAX_BRANCHES ? { source, branches } : undefined;
}

/** Whether two values are literals that differ in every member. */
function areUnlike(c: Compilation, a: Expr, b: Expr): boolean {
  const [these, those] = [c.valuesOf(a), c.valuesOf(b)];
  if (!these || !those) return false;
  const type = c.typeOf(a);
  const read = INTEGERS.includes(type.name) ? Number : type.name === 'text' && equalMeansIdentical(type) && String;
  return read && these.every((value, member) => read(value) !== read(those[member]));
}

/** Branches with equal results become one. */
function distinct(c: Compilation, { source, branches }: Filters, keys: readonly Definition[]): Filters | undefined {
  const results = branches.map(({ where, values }) => ({
    where,
    values: keys.map(({ id, value }) => ({ id, value: replaced(value, values) })),
  }));
  const isShared = (at: number): boolean =>
    results.every(({ values }) => keyOf(values[at].value) === keyOf(results[0].values[at].value));
  const [shared, own] = split([...keys.keys()], isShared);
  const [{ values }] = results;
  if (
    !isUniqueBy(
      c,
      source,
      shared.map((at) => values[at].value),
    )
  )
    return undefined;
  if (own.length === 0 && results.length > 1) return { source, branches: [{ where: [anyBranch(results)], values }] };
  const differ = (a: Branch, b: Branch): boolean =>
    own.some((at) => areUnlike(c, a.values[at].value, b.values[at].value));
  return results.every((a, i) => results.slice(0, i).every((b) => differ(a, b)))
    ? { source, branches: results }
    : undefined;
}

function filtersOf(c: Compilation, plan: Plan): Filters | undefined {
  switch (plan.op) {
    case 'source':
      return { source: plan, branches: [{ where: [], values: [] }] };
    case 'union':
      return plan.identity || plan.fullJoin ? undefined : ofUnion(c, plan);
    case 'select': {
      const below = plan.inputs.length === 1 ? filtersOf(c, plan.inputs[0]) : undefined;
      const narrowed = ({ where, values }: Branch): Branch => ({
        where: [...where, ...plan.where.map((condition) => replaced(condition, values))],
        values,
      });
      return below && { ...below, branches: below.branches.map(narrowed) };
    }
    case 'aggregate': {
      const below = plan.calls.length === 0 && !plan.total ? filtersOf(c, plan.input) : undefined;
      return below && distinct(c, below, plan.keys);
    }
    default:
      return undefined;
  }
}

/** A whole query as filters on one table, if it is written as more than that. */
export function mergeBranches(c: Compilation, plan: Plan, outputs: readonly Expr[]): Filters | undefined {
  const isFilter = asSelect(plan).inputs.every(({ op }) => op === 'source');
  const found = c.disabled.has('merge-branches') || isFilter ? undefined : filtersOf(c, plan);
  const exprs = found?.branches.flatMap(({ where, values }) => [...where, ...values.map(({ value }) => value)]);
  if (!exprs || [...exprs, ...outputs].some((expr) => mentions(expr, 'clock'))) return undefined;
  c.note('merge-branches', 'it runs as one filter on its table');
  return found;
}
