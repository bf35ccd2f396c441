// Turns a parsed SELECT into a logical plan, clause by clause, in the order in which SQL evaluates them.
import type { Node, SelectStmt } from '@pgsql/types';
import { uniqueBy } from '../collections.js';
import type { Compilation } from '../compilation.js';
import { Unsupported } from '../errors.js';
import { type Expr, keyOf, sql } from '../expr/expr.js';
import { joinInner } from '../plan/correlate.js';
import { mapSorts, type Sort, UNIT } from '../plan/plan.js';
import { convert, convertOrder, convertParts, filter, functionKind } from './expression.js';
import { analyzeFrom, scopeOf } from './from.js';
import { group, lateClauses } from './grouping.js';
import { fixedNumber, requireFixed } from './literal.js';
import { rowsOf } from './relation.js';
import { type Analyzer, type Block, isSubquery, newBlock, type Relation, type Scope } from './scope.js';
import { combine, distinct, valuesOf } from './set-operation.js';
import type { Parameterized } from './shape.js';
import { convertSubquery } from './subquery.js';
import { findNodes, namesOf, syntaxKey, targetsOf } from './syntax.js';
import { readsTables, verbatim } from './table-free.js';
import { addWindows } from './window.js';

function withScope({ withClause }: SelectStmt, outer: Scope | undefined): Scope {
  if (withClause?.recursive) throw new Unsupported('WITH RECURSIVE');
  const ctes = (withClause?.ctes ?? []).flatMap((node) => ('CommonTableExpr' in node ? [node.CommonTableExpr] : []));
  const level = (parent: Scope | undefined): Scope => ({ parent, tables: new Map(), merged: [] });
  return ctes.reduce((parent, cte) => ({ ...level(parent), ctes: new Map([[cte.ctename ?? '', cte]]) }), level(outer));
}

function addSetReturning(block: Block, statement: SelectStmt): void {
  const { analyzer } = block;
  const isSet = (node: Node): boolean => functionKind(analyzer.c, node) === 'set';
  const nodes = uniqueBy(findNodes(lateClauses(statement), isSet, (node) => isSubquery(node) || block.computed.has(syntaxKey(node))), syntaxKey);
  if (nodes.length === 0) return;
  const { plan, fields } = rowsOf(analyzer, sql`(SELECT ${nodes.map((node) => convertParts(block, 'sql', node))})`, 'set');
  block.plan = joinInner(analyzer.c, block.plan, plan, []).plan;
  nodes.forEach((node, i) => block.computed.set(syntaxKey(node), fields[i].value));
}

function analyzePlain(analyzer: Analyzer, statement: SelectStmt, outer: Scope): Relation {
  const from = analyzeFrom(analyzer, statement.fromClause ?? [], outer);
  const block = newBlock(analyzer, scopeOf(from, outer), from.plan);
  filter(block, statement.whereClause);
  group(block, statement, from.order ?? []);
  filter(block, statement.havingClause);
  addWindows(block, statement);
  addSetReturning(block, statement);

  const value = (node: Node): Expr => convert(block, node);
  const fields = targetsOf(statement).map(({ name, node }) => ({ name: name ?? ('ColumnRef' in node ? namesOf(node.ColumnRef.fields).at(-1) : undefined) ?? '?column?', value: value(node) }));
  const order = convertOrder(statement.sortClause, value);
  const on = statement.distinctClause?.filter((node) => Object.keys(node).length > 0).map(value);
  if (!on) return { plan: block.plan, fields, order };
  if (on.length > 0) {
    const rest = order.filter((sort) => !on.some((key) => keyOf(key) === keyOf(sort.value)));
    return { plan: { op: 'limit', input: block.plan, partition: on, cut: { order: rest, count: 1, offset: 0, ties: false } }, fields, order };
  }
  const unique = distinct(analyzer.c, { plan: block.plan, fields });
  return { ...unique, order: mapSorts(order, (key) => unique.fields[valuesOf(fields).map(keyOf).indexOf(keyOf(key))].value) };
}

/** After a set operation, ORDER BY names columns by position. */
function orderByPosition({ sortClause }: SelectStmt, { fields }: Relation): Sort[] {
  requireFixed(sortClause);
  return convertOrder(sortClause, (node) => {
    const position = fixedNumber(node);
    if (!position) throw new Unsupported('ORDER BY an expression after VALUES');
    return fields[position - 1].value;
  });
}

function branchesOf(statement: SelectStmt): SelectStmt[] {
  const isSameUnion = (side: SelectStmt): boolean =>
    side.op === 'SETOP_UNION' && statement.op === side.op && side.all === statement.all && !side.withClause && !side.limitCount && !side.limitOffset;
  return [statement.larg ?? {}, statement.rarg ?? {}].flatMap((side) => (isSameUnion(side) ? branchesOf(side) : [side]));
}

function limited(relation: Relation, { limitCount, limitOffset, limitOption }: SelectStmt): Relation {
  const [count, offset] = [limitCount, limitOffset].map((node) => (node ? fixedNumber(node) : null));
  if (count === undefined || offset === undefined) throw new Unsupported('LIMIT or OFFSET that is not a constant');
  if (count === null && !offset) return relation;
  const cut = { order: relation.order ?? [], count, offset: offset ?? 0, ties: limitOption === 'LIMIT_OPTION_WITH_TIES' };
  return { ...relation, plan: { op: 'limit', input: relation.plan, partition: [], cut } };
}

function analyzeSelect(analyzer: Analyzer, statement: SelectStmt, outer: Scope | undefined): Relation {
  const scope = withScope(statement, outer);
  if (statement.valuesLists) {
    const node = { SelectStmt: statement };
    if (readsTables(node)) throw new Unsupported('a subquery inside VALUES');
    return rowsOf(analyzer, verbatim(newBlock(analyzer, scope, UNIT), node, (text) => `(${text})`), 'values');
  }
  if (!statement.larg) return limited(analyzePlain(analyzer, statement, scope), statement);
  const combined = combine(analyzer.c, statement, branchesOf(statement).map((side) => analyzeSelect(analyzer, side, scope)));
  return limited({ ...combined, order: orderByPosition(statement, combined) }, statement);
}

export function analyze(c: Compilation, template: Parameterized): Relation {
  const analyzer: Analyzer = {
    c,
    paramKinds: template.kinds,
    select: (inner, outer) => analyzeSelect(analyzer, inner, outer),
    subquery: convertSubquery,
  };
  return analyzer.select(template.statement());
}
