import type { JoinExpr, Node } from '@pgsql/types';
import { required } from '../../common/collections.js';
import { call, cast, type Expr, keyOf, not, NULL, uniqueExprs } from '../expr/expr.js';
import { type Joined, joinExists, joinInner, joinOuter } from '../plan/correlate.js';
import { type Plan, select, type Sort, UNIT } from '../plan/plan.js';
import { impliedEqual } from './equality.js';
import { filter } from './expression.js';
import { analyzeRelation, renamed, wholeRow } from './relation.js';
import { type Analyzer, type Field, newBlock, type Scope } from './scope.js';
import { unionOf, valuesOf } from './set-operation.js';
import { namesOf } from './syntax.js';

/** A FROM item, or several joined. */
export interface Item {
  readonly plan: Plan;
  /** What `*` would expand to. */
  readonly fields: readonly Field[];
  readonly tables: Scope['tables'];
  readonly merged: readonly Field[];
  readonly order?: readonly Sort[];
}

function exposed({ fields, tables, merged }: Item): Expr[] {
  return uniqueExprs(valuesOf([...fields, ...[...tables.values()].flat(), ...merged]));
}

/** The item as seen above an operator that gives `values` in place of its exposed ones. */
function through(item: Item, { plan, values }: Joined): Item {
  const replacements = new Map(exposed(item).map((value, i) => [keyOf(value), values[i]]));
  const map = (fields: readonly Field[]): Field[] =>
    fields.map(({ name, value }) => ({ name, value: replacements.get(keyOf(value)) ?? value }));
  return {
    plan,
    fields: map(item.fields),
    merged: map(item.merged),
    tables: new Map([...item.tables].map(([alias, fields]) => [alias, map(fields)])),
  };
}

function beside(left: Item, right: Item, plan: Plan): Item {
  return {
    plan,
    fields: [...left.fields, ...right.fields],
    tables: new Map([...left.tables, ...right.tables]),
    merged: [...left.merged, ...right.merged],
  };
}

export function scopeOf({ tables, merged }: Item, parent: Scope | undefined): Scope {
  return { parent, tables, merged };
}

function fieldOf(item: Item, name: string): Expr {
  return required(
    item.fields.find((field) => field.name === name),
    `column ${name}`,
  ).value;
}

function crossJoin({ c }: Analyzer, left: Item, right: Item): Item {
  const joined = joinInner(c, left.plan, right.plan, exposed(right));
  return beside(left, through(right, joined), joined.plan);
}

/** `plan` filtered by the join's condition, in which both sides are visible. */
function matching(analyzer: Analyzer, join: JoinExpr, left: Item, right: Item, plan: Plan, outer: Scope): Plan {
  const block = newBlock(analyzer, scopeOf(beside(left, right, plan), outer), plan);
  filter(block, join.quals);
  return select(
    [block.plan],
    namesOf(join.usingClause).map((name) => {
      const [a, b] = usingSides(analyzer, left, right, name);
      return impliedEqual(analyzer.c, a, b);
    }),
  );
}

/** The two sides of a USING column, in their common type. */
function usingSides({ c }: Analyzer, left: Item, right: Item, name: string): Expr[] {
  const sides = [fieldOf(left, name), fieldOf(right, name)];
  const common = c.typeOf(call('coalesce')`coalesce(${sides})`).name;
  return sides.map((side) => (c.typeOf(side).name === common ? side : cast(side, common)));
}

/** Both sides as seen above the join. A full join is a left join, plus the right rows that match nothing. */
function joinSides(analyzer: Analyzer, join: JoinExpr, left: Item, right: Item, outer: Scope): [Item, Item, Plan] {
  const { c } = analyzer;
  const filtered = (plan: Plan): Plan => matching(analyzer, join, left, right, plan, outer);
  if (join.jointype === 'JOIN_INNER') {
    const inner = through(right, joinInner(c, left.plan, right.plan, exposed(right)));
    return [left, inner, matching(analyzer, join, left, inner, inner.plan, outer)];
  }
  if (join.jointype === 'JOIN_RIGHT') {
    const optional = through(left, joinOuter(c, right.plan, filtered(left.plan), exposed(left)));
    return [optional, right, optional.plan];
  }
  const joined = joinOuter(c, left.plan, filtered(right.plan), exposed(right));
  if (join.jointype === 'JOIN_LEFT') return [left, through(right, joined), joined.plan];
  const lonely = joinExists(c, right.plan, filtered(left.plan));
  const { plan: union, values } = unionOf(c, [
    { input: joined.plan, values: [...exposed(left), ...joined.values] },
    {
      input: select([lonely.plan], [not(lonely.found)]),
      values: [...exposed(left).map(() => NULL), ...exposed(right)],
    },
  ]);
  const origins = [...exposed(left), ...exposed(right)].flatMap((origin, i) =>
    origin.kind === 'column' ? [{ id: origin.id, value: values[i] }] : [],
  );
  const plan = { ...union, fullJoin: { sides: [left.plan, right.plan], origins } };
  return [through(left, { plan, values }), through(right, { plan, values: values.slice(exposed(left).length) }), plan];
}

function analyzeJoin(analyzer: Analyzer, join: JoinExpr, outer: Scope): Item {
  const first = analyzeItem(analyzer, required(join.larg, 'the left side'), outer);
  const second = analyzeItem(analyzer, required(join.rarg, 'the right side'), scopeOf(first, outer));
  const [left, right, plan] = joinSides(analyzer, join, first, second, outer);
  const names = namesOf(join.usingClause);
  const merged = names.map((name) => {
    const sides = usingSides(analyzer, left, right, name);
    return {
      name,
      value:
        join.jointype === 'JOIN_FULL'
          ? call('coalesce')`coalesce(${sides})`
          : sides[join.jointype === 'JOIN_RIGHT' ? 1 : 0],
    };
  });
  const both = beside(left, right, plan);
  const fields = renamed([...merged, ...both.fields.filter(({ name }) => !names.includes(name))], join.alias?.colnames);
  if (join.alias?.aliasname)
    return {
      plan,
      fields,
      merged: [],
      tables: new Map([[join.alias.aliasname, [...fields, { name: '*', value: wholeRow(fields) }]]]),
    };
  const usingAlias = join.join_using_alias?.aliasname;
  return {
    plan,
    fields,
    merged: [...both.merged, ...merged],
    tables: new Map([...both.tables, ...(usingAlias ? [[usingAlias, merged] as const] : [])]),
  };
}

function analyzeItem(analyzer: Analyzer, node: Node, outer: Scope): Item {
  if ('JoinExpr' in node) return analyzeJoin(analyzer, node.JoinExpr, outer);
  const { plan, fields, alias, rowType, order } = analyzeRelation(analyzer, node, outer);
  return {
    plan,
    fields,
    order,
    merged: [],
    tables: new Map([[alias, [...fields, { name: '*', value: wholeRow(fields, rowType) }]]]),
  };
}

/** Each item sees the ones before it, as LATERAL allows. PostgreSQL has checked that the others do not use them. */
export function analyzeFrom(analyzer: Analyzer, nodes: readonly Node[], outer: Scope): Item {
  if (nodes.length === 1) return analyzeItem(analyzer, nodes[0], outer);
  const nothing: Item = { plan: UNIT, fields: [], tables: new Map(), merged: [] };
  return nodes.reduce(
    (left, node) => crossJoin(analyzer, left, analyzeItem(analyzer, node, scopeOf(left, outer))),
    nothing,
  );
}
