// Decides what identifies an alert.
import { required } from '../collections.js';
import type { Compilation } from '../compilation.js';
import { readings } from '../expr/comparison.js';
import { column, columnsOf, type Expr, keyOf, same } from '../expr/expr.js';
import { idsOf, isOneRow, type Plan } from '../plan/plan.js';
import type { Field, Relation } from './scope.js';

/** Rows that are told apart by `key`, which fixes all their `columns`. Without a key, nothing tells them apart. */
interface Part {
  readonly key?: readonly number[];
  readonly columns: readonly number[];
  readonly kind: 'table' | 'groups' | 'other';
}

/** Once the first expression is known, so is the second. */
type Link = readonly [Expr, Expr];

function linksOf(conditions: readonly Expr[]): Link[] {
  return conditions.flatMap(readings).filter(({ op }) => op === '=' || op === 'same').map(({ left, right }) => [left, right]);
}

function dissect(plan: Plan, links: Link[]): Part[] {
  switch (plan.op) {
    case 'source': {
      const key = plan.table.primaryKey.map((name) => plan.columns[plan.table.columns.findIndex((each) => each.name === name)]);
      return [{ key: key.length > 0 ? key : undefined, columns: plan.columns, kind: 'table' }];
    }
    case 'aggregate':
      return [{ key: plan.identity ?? idsOf(plan.keys), columns: idsOf([...plan.keys, ...plan.calls]), kind: plan.identity || isOneRow(plan) ? 'groups' : 'other' }];
    case 'union':
      return [{ key: plan.identity, columns: plan.columns, kind: plan.identity ? 'groups' : 'other' }];
    case 'select':
      links.push(...linksOf(plan.where));
      return plan.inputs.flatMap((input) => dissect(input, links));
    case 'lookup': {
      const left = dissect(plan.left, links);
      if (plan.take === 'aggregate' || (plan.take !== 'all' && plan.take.count === 1 && !plan.take.ties)) return left;
      // A left row decides its match, but a missing match says nothing about the left row.
      const right = dissect(plan.right, links);
      const inner = new Set(right.flatMap(({ columns }) => columns));
      links.push(...linksOf(plan.on).filter(([, known]) => known.kind === 'column' && inner.has(known.id)), ...linksOf(plan.values.map(({ id, value }) => same(column(id), value))));
      // The right side's groups can be told apart only by the keys that are selected.
      return [...left, ...right.map((part): Part => (part.kind === 'groups' ? { ...part, kind: 'table' } : part))];
    }
    case 'expand':
      return [...dissect(plan.input, links), { columns: plan.columns, kind: 'other' }];
    case 'clock':
      return [];
    default:
      return dissect(plan.input, links);
  }
}

/** Everything that the given columns fix, through equalities and keys. */
function closure(start: readonly number[], parts: readonly Part[], links: readonly Link[]): Set<number> {
  const known = new Set(start);
  for (let size = -1; size !== known.size;) {
    size = known.size;
    for (const [from, to] of links) if (to.kind === 'column' && columnsOf(from).every((id) => known.has(id))) known.add(to.id);
    for (const { key, columns } of parts) if (key?.every((id) => known.has(id))) for (const id of columns) known.add(id);
  }
  return known;
}

/** The GROUP BY values and the selected primary keys, if together they make each row unique. */
function naturalKey(c: Compilation, { plan, fields }: Relation): Field[] | undefined {
  const links: Link[] = [];
  const parts = dissect(plan, links);
  const primary = parts.flatMap(({ kind, key = [] }) => (kind === 'table' ? key : []));
  const pinned = closure([], [], links);
  const isPrimary = (id: number): boolean => primary.some((each) => each === id || (!pinned.has(each) && closure([id], [], links).has(each)));
  const key = fields.filter(({ value }) => value.kind === 'column' && isPrimary(value.id));
  const known = (): Set<number> => closure(columnsOf(...key.map(({ value }) => value)), parts, links);
  for (const part of parts.filter(({ kind }) => kind === 'groups')) {
    const before = known();
    const needed = (part.key ?? []).filter((id) => parts.length === 1 || !before.has(id));
    key.push(...needed.map((id) => fields.find(({ value }) => keyOf(value) === keyOf(column(id))) ?? { name: c.info(id).name.replace(/^\w+\.(?=\w+$)/, ''), value: column(id) }));
  }
  const fixed = known();
  const isUnique = parts.every((part) => part.key?.every((id) => fixed.has(id)));
  return isUnique && (key.length > 0 || (parts.length > 0 && parts.every(({ kind }) => kind === 'groups'))) ? key : undefined;
}

export function keyFor(c: Compilation, relation: Relation, declared: readonly string[] | null): Field[] {
  if (declared) return declared.map((name) => required(relation.fields.find((field) => field.name === name), `key column "${name}"`));
  return naturalKey(c, relation) ?? relation.fields.filter(({ value }) => !c.isTimed(value));
}
