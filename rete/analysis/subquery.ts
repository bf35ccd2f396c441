// Subqueries in expressions, each reduced to an outer join or an existence test.
import type { SubLink } from '@pgsql/types';
import { required } from '../../common/collections.js';
import { operatorName } from '../../common/text.js';
import { Unsupported } from '../core/errors.js';
import { comparedAs, INSTANTS, NUMBERS, TEXTS } from '../core/types.js';
import {
  and,
  call,
  caseOf,
  cast,
  conjuncts,
  type Expr,
  FALSE,
  isNull,
  not,
  NULL,
  or,
  sql,
  TRUE,
} from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import { joinByKey, joinExists, joinOuter } from '../plan/correlate.js';
import { asSelect, type Plan, select } from '../plan/plan.js';
import { aggregateOf, orderedCall } from './aggregate-call.js';
import { keepToBranch } from './branch.js';
import { uncoverComparisons } from './clock-comparison.js';
import { applyOperator, impliedEqual } from './equality.js';
import { convert } from './expression.js';
import type { Block, Relation } from './scope.js';
import { valuesOf } from './set-operation.js';
import { findNodes, namesOf, selectOf } from './syntax.js';
import { readsTables, verbatim } from './table-free.js';
import { addWitness } from './witness.js';

const NEGATED: Readonly<Partial<Record<string, string>>> = {
  '=': '<>',
  '<>': '=',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
};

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
  const { plan, values } = aggregateOf(
    block.analyzer.c,
    input,
    [],
    calls.map((value) => ({ value })),
    true,
  );
  return lookUp(block, plan, values);
}

function hasAtMostOneRow(plan: Plan): boolean {
  return asSelect(plan).inputs.every(
    (input) =>
      (input.op === 'aggregate' && input.total) ||
      (input.op === 'limit' && input.partition.length === 0 && input.cut.count === 1 && !input.cut.ties),
  );
}

/**
 * The columns of a subquery that may return one row at most.
 * As in PostgreSQL, a second row is an error only where the value is used.
 */
function scalars(block: Block, { plan, fields }: Relation): readonly Expr[] {
  const { c } = block.analyzer;
  const values = valuesOf(fields);
  if (plan.op === 'select' && plan.inputs.length + plan.where.length === 0) return values;
  if (hasAtMostOneRow(plan)) return lookUp(block, plan, values);
  const byKey = joinByKey(c, block.plan, plan, values);
  if (byKey) {
    block.plan = byKey.plan;
    return byKey.values;
  }
  const images = values.map((value) => c.image(value));
  const [count, ...texts] = aggregated(block, plan, [
    call('agg:count')`count(*)`,
    ...images.map(({ image }) => call('agg:only')`min(${cast(image, 'text')})`),
  ]);
  return images.map((each, i) => {
    const value = each.restore(cast(texts[i], c.typeOf(each.image).name));
    return call('only')`(SELECT ${value} FROM generate_series(1, least(${count}, 2)))`;
  });
}

/** A comparison of a row with a subquery's rows. `op` is set if it is a built-in operator. */
interface Test {
  readonly op?: string;
  apply(right: readonly Expr[]): Expr;
}

function testOf(c: Compilation, left: readonly Expr[], names: readonly string[]): Test {
  const op = names[names.length - 1];
  const apply = (right: readonly Expr[]): Expr => {
    // Of a row's operators, the definition names only the first.
    const pairs = left.map((value, i) =>
      op === '=' && left.length > 1 ? impliedEqual(c, value, right[i]) : applyOperator(c, names, value, right[i]),
    );
    if (pairs.length === 1 || op === '=') return and(pairs.map((pair) => uncoverComparisons(c, pair)));
    if (left.some((value) => c.typeOf(value).equality !== undefined))
      throw new Unsupported(`a row comparison by ${op} on a type that is not built in`);
    return op === '<>' ? or(pairs) : sql`(ROW(${left}) ${op} ROW(${right}))`;
  };
  const isEquality =
    op === '=' && left.every((value) => names.length === 1 || c.typeOf(value).equality === operatorName(names[0], op));
  return { op: names.length === 1 || isEquality ? op : undefined, apply };
}

