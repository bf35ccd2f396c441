import type { Node, SelectStmt } from '@pgsql/types';
import { uniqueBy } from '../../common/collections.js';
import { Unsupported } from '../core/errors.js';
import { columnsOf, constant, type Expr, keyOf, nullOf, uniqueExprs } from '../expr/expr.js';
import { idsOf, type Sort } from '../plan/plan.js';
import { aggregateOf, convertAggregate } from './aggregate-call.js';
import { convert, functionKind } from './expression.js';
import { type Block, isSubquery, outerAggregate, resolveHere, type Scope } from './scope.js';
import { unionOf } from './set-operation.js';
import { findNodes, namesOf, syntaxKey } from './syntax.js';

const MAX_GROUPING_SETS = 128;

function product(factors: readonly Node[][][]): Node[][] {
  return factors.reduce<Node[][]>(
    (sets, factor) => {
      if (sets.length * factor.length > MAX_GROUPING_SETS)
        throw new Unsupported(`more than ${MAX_GROUPING_SETS} grouping sets`);
      return sets.flatMap((set) => factor.map((more) => [...set, ...more]));
    },
    [[]],
  );
}

function setsOf(node: Node): Node[][] {
  if ('RowExpr' in node && node.RowExpr.row_format === 'COERCE_IMPLICIT_CAST') return [node.RowExpr.args ?? []];
  if (!('GroupingSet' in node)) return [[node]];
  const parts = (node.GroupingSet.content ?? []).map(setsOf);
  switch (node.GroupingSet.kind) {
    case 'GROUPING_SET_ROLLUP':
      return Array.from({ length: parts.length + 1 }, (_, dropped) => parts.slice(0, parts.length - dropped).flat(2));
    case 'GROUPING_SET_CUBE':
      return product(parts.map((part) => [...part, []]));
    case 'GROUPING_SET_SETS':
      return parts.flat();
    default:
      return [[]];
  }
}

/** The clauses that are evaluated after grouping. */
export function lateClauses({
  targetList,
  havingClause,
  sortClause,
  distinctClause,
  windowClause,
}: SelectStmt): unknown {
  return [targetList, havingClause, sortClause, distinctClause, windowClause];
}

/**
 * Whether a node in a subquery reads columns, all of them from this level.
 * Definitions give each level's tables their own names.
 */
function readsOnly(scope: Scope, node: Node): boolean {
  const names = findNodes(node, (part) => 'ColumnRef' in part).map((part) =>
    'ColumnRef' in part ? namesOf(part.ColumnRef.fields) : [],
  );
  return names.length > 0 && names.every((name) => name.length > 1 && resolveHere(scope, name));
}

/** Applies GROUP BY and the aggregates, if there are any. Afterwards the block's expressions are in terms of groups. */
export function group(block: Block, statement: SelectStmt, inputOrder: readonly Sort[]): void {
  const { c } = block.analyzer;
  const late = lateClauses(statement);
  const find = (test: (node: Node) => boolean): Node[] => uniqueBy(findNodes(late, test, isSubquery), syntaxKey);
  const isAggregate = (node: Node): boolean => functionKind(c, node) === 'aggregate';
  const lent = findNodes(
    findNodes(late, isSubquery, isAggregate),
    (node) => isAggregate(node) && readsOnly(block.scope, node),
  );
  const aggregateNodes = uniqueBy(
    [...find(isAggregate).filter((node) => !outerAggregate(block.scope, node)), ...lent],
    syntaxKey,
  );
  const groupingNodes = find((node) => 'GroupingFunc' in node);
  if (aggregateNodes.length === 0 && !statement.groupClause && !statement.havingClause) return;

  const written = product((statement.groupClause ?? []).map(setsOf));
  const keyNodes = uniqueBy(written.flat(), syntaxKey);
  // Two columns of a subquery that hold the same expression are still two keys, and a subtotal blanks only one of them.
  const keys = keyNodes.map((node) => convert(block, node));
  const keyAt = (node: Node): number => keyNodes.map(syntaxKey).indexOf(syntaxKey(node));
  const all = written.map((set) => [...new Set(set.map(keyAt))].sort());
  const sets = statement.groupDistinct ? uniqueBy(all, String) : all;
  const aggregations = aggregateNodes.map((node) => convertAggregate(block, node, inputOrder));

  // A column may be used without being grouped when its table's primary key is. It becomes one more key.
  const isGrouped = (node: Node): boolean =>
    isAggregate(node) || keyNodes.some((key) => syntaxKey(key) === syntaxKey(node));
  const isOwnColumn = (node: Node): boolean => 'ColumnRef' in node && !isGrouped(node);
  const inSubqueries = findNodes(
    findNodes(late, isSubquery, isGrouped).filter((node) => !isGrouped(node)),
    (node) => 'ColumnRef' in node && namesOf(node.ColumnRef.fields).length > 1,
    (node) => lent.includes(node),
  );
  const dependents = uniqueExprs(
    [...findNodes(late, isOwnColumn, (node) => isGrouped(node) || isSubquery(node)), ...inSubqueries].flatMap((node) =>
      'ColumnRef' in node ? (resolveHere(block.scope, namesOf(node.ColumnRef.fields)) ?? []) : [],
    ),
  ).filter((value) => !keys.some((key) => keyOf(key) === keyOf(value)));
  const images = dependents.map((value) => c.image(value));

  const branches = sets.map((set, number) => {
    const by = [...set.map((at) => keys[at]), ...images.map(({ image }) => image)];
    const { plan, values } = aggregateOf(c, block.plan, by, aggregations, by.length === 0);
    const groupings = groupingNodes.map((node) => {
      const bits = ('GroupingFunc' in node ? (node.GroupingFunc.args ?? []) : []).map((arg) =>
        set.includes(keyAt(arg)) ? 0 : 1,
      );
      return constant(parseInt(bits.join(''), 2), 'integer');
    });
    const own = keys.map((key, at) => (set.includes(at) ? values[set.indexOf(at)] : nullOf(c.typeOf(key).name)));
    const restored = images.map((image, i) => image.restore(values[set.length + i]));
    return {
      input: { ...plan, identity: idsOf(plan.keys.slice(0, set.length)) },
      values: [...own, ...restored, ...values.slice(by.length), ...groupings, constant(number, 'integer')],
    };
  });
  const union = branches.length > 1 ? unionOf(c, branches) : undefined;
  const values: readonly Expr[] = union?.values ?? branches[0].values;

  block.plan = union
    ? { ...union.plan, identity: columnsOf(...values.slice(0, keys.length), ...values.slice(-1)) }
    : branches[0].input;
  block.computed = new Map([
    ...keyNodes.map((node, i) => [syntaxKey(node), values[i]] as const),
    ...[...aggregateNodes, ...groupingNodes].map(
      (node, i) => [syntaxKey(node), values[keys.length + dependents.length + i]] as const,
    ),
  ]);
  const before = [...keys, ...dependents].map(keyOf);
  const aggregates = new Map([...block.computed].filter(([key]) => lent.some((node) => syntaxKey(node) === key)));
  const regroup = (value: Expr, name: string | undefined): Expr => {
    const named = keyNodes.findIndex(
      (node, i) => before[i] === keyOf(value) && 'ColumnRef' in node && namesOf(node.ColumnRef.fields).at(-1) === name,
    );
    return values[named >= 0 ? named : before.indexOf(keyOf(value))] ?? value;
  };
  block.scope = { ...block.scope, aggregates, regroup };
}
