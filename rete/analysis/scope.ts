import type { CommonTableExpr, Node, SelectStmt, SubLink } from '@pgsql/types';
import { Unsupported } from '../core/errors.js';
import type { Expr } from '../expr/expr.js';
import type { Compilation } from '../plan/compilation.js';
import type { Plan, Sort } from '../plan/plan.js';
import { syntaxKey } from './syntax.js';

export interface Field {
  readonly name: string;
  readonly value: Expr;
}

/** An analysed SELECT. */
export interface Relation {
  readonly plan: Plan;
  readonly fields: readonly Field[];
  /** Its ORDER BY, which order-sensitive aggregates over it follow. */
  readonly order?: readonly Sort[];
}

/** The names that one query level can see. */
export interface Scope {
  readonly parent?: Scope;
  /** Each table's columns by its alias; the field named `*` is its whole row. */
  readonly tables: ReadonlyMap<string, readonly Field[]>;
  /** Columns that JOIN ... USING merged, innermost first. */
  readonly merged: readonly Field[];
  readonly ctes?: ReadonlyMap<string, CommonTableExpr>;
  /** Under WITH RECURSIVE, where `ctes` see each other: the ones that the query in hand is part of. */
  readonly expanding?: readonly string[];
  /** After GROUP BY, the results of the aggregates, by their syntax. Subqueries may use them. */
  readonly aggregates?: ReadonlyMap<string, Expr>;
  /** After GROUP BY, what stands for a column. */
  regroup?(value: Expr, name: string | undefined): Expr;
}

export interface Analyzer {
  readonly c: Compilation;
  /** Set when only the query's key is wanted: what has no plan then stands for values of which nothing is known. */
  readonly isLenient: boolean;
  readonly paramKinds: readonly string[];
  select(statement: SelectStmt, outer?: Scope): Relation;
  subquery(block: Block, link: SubLink, onlyTruth: boolean): Expr;
}

/** One query level under analysis. Converting an expression with a subquery joins that to `plan`. */
export interface Block {
  readonly analyzer: Analyzer;
  scope: Scope;
  plan: Plan;
  /** The expressions that operators in `plan` have computed, by their syntax. */
  computed: Map<string, Expr>;
  /** The conditions under which the expression in hand is evaluated, where it is a branch of a CASE. */
  branch: readonly Expr[];
  /** How many parts of its subqueries have been put under such conditions. */
  guards: number;
}

export function leniently<T>({ isLenient }: Analyzer, attempt: () => T, unknown: () => T): T {
  try {
    return attempt();
  } catch (error) {
    if (isLenient && error instanceof Unsupported) return unknown();
    throw error;
  }
}

export function newBlock(analyzer: Analyzer, scope: Scope, plan: Plan): Block {
  return { analyzer, scope, plan, computed: new Map(), branch: [], guards: 0 };
}

/** Looks a name up at one level only. */
export function resolveHere(scope: Scope, names: readonly string[]): Expr | undefined {
  const name = names.at(-1);
  const candidates =
    names.length > 1
      ? (scope.tables.get(names[names.length - 2]) ?? [])
      : [...scope.merged.toReversed(), ...[...scope.tables.values()].flat()];
  const value = candidates.find((field) => field.name === name)?.value;
  return value && (scope.regroup?.(value, name) ?? value);
}

export function resolve(scope: Scope | undefined, names: readonly string[]): Expr | undefined {
  return scope && (resolveHere(scope, names) ?? resolve(scope.parent, names));
}

/** An aggregate that reads only the columns of an enclosing query belongs to that query, and is a constant here. */
export function outerAggregate(scope: Scope | undefined, node: Node): Expr | undefined {
  return scope && 'FuncCall' in node
    ? (scope.aggregates?.get(syntaxKey(node)) ?? outerAggregate(scope.parent, node))
    : undefined;
}

export function isSubquery(node: Node): boolean {
  return 'SelectStmt' in node;
}
