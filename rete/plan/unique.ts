// What primary keys say of a plan's rows.
import { comparedAs, INSTANTS } from '../core/types.js';
import { readings } from '../expr/comparison.js';
import { column, columnsOf, type Expr, isCall, rewriteColumns, touches } from '../expr/expr.js';
import type { Compilation } from './compilation.js';
import { asSelect, type Definition, outputsOf, type Plan, primaryKeyOf, type Source } from './plan.js';

/** A plan that stands for another, and what stands for the columns that it no longer has. */
export interface Replacement {
  readonly plan: Plan;
  readonly values: readonly Definition[];
}

/** An equality that gives one column of a primary key. */
export interface KeyLink {
  readonly condition: Expr;
  readonly value: Expr;
}

export function replaced(expr: Expr, values: readonly Definition[]): Expr {
  return values.length === 0 ? expr : rewriteColumns(expr, (id) => values.find((each) => each.id === id)?.value);
}

/** Equalities that leave at most one row of a table, given the values that `isGiven` accepts. */
export function keyLinksOf(
  c: Compilation,
  source: Source,
  conditions: readonly Expr[],
  isGiven = (value: Expr): boolean => !touches(value, outputsOf(source)),
): KeyLink[] | undefined {
  const links = primaryKeyOf(source).map((id) => {
    const own = c.typeOf(column(id));
    // Two local times can be one instant, and two texts equal under another collation.
    const isExact = (value: Expr): boolean =>
      comparedAs(own, c.typeOf(value)) !== undefined &&
      (!INSTANTS.includes(own.name) || c.typeOf(value).name === own.name);
    const isKey = (side: Expr): boolean =>
      isCall(side, 'cast:text') && own.name === 'character varying'
        ? isKey(side.args[0])
        : side.kind === 'column' && side.id === id;
    return conditions
      .flatMap((condition) => readings(condition).map((reading) => ({ ...reading, condition, value: reading.right })))
      .find(({ op, left, value }) => op === '=' && isKey(left) && isGiven(value) && isExact(value));
  });
  return links.length > 0 && links.every((link) => link !== undefined) ? links : undefined;
}

/** Whether no two rows of a join of tables agree in these values. */
export function isUniqueBy(c: Compilation, plan: Plan, values: readonly Expr[]): boolean {
  const { inputs, where } = asSelect(plan);
  const listed = columnsOf(...values.filter(({ kind }) => kind === 'column'));
  const known = new Set<number>();
  const isGiven = (value: Expr): boolean => columnsOf(value).every((id) => known.has(id));
  const isFixed = (input: Plan): boolean =>
    input.op === 'source' &&
    input.table.primaryKey.length > 0 &&
    (primaryKeyOf(input).every((id) => listed.includes(id)) || keyLinksOf(c, input, where, isGiven) !== undefined);
  for (const open = new Set(inputs); open.size > 0;) {
    const next = [...open].find(isFixed);
    if (!next) return false;
    open.delete(next);
    for (const id of outputsOf(next)) known.add(id);
  }
  return true;
}

/** The input of a DISTINCT or a limit in which each group has one row anyway. */
export function withoutGrouping(c: Compilation, plan: Plan): Replacement | undefined {
  if (plan.op === 'limit' && plan.cut.offset === 0 && plan.cut.count !== 0)
    return isUniqueBy(c, plan.input, plan.partition) ? { plan: plan.input, values: [] } : undefined;
  if (plan.op !== 'aggregate' || plan.total || plan.calls.length > 0) return undefined;
  const keys = plan.keys.map(({ value }) => value);
  return isUniqueBy(c, plan.input, keys) ? { plan: plan.input, values: plan.keys } : undefined;
}
