// The compiler's entry: the profiles of one shape in, the nodes that serve them all out.
import { keyFor } from './analysis/key.js';
import type { Field } from './analysis/scope.js';
import { analyze } from './analysis/select.js';
import type { Parameterized } from './analysis/shape.js';
import { remember } from './collections.js';
import { Compilation, type Note } from './compilation.js';
import { canonical } from './expr/comparison.js';
import { type Expr, keyOf, mentions, rewrite, sql } from './expr/expr.js';
import { safeFirst } from './expr/safety.js';
import type { Facts } from './facts.js';
import { Builder, demand, type Lowered, placer } from './network/builder.js';
import { lowerSource } from './network/lower-select.js';
import { lower } from './network/lower.js';
import { Network } from './network/network.js';
import type { Node, SelectNode } from './network/node.js';
import type { Arm, Filing, Production, Template } from './network/production.js';
import type { Lifted } from './plan/lift.js';
import { asSelect, type Plan } from './plan/plan.js';
import { addCrossings } from './rules/crossings.js';
import { expandDistinctAggregates } from './rules/distinct-aggregates.js';
import { joinRequiredGroups } from './rules/inner-joins.js';
import type { RuleName } from './rules/names.js';
import { fileConditions } from './rules/predicate-index.js';
import { pushDown } from './rules/pushdown.js';
import { limitRanks } from './rules/rank-limit.js';
import { shareConstants } from './rules/share-constants.js';
import { inferTransitively } from './rules/transitivity.js';
import { digest, identifier } from './text.js';

export interface Request {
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
}

/** A longer constant stays in its template, so that PostgreSQL parses it once and not for each candidate. */
const MAX_ARGUMENT_LENGTH = 200;
const MAX_FUNCTION_ARGUMENTS = 100;

export function keyArray(values: readonly Expr[]): Expr {
  const rest = values.slice(MAX_FUNCTION_ARGUMENTS);
  const first = sql`jsonb_build_array(${values.slice(0, MAX_FUNCTION_ARGUMENTS)})`;
  return rest.length > 0 ? sql`(${first} || ${keyArray(rest)})` : first;
}

function rowJson(fields: readonly Field[]): Expr {
  return sql`(SELECT to_jsonb(_r.*) FROM (SELECT ${fields.map(({ name, value }) => sql`${value} AS ${identifier(name)}`)}) AS _r)`;
}

/** A filter on one table needs no node of its own: all such profiles hang directly on the table's changes. */
function isPlainFilter(plan: Plan, outputs: readonly Expr[]): boolean {
  const { inputs, where } = asSelect(plan);
  return (
    inputs.length === 1 && inputs[0].op === 'source' && ![...where, ...outputs].some((expr) => mentions(expr, 'clock'))
  );
}

function optimize(c: Compilation, written: Plan): Lifted {
  const { plan, conditions } = shareConstants(
    c,
    pushDown(c, inferTransitively(c, pushDown(c, joinRequiredGroups(written)))),
  );
  return { plan: addCrossings(c, expandDistinctAggregates(c, limitRanks(pushDown(c, plan)))), conditions };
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

/** Moves literals out of expressions, into the members' arguments. */
class Arguments {
  readonly vectors: (readonly string[])[] = [];
  readonly #indexes = new Map<string, number>();

  constructor(
    readonly c: Compilation,
    readonly place: (expr: Expr) => Expr,
  ) {}

  /** Constants are numbered by occurrence and not by value, so that a coincidence does not make a new template. */
  extract(expr: Expr): Expr {
    return rewrite(expr, (part) => {
      if (part.kind !== 'param' && (part.kind !== 'constant' || part.value.length > MAX_ARGUMENT_LENGTH))
        return undefined;
      const add = (): number => this.vectors.push(this.c.valuesOf(part) ?? []) - 1;
      return {
        kind: 'param',
        type: part.type,
        index: part.kind === 'param' ? remember(this.#indexes, keyOf(part), add) : add(),
      };
    });
  }

  template(expr: Expr): Template {
    const extracted = canonical(this.extract(this.place(expr)));
    return { id: digest(keyOf(extracted)), expr: extracted };
  }

  filing(filing: Filing, root: string): Filing {
    const id = digest([root, filing.kind, filing.id]);
    if (filing.kind === 'range')
      return { ...filing, id, low: this.extract(filing.low), high: this.extract(filing.high) };
    return { ...filing, id, hash: this.extract(filing.hash), list: filing.list && this.extract(filing.list) };
  }
}

export function compile(facts: Facts, request: Request): Compiled {
  const c = new Compilation(facts, request.template.vectors, request.members, request.disabled);
  const analyzed = analyze(c, request.template);
  const fields = analyzed.fields.map(({ value }, i) => ({ name: request.columns[i], value }));
  const key = keyFor(c, { ...analyzed, fields }, request.key);
  const [keyJson, data] = [keyArray(key.map(({ value }) => value)), rowJson(fields)];

  const salt = request.disabled.has('share-subplans') ? request.name : '';
  const b: Builder = new Builder(
    c,
    (plan, wanted) => c.once('lower', plan, wanted, () => lower(b, plan, wanted)),
    request.stored,
    salt,
  );
  const { root, conditions } = lowerRoot(b, analyzed.plan, [keyJson, data]);
  const place = placer([root]);
  const args = new Arguments(c, place);
  const choices = fileConditions(c, conditions, place);
  const templates = choices.map((choice) => safeFirst(choice.conditions).map((condition) => args.template(condition)));
  const production: Production = {
    root: root.node.id,
    key: args.template(keyJson),
    data: args.template(data),
    arms: choices.map(({ filing }, i): Arm => ({
      conditions: templates[i],
      filing: filing && args.filing(filing, root.node.id),
    })),
    refresh: mentions(data, 'clock') ? b.memory(root, { keys: [] }, 'its output depends on the time') : undefined,
  };
  return {
    nodes: new Network(b.nodes, [production]).nodes,
    production,
    args: args.vectors,
    key: key.map(({ name }) => name),
    notes: c.notes,
  };
}
