import { sortBy, split } from '../../common/collections.js';
import { digest, identifier } from '../../common/text.js';
import { Unsupported } from '../core/errors.js';
import type { Table } from '../core/facts.js';
import { and, column, columnsOf, type Expr, keyOf, rewriteColumns, uniqueExprs, within } from '../expr/expr.js';
import { print } from '../expr/print.js';
import { isSafe, mayRunUsersCode } from '../expr/safety.js';
import { positionOf, type SourceNode } from '../network/node.js';
import type { Compilation } from '../plan/compilation.js';
import { isOneRow, outputsOf, type Plan, select, type Select, type Source } from '../plan/plan.js';
import { readsTableDirectly } from '../rules/conditional-materialization.js';
import { orderJoin } from '../rules/join-order.js';
import { weakerFilter } from '../rules/share-subplans.js';
import { type Builder, demand, type Lowered, placer } from './builder.js';
import { lowerAggregate } from './lower-aggregate.js';

const MAX_JOIN_INPUTS = 32;

const SAMPLE_ROWS = 500;

function conditionSql({ table, columns }: Source, where: readonly Expr[]): string {
  return print(and(where), { column: (id) => `_0.${identifier(table.columns[columns.indexOf(id)].name)}` });
}

export function estimateRows(c: Compilation, source: Source, where: readonly Expr[]): number {
  return c.facts.rows(`SELECT FROM ${source.table.name} AS _0 WHERE ${conditionSql(source, where)}`);
}

/**
 * The share of a sample that passes some conditions. The planner only guesses at most functions and operators.
 * Undefined for a small table, and for conditions that run a user's code or raise an error.
 */
export function sampleShare(c: Compilation, source: Source, where: readonly Expr[]): number | undefined {
  const rows = estimateRows(c, source, []);
  if (rows < 10 * SAMPLE_ROWS || where.some(mayRunUsersCode)) return undefined;
  const share = c.facts.value(`SELECT avg(CAST((${conditionSql(source, where)}) IS TRUE AS integer))
    FROM ${source.table.name} AS _0 TABLESAMPLE SYSTEM (${(100 * SAMPLE_ROWS) / rows}) REPEATABLE (0)`);
  return share === undefined ? undefined : Number(share);
}

/** Safe conditions in a canonical order, then the others as written. */
export function placeConditions(where: readonly Expr[], place: (expr: Expr) => Expr): Expr[] {
  const [safe, risky] = split(uniqueExprs(where.map(place)), isSafe);
  return [...sortBy(safe, keyOf), ...risky];
}

/** A select of one input, or of none. */
export function filtered(
  b: Builder,
  inputs: readonly Lowered[],
  where: readonly Expr[],
  wanted: readonly Expr[],
  rows: number,
): Lowered {
  const place = placer(inputs);
  const { holds, outputs } = b.outputs(wanted, place);
  return b.add(
    {
      op: 'select',
      where: placeConditions(where, place),
      outputs,
      paths: inputs.map(() => ({ start: 0, probes: [] })),
    },
    inputs,
    holds,
    rows,
  );
}

interface Side extends Lowered {
  readonly plan: Plan;
  readonly written: number;
  /** Its conditions that the node does not test. */
  readonly untested: readonly Expr[];
}

function lowerSide(b: Builder, input: Plan, written: number, local: readonly Expr[], above: readonly Expr[]): Side {
  const plan = select([input], local);
  if (input.op !== 'source') return { ...b.lower(plan, demand(input, above)), plan, written, untested: [] };
  // Columns that a range tests are kept, so that a stronger range can be served from this node later.
  const own = b.lower(
    plan,
    demand(input, [
      ...above,
      ...local.filter((condition) => condition.kind === 'call' && /^[<>]=?$/.test(condition.op)),
    ]),
  );
  const weaker = own.node.op === 'select' ? weakerFilter(b.c, own.node, b.stored) : undefined;
  if (!weaker || weaker.id === own.node.id) return { ...own, plan, written, untested: [] };
  const holds = weaker.outputs.map((output) => rewriteColumns(output, (id) => column(input.columns[positionOf(id)])));
  const held = new Set(holds.flatMap((each) => (each.kind === 'column' ? [each.id] : [])));
  b.c.note('share-subplans', `${b.c.show(and(local))} is served by a weaker filter`);
  return { ...b.adopt(weaker, holds), plan, written, untested: local.filter((condition) => within(condition, held)) };
}

