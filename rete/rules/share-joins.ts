// Profiles that join the same tables on the same keys share one join, and their other conditions are tested on its
// rows.
// That is legal for any inner join, but pays only while the join without those conditions stays small. So it keeps what
// bounds it: its keys, and unless those are primary keys, its bands of time. A table whose filters keep few rows
// between them is filtered first, by a match, so that no copy of the whole table is stored.
import { split } from '../../common/collections.js';
import { INSTANTS } from '../core/types.js';
import { type Comparison, readings } from '../expr/comparison.js';
import { columnsOf, type Expr, mentions, within } from '../expr/expr.js';
import { isSafe } from '../expr/safety.js';
import type { Compilation } from '../plan/compilation.js';
import { outputsOf, type Plan, primaryKeyOf } from '../plan/plan.js';
import { itemsOf } from '../plan/spine.js';
import { distinctValues } from './join-order.js';

/** Filtering a table first costs about this many times as much for each row kept as joining a row does. */
const FILTER_COST = 1.5;

interface Link extends Comparison {
  readonly condition: Expr;
  readonly from: Plan;
  readonly to: Plan;
}

/** Each comparison between two items, once from either side. */
function linksOf(items: readonly Plan[], conditions: readonly Expr[]): Link[] {
  const ownerOf = (side: Expr): Plan | undefined =>
    columnsOf(side).length > 0 ? items.find((item) => within(side, outputsOf(item))) : undefined;
  return conditions
    .filter((condition) => isSafe(condition) && !mentions(condition, 'clock'))
    .flatMap((condition) =>
      readings(condition).flatMap((reading) => {
        const [from, to] = [ownerOf(reading.left), ownerOf(reading.right)];
        return from && to && from !== to ? [{ ...reading, condition, from, to }] : [];
      }),
    );
}

function connects(items: readonly Plan[], links: readonly Link[]): boolean {
  const reached = new Set(items.slice(0, 1));
  for (const item of reached) {
    for (const { from, to } of links) if (from === item || to === item) reached.add(from).add(to);
  }
  return reached.size === items.length;
}

/** The links that search a table by its whole primary key. */
function keyLinks(equalities: readonly Link[]): Link[] {
  const columnOf = ({ left }: Link): number => (left.kind === 'column' ? left.id : -1);
  return equalities.filter((link) => {
    const key = link.from.op === 'source' ? primaryKeyOf(link.from) : [];
    return key.includes(columnOf(link)) && key.every((id) => equalities.some((each) => columnOf(each) === id));
  });
}

/** The conditions that stay in a shared join, then the rest. Undefined if no keys link all its items. */
export function splitJoin(c: Compilation, spine: Plan, conditions: readonly Expr[]): [Expr[], Expr[]] | undefined {
  const items = itemsOf(spine);
  const links = linksOf(items, conditions);
  const equalities = links.filter(({ op }) => op === '=' || op === 'same');
  if (!connects(items, equalities)) return undefined;
  const byKey = keyLinks(equalities);
  const isBand = ({ op, left, from }: Link): boolean =>
    /^[<>]=?$/.test(op) && (from.op !== 'source' || [...INSTANTS, 'interval'].includes(c.typeOf(left).name));
  const kept = connects(items, byKey) ? byKey : [...equalities, ...links.filter(isBand)];
  return split(conditions, (condition) => kept.some((link) => link.condition === condition));
}

/** Whether to filter an item first. `share` is the sum of the shares of its rows that the members' filters keep. */
export function filtersFirst(
  c: Compilation,
  spine: Plan,
  joining: readonly Expr[],
  item: Plan,
  share: number,
  rowsOf: (item: Plan) => number,
): boolean {
  const items = itemsOf(spine);
  const equalities = linksOf(items, joining).filter(({ op }) => op === '=');
  const isFoundByKey = (each: Plan): boolean => keyLinks(equalities).some(({ from }) => from === each);
  // A row of a table that is found by its key meets many of the others, but it is those that change much.
  // Each of their rows would be repeated for every filter that this one passes.
  const fanOuts = (isFoundByKey(item) ? [] : items)
    .filter((other) => other !== item && !isFoundByKey(other))
    .map((other) =>
      equalities
        .filter(({ from }) => from === other)
        .reduce((rows, { left }) => rows / distinctValues(c, left), rowsOf(other)),
    );
  return share * FILTER_COST < Math.max(1, ...fanOuts);
}
