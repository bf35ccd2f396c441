// Gives a plan's columns numbers that do not depend on how its query was written, so that equal plans can be
// recognized.
import { remember, sortBy } from '../../common/collections.js';
import { canonical } from '../expr/comparison.js';
import { column, type Expr, keyOf, rewriteColumns, uniqueExprs } from '../expr/expr.js';
import { type Definition, mapExprs, mapInputs, type Plan } from '../plan/plan.js';

/** Tables first, by name. */
function rank(plan: Plan): string {
  return plan.op === 'source' ? ` ${plan.table.name}` : plan.op;
}

export class Numbering {
  /** The new number of each column, in the order given. */
  readonly numbers = new Map<number, number>();

  number(id: number): number {
    return remember(this.numbers, id, () => this.numbers.size);
  }

  expr(expr: Expr): Expr {
    return canonical(rewriteColumns(expr, (id) => column(this.number(id))));
  }

  /** In an order of their own. */
  conditions(conditions: readonly Expr[]): Expr[] {
    return sortBy(uniqueExprs(conditions.map((condition) => this.expr(condition))), keyOf);
  }

  #define<D extends Definition>(definitions: readonly D[]): D[] {
    return sortBy(definitions, ({ value }) => keyOf(value)).map((each) => ({ ...each, id: this.number(each.id) }));
  }

  plan(written: Plan): Plan {
    const sorted = written.op === 'select' ? { ...written, inputs: sortBy(written.inputs, rank) } : written;
    const below = mapInputs(sorted, (input) => this.plan(input));
    const own = 'columns' in below ? { ...below, columns: below.columns.map((id) => this.number(id)) } : below;
    const plan = mapExprs(own, (expr) => this.expr(expr));
    switch (plan.op) {
      case 'aggregate':
        return { ...plan, keys: this.#define(plan.keys), calls: this.#define(plan.calls), identity: undefined };
      case 'window':
        return { ...plan, calls: this.#define(plan.calls) };
      case 'lookup':
        return { ...plan, values: this.#define(plan.values) };
      case 'union':
        return { ...plan, identity: undefined, fullJoin: undefined };
      default:
        return plan;
    }
  }
}

/** Equal for plans and expressions that are equal once they are numbered. */
export function signatureOf(parts: unknown): string {
  return JSON.stringify(parts, (name, value: unknown) => {
    if (name === 'table') return (value as { name: string }).name;
    return typeof value === 'object' && value !== null && 'form' in value ? keyOf(value as Expr) : value;
  });
}
