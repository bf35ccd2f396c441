// Subqueries in expressions, each reduced to an outer join or an existence test.
import type { SubLink } from '@pgsql/types';
import { required } from '../collections.js';
import { Unsupported } from '../errors.js';
import { and, binary, call, cast, type Expr, isNull, not, or, sql } from '../expr/expr.js';
import { joinExists, joinOuter } from '../plan/correlate.js';
import { asSelect, type Plan, select } from '../plan/plan.js';
import { comparedAs, INSTANTS, NUMBERS, TEXTS } from '../types.js';
import { aggregateOf, orderedCall } from './aggregate-call.js';
import { convert, requireBuiltInEquality } from './expression.js';
import type { Block, Relation } from './scope.js';
import { namesOf, selectOf } from './syntax.js';
import { readsTables, verbatim } from './table-free.js';

const NEGATED: Readonly<Partial<Record<string, string>>> = { '=': '<>', '<>': '=', '<': '>=', '<=': '>', '>': '<=', '>=': '<' };

function exists(block: Block, subquery: Plan): Expr {
  const { plan, found } = joinExists(block.analyzer.c, block.plan, subquery);
  block.plan = plan;
  return found;
}

function lookUp(block: Block, subquery: Plan, values: readonly Expr[]): readonly Expr[] {
  const joined = joinOuter(block.analyzer.c, block.plan, subquery, values);
  block.plan = joined.plan;
  return joined.values;
}

function aggregated(block: Block, input: Plan, calls: readonly Expr[]): readonly Expr[] {
  const { plan, values } = aggregateOf(block.analyzer.c, input, [], calls.map((value) => ({ value })), true);
  return lookUp(block, plan, values);
}

function hasAtMostOneRow(plan: Plan): boolean {
  return asSelect(plan).inputs.every((input) => (input.op === 'aggregate' && input.total) || (input.op === 'limit' && input.partition.length === 0 && input.cut.count === 1 && !input.cut.ties));
}

/** The columns of a subquery that may return one row at most. As in PostgreSQL, a second row is an error only where the value is used. */
function scalars(block: Block, { plan, fields }: Relation): readonly Expr[] {
  const { c } = block.analyzer;
  const values = fields.map(({ value }) => value);
  if (hasAtMostOneRow(plan)) return lookUp(block, plan, values);
  const [count, ...texts] = aggregated(block, plan, [call('agg:count')`count(*)`, ...values.map((value) => call('agg')`min(${cast(value, 'text')})`)]);
  return texts.map((text, i) => sql`(SELECT ${cast(text, c.typeOf(values[i]).name)} FROM generate_series(1, least(${count}, 2)))`);
}

function compareRows(left: readonly Expr[], op: string, right: readonly Expr[]): Expr {
  const pairs = left.map((value, i) => binary(op, value, right[i]));
  if (pairs.length === 1 || op === '=') return and(pairs);
  return op === '<>' ? or(pairs) : sql`(ROW(${left}) ${op} ROW(${right}))`;
}

/** `left op ANY (subquery)`: true if some row compares true, else NULL if some row compares NULL. */
function any(block: Block, left: readonly Expr[], op: string, analyze: () => Relation, onlyTruth: boolean): Expr {
  const { c } = block.analyzer;
  const some = (conditions: (right: readonly Expr[]) => Expr[]): Expr => {
    const { plan, fields } = analyze();
    return exists(block, select([plan], conditions(fields.map(({ value }) => value))));
  };
  const { plan, fields } = analyze();
  const right = fields.map(({ value }) => value);
  const type = comparedAs(c.typeOf(left[0]), c.typeOf(right[0]));
  const hasExtremes = left.length === 1 && /^[<>]=?$/.test(op) && type !== undefined && [...NUMBERS, ...INSTANTS, ...TEXTS].includes(type.name);
  const extreme = op.startsWith('>') ? 'min' : 'max';
  const found = hasExtremes
    ? call('test')`(${binary(op, left[0], aggregated(block, plan, [call(`agg:${extreme}`)`${extreme}(${right[0]})`])[0])} IS TRUE)`
    : some((values) => (op === '=' ? left.map((value, i) => binary(op, value, values[i])) : [compareRows(left, op, values)]));
  if (onlyTruth) return found;

  if (!NEGATED[op]) return call('case')`CASE WHEN ${found} THEN true WHEN NOT ${some((values) => [isNull(compareRows(left, op, values))])} THEN false END`;
  // Only a NULL on one side or the other makes a comparison NULL, so the two searches cover few rows.
  const nullable = (values: readonly Expr[]): Expr[] => values.filter((value) => !c.isNotNull(value)).map(isNull);
  const unknown = (values: readonly Expr[]): Expr[] => (left.length === 1 ? [] : [isNull(compareRows(left, op, values))]);
  const doubts = [
    ...(nullable(right).length > 0 ? [some((values) => [or(nullable(values)), ...unknown(values)])] : []),
    ...(nullable(left).length > 0 ? [some((values) => [or(nullable(left)), ...unknown(values)])] : []),
  ];
  return doubts.length === 0 ? found : call('case')`CASE WHEN ${found} THEN true WHEN NOT ${or(doubts)} THEN false END`;
}

export function convertSubquery(block: Block, link: SubLink, onlyTruth: boolean): Expr {
  const { c } = block.analyzer;
  const { subLinkType, testexpr, operName } = link;
  const subselect = required(link.subselect, 'the subquery');
  const left = (testexpr && 'RowExpr' in testexpr ? (testexpr.RowExpr.args ?? []) : [testexpr ?? []].flat()).map((node) => convert(block, node));
  const [op = '=', ...qualified] = namesOf(operName);
  if (qualified.length > 0) throw new Unsupported('a user-defined operator with a subquery');
  for (const value of left) requireBuiltInEquality(c, value);

  if (!readsTables(subselect)) {
    const inner = verbatim(block, subselect, (text) => `(${text})`);
    if (testexpr) return sql`((${left}) ${op} ${subLinkType === 'ALL_SUBLINK' ? 'ALL' : 'ANY'} ${inner})`;
    return sql`(${subLinkType === 'EXPR_SUBLINK' ? '' : subLinkType === 'EXISTS_SUBLINK' ? 'EXISTS' : 'ARRAY'} ${inner})`;
  }

  const analyze = (): Relation => block.analyzer.select(selectOf(subselect), block.scope);
  switch (subLinkType) {
    case 'EXISTS_SUBLINK':
      return exists(block, analyze().plan);
    case 'ANY_SUBLINK':
      return any(block, left, op, analyze, onlyTruth);
    case 'ALL_SUBLINK': {
      const negated = NEGATED[op];
      if (!negated) throw new Unsupported(`${op} ALL with a subquery`);
      return not(any(block, left, negated, analyze, false));
    }
    case 'ARRAY_SUBLINK': {
      const { plan, fields, order = [] } = analyze();
      return call('coalesce')`coalesce(${aggregated(block, plan, [orderedCall('array_agg', [fields[0].value], order)])[0]}, '{}')`;
    }
    default: {
      const values = scalars(block, analyze());
      return values.length === 1 ? values[0] : call('row')`ROW(${values})`;
    }
  }
}
