// Turns a parsed SELECT into a logical plan, clause by clause, in the order in which SQL evaluates them.
import type { Node, SelectStmt } from '@pgsql/types';
import { required, uniqueBy } from '../../common/collections.js';
import { Unsupported } from '../core/errors.js';
import { cast, CLOCK, type Expr, keyOf, leaves, NULL, sql } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { joinInner } from '../plan/correlate.js';
import { type Sort, UNIT } from '../plan/plan.js';
import { mentionsClock } from './clock.js';
import { convert, convertOrder, convertParts, filter, functionKind } from './expression.js';
import { analyzeFrom, scopeOf } from './from.js';
import { group, lateClauses } from './grouping.js';
import { fixedNumber, requireFixed } from './literal.js';
import { rowsAsWritten, rowsOf } from './relation.js';
import { type Analyzer, type Block, isSubquery, leniently, newBlock, type Relation, type Scope } from './scope.js';
import { combine, distinct, valuesOf } from './set-operation.js';
import type { Parameterized } from './shape.js';
import { convertSubquery } from './subquery.js';
import { findNodes, itemsOf, namesOf, syntaxKey, targetsOf } from './syntax.js';
import { addWindows } from './window.js';

function withScope({ withClause }: SelectStmt, outer: Scope | undefined): Scope {
  const ctes = (withClause?.ctes ?? []).flatMap((node) => ('CommonTableExpr' in node ? [node.CommonTableExpr] : []));
  const level = (parent: Scope | undefined): Scope => ({ parent, tables: new Map(), merged: [] });
  if (withClause?.recursive)
    return { ...level(outer), ctes: new Map(ctes.map((cte) => [cte.ctename ?? '', cte])), expanding: [] };
  return ctes.reduce((parent, cte) => ({ ...level(parent), ctes: new Map([[cte.ctename ?? '', cte]]) }), level(outer));
}

function addSetReturning(block: Block, statement: SelectStmt): void {
  const { analyzer } = block;
  const isSet = (node: Node): boolean => functionKind(analyzer.c, node) === 'set';
  const nodes = uniqueBy(
    findNodes(lateClauses(statement), isSet, (node) => isSubquery(node) || block.computed.has(syntaxKey(node))),
    syntaxKey,
  );
  if (nodes.length === 0) return;
  const { plan, fields } = rowsOf(
    analyzer,
    UNIT,
    sql`(SELECT ${nodes.map((node) => convertParts(block, 'sql', node))})`,
    'set',
  );
  block.plan = joinInner(analyzer.c, block.plan, plan, []).plan;
  nodes.forEach((node, i) => block.computed.set(syntaxKey(node), fields[i].value));
}

function nameOf({ name, node }: { name?: string; node: Node }): string {
  return name ?? ('ColumnRef' in node ? namesOf(node.ColumnRef.fields).at(-1) : undefined) ?? '?column?';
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
  const fields = targetsOf(statement).map((target) => ({ name: nameOf(target), value: value(target.node) }));
  const order = convertOrder(statement.sortClause, value);
  const on = statement.distinctClause?.filter((node) => Object.keys(node).length > 0).map(value);
  if (!on) return { plan: block.plan, fields, order };
  if (on.length > 0) {
    const rest = order.filter((sort) => !on.some((key) => keyOf(key) === keyOf(sort.value)));
    return {
      plan: { op: 'limit', input: block.plan, partition: on, cut: { order: rest, count: 1, offset: 0, ties: false } },
      fields,
      order,
    };
  }
  const unique = distinct(analyzer.c, { plan: block.plan, fields });
  const held = new Map(valuesOf(fields).map((each, i) => [keyOf(each), unique.fields[i].value]));
  return {
    ...unique,
    order: convertOrder(statement.sortClause, (node) => required(held.get(keyOf(value(node))), 'the sort key')),
  };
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
    side.op === 'SETOP_UNION' &&
    statement.op === side.op &&
    side.all === statement.all &&
    !side.withClause &&
    !side.limitCount &&
    !side.limitOffset;
  return [statement.larg ?? {}, statement.rarg ?? {}].flatMap((side) =>
    isSameUnion(side) ? branchesOf(side) : [side],
  );
}

/** Undefined if it is not a constant; null for no limit. */
function rowCount(block: Block, node: Node | undefined): number | null | undefined {
  const written = node ? fixedNumber(node) : null;
  if (written !== undefined || !node) return written;
  const value = convert(block, node);
  const known = leaves(value).length === 0 ? block.analyzer.c.overMembers(cast(value, 'bigint')) : undefined;
  return known?.kind === 'constant' ? Number(known.value) : undefined;
}

function limited(block: Block, relation: Relation, { limitCount, limitOffset, limitOption }: SelectStmt): Relation {
  const [count, offset] = [limitCount, limitOffset].map((node) => rowCount(block, node));
  if ((count === undefined || offset === undefined) && block.analyzer.isLenient) return relation;
  if (count === undefined || offset === undefined) throw new Unsupported('LIMIT or OFFSET that is not a constant');
  if (count === null && !offset) return relation;
  const cut = {
    order: relation.order ?? [],
    count,
    offset: offset ?? 0,
    ties: limitOption === 'LIMIT_OPTION_WITH_TIES',
  };
  return { ...relation, plan: { op: 'limit', input: relation.plan, partition: [], cut } };
}

function analyzeSelect(analyzer: Analyzer, statement: SelectStmt, outer: Scope | undefined): Relation {
  const scope = withScope(statement, outer);
  const block = newBlock(analyzer, scope, UNIT);
  if (statement.valuesLists?.length === 1 && !statement.limitCount && !statement.limitOffset) {
    // One row of VALUES is a way to name constants, which the rules should see.
    const fields = itemsOf(statement.valuesLists[0]).map((node, i) => ({
      name: `column${i + 1}`,
      value: convert(block, node),
    }));
    return { plan: block.plan, fields };
  }
  if (statement.valuesLists) return rowsAsWritten(analyzer, statement, scope, 'values');
  if (!statement.larg) return limited(block, analyzePlain(analyzer, statement, scope), statement);
  const combined = combine(
    analyzer.c,
    statement,
    branchesOf(statement).map((side) => analyzeSelect(analyzer, side, scope)),
  );
  return limited(block, { ...combined, order: orderByPosition(statement, combined) }, statement);
}

/** A query of which only the names of its columns are known. */
function unknownRows(c: Compilation, statement: SelectStmt): Relation {
  if (statement.larg) return unknownRows(c, statement.larg);
  const fields = targetsOf(statement).map((target) => ({
    name: nameOf(target),
    value: c.columnFor(mentionsClock(target.node) ? CLOCK : NULL),
  }));
  return { plan: { op: 'expand', input: UNIT, from: NULL, columns: fields.map(({ value }) => value.id) }, fields };
}

export function analyze(c: Compilation, template: Parameterized, isLenient = false): Relation {
  const analyzer: Analyzer = {
    c,
    isLenient,
    paramKinds: template.kinds,
    select: (inner, outer) =>
      leniently(
        analyzer,
        () => analyzeSelect(analyzer, inner, outer),
        () => unknownRows(c, inner),
      ),
    subquery: convertSubquery,
  };
  return analyzeSelect(analyzer, template.statement(), undefined);
}