function lowerJoin(b: Builder, plans: readonly Plan[], conditions: readonly Expr[], wanted: readonly Expr[]): Lowered {
  if (plans.length > MAX_JOIN_INPUTS) throw new Unsupported(`a join of more than ${MAX_JOIN_INPUTS} tables`);
  const isLocal = (condition: Expr, input: Plan): boolean =>
    columnsOf(condition).length > 0 && within(condition, outputsOf(input));
  const joining = conditions.filter((condition) => !plans.some((input) => isLocal(condition, input)));
  const sides = sortBy(
    plans.map((input, i) =>
      lowerSide(
        b,
        input,
        i,
        conditions.filter((condition) => isLocal(condition, input)),
        [...wanted, ...joining],
      ),
    ),
    ({ node }) => node.id,
  );
  const inputs = sides.map(({ plan, node, written }) => ({ columns: outputsOf(plan), rows: node.rows, written }));
  const starts = sortBy(sides.keys(), (i) => sides[i].node.rows).filter((i) => !sides[i].node.still);
  const routes = (starts.length > 0 ? starts : [0]).map((start) => ({
    start,
    hops: orderJoin(b.c, inputs, joining, start),
  }));
  const paths = routes.map(({ start, hops }) => ({
    start,
    probes: hops.map(({ input, access }) => {
      const { plan, node } = sides[input];
      const isDirect = readsTableDirectly(b.c, plan, access, node.rows, b.nodes.get(node.inputs[0])?.rows ?? 0);
      return b.probe(sides, input, access, isDirect ? undefined : 'a join searches it');
    }),
  }));
  const place = placer(sides);
  const { holds, outputs } = b.outputs(wanted, place);
  const rows = routes[0].hops.reduce((all, { fanOut }) => all * fanOut, sides[routes[0].start].node.rows);
  return b.add(
    {
      op: 'select',
      where: placeConditions([...sides.flatMap(({ untested }) => untested), ...joining], place),
      outputs,
      paths,
    },
    sides,
    holds,
    Math.max(1, rows),
  );
}

export function lowerSelect(b: Builder, { inputs, where }: Select, wanted: readonly Expr[]): Lowered {
  const read = [...wanted, ...where];
  const plans = inputs.filter((input) => !isOneRow(input) || demand(input, read).length > 0);
  if (plans.length > 1) return lowerJoin(b, plans, where, wanted);
  if (plans.length === 0) return filtered(b, [], where, wanted, 1);
  const [input] = plans;
  if (input.op === 'source')
    return filtered(b, [lowerSource(b, input)], where, wanted, estimateRows(b.c, input, where));
  if (where.length === 0) return b.lower(input, wanted);
  const below = input.op === 'aggregate' ? lowerAggregate(b, input) : b.lower(input, demand(input, read));
  return filtered(b, [below], where, wanted, Math.ceil(below.node.rows / 3));
}

export function sourceNode({ name: table, source, columns, primaryKey }: Table, rows = 0): SourceNode {
  const [fields, types] = [columns.map(({ name, slot }) => ({ name, slot })), columns.map(({ type }) => type)];
  return {
    op: 'source',
    id: digest([source, table, fields, types, primaryKey]),
    key: primaryKey.length > 0 ? primaryKey.map((name) => columns.findIndex((each) => each.name === name)) : undefined,
    source,
    table,
    fields,
    inputs: [],
    columns: types,
    labels: fields.map(({ name }) => name),
    rows,
    still: false,
  };
}

export function lowerSource(b: Builder, source: Source): Lowered {
  return b.adopt(sourceNode(source.table, estimateRows(b.c, source, [])), source.columns.map(column));
}
