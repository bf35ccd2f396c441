// Decides what identifies an alert.
import { required } from '../../common/collections.js';
import { unqualified } from '../../common/text.js';
import { column, columnsOf, keyOf } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { Dependencies } from './dependencies.js';
import type { Field, Relation } from './scope.js';

/** The selected primary keys, with the GROUP BY values if need be, provided that they make each row unique. */
function naturalKey(c: Compilation, { plan, fields }: Relation): Field[] | undefined {
  const dependencies = new Dependencies(c, plan);
  const { parts } = dependencies;
  const key = fields.filter(({ value }) => value.kind === 'column' && dependencies.isPrimary(value.id));
  const known = (): Set<number> => dependencies.fixedBy(columnsOf(...key.map(({ value }) => value)));
  const isUnique = (): boolean => parts.every(({ row }) => known().has(row));
  if (key.length > 0 && isUnique()) return key;

  const hidden = (id: number): Field => ({ name: unqualified(c.info(id).name), value: column(id) });
  for (const { groups = [] } of parts) {
    const before = key.length > 0 ? known() : new Set<number>();
    key.push(
      ...groups
        .filter((id) => !before.has(id))
        .map((id) => fields.find(({ value }) => keyOf(value) === keyOf(column(id))) ?? hidden(id)),
    );
  }
  return isUnique() && (key.length > 0 || (parts.length > 0 && parts.every(({ groups }) => groups))) ? key : undefined;
}

export function keyFor(c: Compilation, relation: Relation, declared: readonly string[] | null): Field[] {
  if (declared)
    return declared.map((name) =>
      required(
        relation.fields.find((field) => field.name === name),
        `key column "${name}"`,
      ),
    );
  return naturalKey(c, relation) ?? relation.fields.filter(({ value }) => !c.isTimed(value));
}
