// Lifts every condition out of the joins at the bottom of a plan, so that what is left says only which rows meet.
// A condition can always move up through an inner join, and up from the left side of a lookup.
import { readings } from '../expr/comparison.js';
import { column, columnsOf, type Expr, isCall, isNotNull, keyOf, rewriteColumns, TRUE } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import { asSelect, type Lookup, type Plan, primaryKeyOf, select } from './plan.js';

export interface Spine {
  readonly plan: Plan;
  /** Inner ones first, since they may guard the others. */
  readonly conditions: readonly Expr[];
}

/**
 * `EXISTS` by a table's primary key finds one row at most. So where a row must be found, it is an inner join,
 * and the subquery's own conditions can be lifted too.
 */
function asInnerJoin({ right, on, values, take }: Lookup, wanted: ReadonlySet<string>): Spine | undefined {
  const [found] = values;
  const isExists = typeof take === 'object' && values.length === 1 && keyOf(found.value) === keyOf(TRUE);
  if (!isExists || right.op !== 'aggregate' || right.calls.length > 0) return undefined;
  if (!wanted.has(keyOf(isNotNull(column(found.id))))) return undefined;
  const { inputs, where } = asSelect(right.input);
  const [source] = inputs;
  if (inputs.length !== 1 || source.op !== 'source' || source.table.primaryKey.length === 0) return undefined;
  const links = on.map((link) => rewriteColumns(link, (id) => right.keys.find((key) => key.id === id)?.value));
  const isSought = (id: number): boolean =>
    links.flatMap(readings).some(({ op, left }) => op === '=' && left.kind === 'column' && left.id === id);
  return primaryKeyOf(source).every(isSought) ? { plan: source, conditions: [...links, ...where] } : undefined;
}

/** `readAbove` are the columns that something other than these conditions reads. */
export function liftConditions(root: Plan, readAbove: ReadonlySet<number>): Spine {
  const top = asSelect(root).where;
  const isOnlyRequired = (condition: Expr): boolean =>
    isCall(condition, 'test') &&
    columnsOf(condition).every(
      (id) => !readAbove.has(id) && top.filter((each) => columnsOf(each).includes(id)).length === 1,
    );
  const wanted = new Set(top.filter(isOnlyRequired).map(keyOf));
  const met = new Set<string>();
  const lift = (plan: Plan): Spine => {
    if (plan.op === 'select') {
      const inputs = plan.inputs.map(lift);
      return {
        plan: select(inputs.map((input) => input.plan)),
        conditions: [...inputs.flatMap(({ conditions }) => conditions), ...plan.where],
      };
    }
    if (plan.op !== 'lookup') return { plan, conditions: [] };
    const [left, joined] = [lift(plan.left), asInnerJoin(plan, wanted)];
    if (!joined) return { plan: { ...plan, left: left.plan }, conditions: left.conditions };
    met.add(keyOf(isNotNull(column(plan.values[0].id))));
    return { plan: select([left.plan, joined.plan]), conditions: [...left.conditions, ...joined.conditions] };
  };
  const { plan, conditions } = lift(root);
  return { plan, conditions: conditions.filter((condition) => !met.has(keyOf(condition))) };
}

/** The plans that a spine joins, apart from the right sides of its lookups. */
export function itemsOf(plan: Plan): Plan[] {
  if (plan.op === 'lookup') return itemsOf(plan.left);
  return plan.op === 'select' ? plan.inputs.flatMap(itemsOf) : [plan];
}

export function mapItems(plan: Plan, map: (item: Plan) => Plan): Plan {
  if (plan.op === 'lookup') return { ...plan, left: mapItems(plan.left, map) };
  return plan.op === 'select' ? { ...plan, inputs: plan.inputs.map((input) => mapItems(input, map)) } : map(plan);
}

/** Whether a spine raises no error on the rows that its conditions used to keep out. */
export function toleratesAllRows(plan: Plan): boolean {
  if (plan.op === 'select') return plan.inputs.every(toleratesAllRows);
  if (plan.op !== 'lookup') return plan.op !== 'expand';
  const computed = plan.values.flatMap(({ value, filter = TRUE }) => [
    filter,
    ...(plan.take === 'aggregate' && value.kind === 'call' && !plan.readsOneGroup ? value.args : []),
    ...(plan.take === 'aggregate' ? [] : [value]),
  ]);
  return [...plan.on, ...computed].every(isSafe) && toleratesAllRows(plan.left);
}
