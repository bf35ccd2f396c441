// The compiler's entry: the profiles of one shape in, the nodes that serve them all out.
import { keyFor } from './analysis/key.js';
import type { Relation } from './analysis/scope.js';
import { analyze } from './analysis/select.js';
import type { Parameterized } from './analysis/shape.js';
import type { Facts } from './core/facts.js';
import type { RuleName } from './core/rules.js';
import { type Expr, mentions, nullOf, when } from './expr/expr.js';
import { Builder, demand, type Lowered } from './lowering/builder.js';
import { Arguments, keyArray, lowerProduction, rowJson } from './lowering/lower-production.js';
import { lowerSource } from './lowering/lower-select.js';
import { lower } from './lowering/lower.js';
import { Network } from './network/network.js';
import type { Node, SelectNode } from './network/node.js';
import type { Production } from './network/production.js';
import { Compilation, type Note } from './plan/compilation.js';
import type { Lifted } from './plan/lift.js';
import { asSelect, type Plan } from './plan/plan.js';
import { replaced } from './plan/unique.js';
import { addCrossings } from './rules/crossings.js';
import { expandDistinctAggregates } from './rules/distinct-aggregates.js';
import { joinRequiredGroups } from './rules/inner-joins.js';
import { anyBranch, type Filters, mergeBranches } from './rules/merge-branches.js';
import { pushDown } from './rules/pushdown.js';
import { limitRanks } from './rules/rank-limit.js';
import { shareConstants } from './rules/share-constants.js';
import { inferTransitively } from './rules/transitivity.js';

export interface CompileRequest {
  readonly template: Parameterized;
  readonly members: number;
  readonly columns: readonly string[];
  readonly key: readonly string[] | null;
  readonly disabled: ReadonlySet<RuleName>;
  /** The filters that the network already stores, for a stronger one to be served from. */
  readonly stored: readonly SelectNode[];
  /** Tells this group from all others. */
  readonly name: string;
}

export interface Compiled {
  readonly nodes: readonly Node[];
  readonly production: Production;
  /** `args[i][m]` is argument `i` of member `m`. */
  readonly args: readonly (readonly string[])[];
  readonly key: readonly string[];
  readonly notes: readonly Note[];
  /** Its rows are paired with each member's constants, so its work grows with its members. */
  readonly joinsConstants: boolean;
}

/** A query's plan, and what its alerts are made of. */
export interface Analyzed {
  readonly plan: Plan;
  readonly keyNames: readonly string[];
  readonly key: Expr;
  readonly data: Expr;
}

/** What a profile tests and computes on its root's rows. */
interface Own extends Pick<Analyzed, 'key' | 'data'>, Pick<Production, 'isPlural'> {
  readonly conditions: readonly Expr[];
}

export function analyzeProfile(
  c: Compilation,
  request: Pick<CompileRequest, 'template' | 'columns' | 'key'>,
): Analyzed {
  const written = analyze(c, request.template);
  const relation: Relation = {
    ...written,
    fields: written.fields.map(({ value }, i) => ({ name: request.columns[i], value })),
  };
  const key = keyFor(c, relation, request.key);
  return {
    plan: relation.plan,
    keyNames: key.map(({ name }) => name),
    key: keyArray(key.map(({ value }) => value)),
    data: rowJson(relation.fields),
  };
}

/** A filter on one table needs no node of its own: all such profiles hang directly on the table's changes. */
function isPlainFilter(plan: Plan, outputs: readonly Expr[]): boolean {
  const { inputs, where } = asSelect(plan);
  return (
    inputs.length === 1 && inputs[0].op === 'source' && ![...where, ...outputs].some((expr) => mentions(expr, 'clock'))
  );
}

/** The rewrites that come after what is each member's own has been taken out of a plan. */
export function finishPlan(c: Compilation, plan: Plan): Plan {
  return addCrossings(c, expandDistinctAggregates(c, limitRanks(c, pushDown(c, plan))));
}

function optimize(c: Compilation, written: Plan): Lifted {
  const inferred = inferTransitively(c, pushDown(c, joinRequiredGroups(c, written)));
  const { plan, conditions } = shareConstants(c, pushDown(c, inferred));
  return { plan: finishPlan(c, plan), conditions };
}

export function newBuilder(c: Compilation, stored: readonly SelectNode[], name: string): Builder {
  const salt = c.disabled.has('share-subplans') ? name : '';
  const b: Builder = new Builder(
    c,
    (plan, wanted) => c.once('lower', plan, wanted, () => lower(b, plan, wanted)),
    stored,
    salt,
  );
  return b;
}

function lowerRoot(b: Builder, plan: Plan, outputs: readonly Expr[]): { root: Lowered; conditions: readonly Expr[] } {
  const {
    inputs: [source],
    where,
  } = asSelect(plan);
  if (isPlainFilter(plan, outputs) && source.op === 'source')
    return { root: lowerSource(b, source), conditions: where };
  const { plan: shared, conditions } = optimize(b.c, plan);
  return { root: b.lower(shared, demand(shared, [...conditions, ...outputs])), conditions };
}

/** A row with several results gives a list of them as its data, each as its key and its own data. */
function ownPartOf({ branches }: Filters, { key, data }: Analyzed): Own {
  const [first, second] = branches.map(({ where, values }) => ({
    conditions: where,
    key: replaced(key, values),
    data: replaced(data, values),
  }));
  if (!second) return first;
  const results = branches.map((branch) => when([anyBranch([branch])], replaced(keyArray([key, data]), branch.values)));
  return { conditions: [anyBranch(branches)], key: nullOf('jsonb'), data: keyArray(results), isPlural: true };
}

function lowerProfile(b: Builder, analyzed: Analyzed): { root: Lowered; own: Own } {
  const { plan, key, data } = analyzed;
  const filters = mergeBranches(b.c, plan, [key, data]);
  if (filters) return { root: lowerSource(b, filters.source), own: ownPartOf(filters, analyzed) };
  const { root, conditions } = lowerRoot(b, plan, [key, data]);
  return { root, own: { conditions, key, data } };
}

export function compile(facts: Facts, request: CompileRequest): Compiled {
  const c = new Compilation(facts, request.template.vectors, request.members, request.disabled);
  const analyzed = analyzeProfile(c, request);
  const b = newBuilder(c, request.stored, request.name);
  const { root, own } = lowerProfile(b, analyzed);
  const args = new Arguments(c);
  const production = { ...lowerProduction(b, args, root, own), isPlural: own.isPlural };
  const { nodes } = new Network(b.nodes, [production]);
  const { notes, joinsConstants } = c;
  return { nodes, production, args: args.vectors, key: analyzed.keyNames, notes, joinsConstants };
}
