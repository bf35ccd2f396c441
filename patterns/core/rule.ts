// What each front end compiles to, and the automaton runs.
// It is all plain data, and is stored with the matcher's state.
import type { SqlType, Value } from '../../values/value.js';

export type Pattern =
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'sequence' | 'choice' | 'permute'; readonly items: readonly Pattern[] }
  | {
      readonly kind: 'repeat';
      readonly body: Pattern;
      readonly min: number;
      readonly max: number | null;
      readonly greedy: boolean;
    }
  | { readonly kind: 'label'; readonly name: string; readonly body: Pattern }
  | { readonly kind: 'exclude'; readonly body: Pattern }
  | { readonly kind: 'start' | 'end' };

/** One occurrence of some variables, or of a label, counted from either end. With no names, any row of the match. */
export interface Step {
  readonly names: readonly string[] | null;
  readonly from: 'first' | 'last';
  readonly offset: number;
}

/** An expression for PostgreSQL to compute, of the parameters `_a.v0`, `_a.v1` and so on. */
export interface Formula {
  readonly sql: string;
  readonly parameters: readonly SqlType[];
  readonly result: SqlType;
}

/** `value` as it was at the row that `path` leads to. With `final`, in the whole match and not only the rows so far. */
export interface Pick {
  readonly op: 'pick';
  readonly path: readonly Step[];
  readonly value: Expr;
  readonly final: boolean;
}

/** Where the occurrences of something are. With no names, at every row. */
export interface Place {
  readonly names: readonly string[] | null;
  /** Only those inside all these labels count. */
  readonly inside: readonly string[];
}

/** Starts as NULL, and becomes `next` at the end of each occurrence of `each` within `path`. */
export interface Fold {
  readonly op: 'fold';
  readonly path: readonly Step[];
  readonly each: Place;
  readonly next: Expr;
  readonly final: boolean;
}

/** Computed by `native` where that has an answer, and otherwise by PostgreSQL. */
export interface Call {
  readonly op: 'call';
  readonly native?: string;
  readonly formula?: Formula;
  readonly args: readonly Expr[];
}

export type Expr =
  | { readonly op: 'constant'; readonly value: Value }
  /** A column of the row `offset` after the current one. With no name, true if there is such a row. */
  | { readonly op: 'field'; readonly name: string | null; readonly offset: number }
  | { readonly op: 'classifier'; readonly offset: number }
  /**
   * Whether the row is in a match; the match's number; the value of the enclosing fold so far; the text of the current
   * node.
   */
  | { readonly op: 'matched' | 'number' | 'sofar' | 'content' }
  /** `value` at the attempt's first row. */
  | { readonly op: 'start'; readonly value: Expr }
  /** `guard` is its second argument if the first is true, and otherwise NULL. */
  | { readonly op: 'and' | 'or' | 'guard'; readonly args: readonly Expr[] }
  /** `value` at the end of a search's shortest match from the row after the current one, or NULL if it has none. */
  | { readonly op: 'ahead'; readonly search: Search; readonly value: Expr }
  /** The enclosing fold's text so far, with a comma and a JSON array of the arguments added. */
  | { readonly op: 'collect'; readonly args: readonly Expr[]; readonly types: readonly SqlType[] }
  | Pick
  | Fold
  | Call;

/** It must be true at the end of each occurrence of its anchor, or with none at the end of the match. */
export interface Condition {
  readonly anchor: Place | null;
  readonly test: Expr;
}

export interface Search {
  readonly pattern: Pattern;
  readonly conditions: readonly Condition[];
  /** The variables that take a whole element. */
  readonly elements: readonly string[];
}

/** Where the search resumes after a match. With `all`, every span that matches is reported. */
export type Skip =
  { readonly to: 'past' | 'next' | 'all' } | { readonly to: 'first' | 'last'; readonly names: readonly string[] };

export interface Reporting {
  readonly skip: Skip;
  readonly allRows: boolean;
  readonly showsEmpty: boolean;
  readonly showsUnmatched: boolean;
  /** The result is the attempts that ran out of time, and not the matches. */
  readonly timedOut: boolean;
  /** A match stands for its last row alone. */
  readonly startless: boolean;
}

export interface Rule extends Search, Reporting {
  /** Whether the current row is near enough to the attempt's first. */
  readonly within?: Expr;
  /** When the attempt runs out of time, if the order is by time. */
  readonly due?: Expr;
  readonly outputs: readonly Expr[];
}

export const ONE_ROW: Reporting = {
  skip: { to: 'past' },
  allRows: false,
  showsEmpty: false,
  showsUnmatched: false,
  timedOut: false,
  startless: false,
};

export const constant = (value: Value): Expr => ({ op: 'constant', value });
export const field = (name: string | null, offset = 0): Expr => ({ op: 'field', name, offset });
export const native = (name: string, ...args: Expr[]): Expr => ({ op: 'call', native: name, args });
export const newest = (names: readonly string[] | null): Step => ({ names, from: 'last', offset: 0 });
export const tokenIs = (column: string, text: string): Expr => native('text =', field(column), constant(text));

export function operandsOf(expr: Expr): readonly Expr[] {
  if (expr.op === 'ahead') return [...expr.search.conditions.map(({ test }) => test), expr.value];
  return 'args' in expr
    ? expr.args
    : expr.op === 'fold'
      ? [expr.next]
      : expr.op === 'pick' || expr.op === 'start'
        ? [expr.value]
        : [];
}

/** Some expressions and all their parts. */
export function partsOf(exprs: readonly Expr[]): Expr[] {
  const parts = [...exprs];
  for (const part of parts) for (const operand of operandsOf(part)) parts.push(operand);
  return parts;
}

export function expressionsOf({ conditions, outputs, within, due }: Rule): Expr[] {
  return partsOf([
    ...conditions.map(({ test }) => test),
    ...outputs,
    ...(within ? [within] : []),
    ...(due ? [due] : []),
  ]);
}

export function childrenOf(pattern: Pattern): readonly Pattern[] {
  return 'items' in pattern ? pattern.items : 'body' in pattern ? [pattern.body] : [];
}

export function nodesOf(pattern: Pattern): Pattern[] {
  return [pattern, ...childrenOf(pattern).flatMap(nodesOf)];
}