/** `left op ANY (subquery)`: true if some row compares true, else NULL if some row compares NULL. */
function any(block: Block, left: readonly Expr[], test: Test, analyze: () => Relation, onlyTruth: boolean): Expr {
  const { c } = block.analyzer;
  const { op = '' } = test;
  const { plan, fields } = analyze();
  const right = valuesOf(fields);
  // Each search has its own copy of the subquery, since no two parts of a plan may have a column in common.
  const some = (conditions: (values: readonly Expr[]) => Expr[]): Expr => {
    const copy = analyze();
    return exists(block, select([copy.plan], conditions(valuesOf(copy.fields))));
  };
  const type = comparedAs(c.typeOf(left[0]), c.typeOf(right[0]));
  const hasExtremes =
    left.length === 1 &&
    /^[<>]=?$/.test(op) &&
    type !== undefined &&
    [...NUMBERS, ...INSTANTS, ...TEXTS].includes(type.name);
  const extreme = op.startsWith('>') ? 'min' : 'max';
  const found = hasExtremes
    ? call('test')`(${test.apply(aggregated(block, plan, [call(`agg:${extreme}`)`${extreme}(${right[0]})`]))} IS TRUE)`
    : exists(block, select([plan], conjuncts(test.apply(right))));
  if (onlyTruth) return found;

  const isUnknown = (values: readonly Expr[]): Expr => isNull(test.apply(values));
  const nulls = (values: readonly Expr[]): Expr[] => values.filter((value) => !c.isNotNull(value)).map(isNull);
  // Only a NULL on one side or the other makes a comparison NULL, so the two searches cover few rows.
  const doubts = NEGATED[op]
    ? [right, left]
        .filter((side) => nulls(side).length > 0)
        .map((side) =>
          some((values) => [
            or(nulls(side === left ? left : values)),
            ...(left.length === 1 ? [] : [isUnknown(values)]),
          ]),
        )
    : [some((values) => [isUnknown(values)])];
  return doubts.length === 0
    ? found
    : caseOf(
        [
          [found, TRUE],
          [not(or(doubts)), FALSE],
        ],
        NULL,
      );
}

export function convertSubquery(block: Block, link: SubLink, onlyTruth: boolean): Expr {
  const { c } = block.analyzer;
  const { subLinkType, testexpr, operName } = link;
  const subselect = required(link.subselect, 'the subquery');
  const left = (testexpr && 'RowExpr' in testexpr ? (testexpr.RowExpr.args ?? []) : [testexpr ?? []].flat()).map(
    (node) => convert(block, node),
  );
  const names = operName ? namesOf(operName) : ['='];
  const op = names.length > 1 ? operatorName(names[0], names[1]) : names[0];

  const bare = selectOf(subselect);
  // `(SELECT now() - interval '1 hour')` is a habit among those who tune queries. It must not hide the clock's motion.
  const isOneValue =
    subLinkType === 'EXPR_SUBLINK' &&
    Object.keys(bare).every((clause) => ['targetList', 'limitOption', 'op'].includes(clause)) &&
    findNodes(bare, (node) => 'ColumnRef' in node).length === 0;
  if (!readsTables(subselect) && !isOneValue && left.every((value) => c.typeOf(value).equality === undefined)) {
    const inner = verbatim(block, subselect, (text) => `(${text})`);
    const written = testexpr
      ? sql`((${left}) ${op} ${subLinkType === 'ALL_SUBLINK' ? 'ALL' : 'ANY'} ${inner})`
      : sql`(${subLinkType === 'EXPR_SUBLINK' ? '' : subLinkType === 'EXISTS_SUBLINK' ? 'EXISTS' : 'ARRAY'} ${inner})`;
    return addWitness(block, link, left, written);
  }

  const analyze = (): Relation => keepToBranch(block, block.analyzer.select(bare, block.scope));
  switch (subLinkType) {
    case 'EXISTS_SUBLINK':
      return exists(block, analyze().plan);
    case 'ANY_SUBLINK':
      return any(block, left, testOf(c, left, names), analyze, onlyTruth);
    case 'ALL_SUBLINK': {
      const negated = NEGATED[op];
      const fails = negated
        ? testOf(c, left, [negated])
        : { apply: (right: readonly Expr[]) => not(testOf(c, left, names).apply(right)) };
      return not(any(block, left, fails, analyze, false));
    }
    case 'ARRAY_SUBLINK': {
      const { plan, fields, order = [] } = analyze();
      return call(
        'coalesce',
      )`coalesce(${aggregated(block, plan, [orderedCall('array_agg', [fields[0].value], order)])[0]}, '{}')`;
    }
    default: {
      const values = scalars(block, analyze());
      return values.length === 1 ? values[0] : call('row')`ROW(${values})`;
    }
  }
}
