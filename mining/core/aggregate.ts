// What a stream aggregate is. The built-in algorithms and an operator's own are all written against this.

/** A value on its way in or out. `bigint` and `numeric` results may be given as strings, to keep them exact. */
export type Value = number | string | boolean | null | readonly Value[];

/**
 * How an argument reaches the aggregate. NULL is `null` in every kind.
 * - `number`: as a double; NaN and the infinities stay what they are.
 * - `text`: any type, as PostgreSQL prints it.
 * - `feature`: as `number` if its SQL type is numeric, and otherwise as `text`.
 * - `items`: an array, as an array of `text`. NULL elements are left out; repeats are not.
 * - `time`: a timestamp or date as milliseconds since 1970 in UTC, or a number as it is.
 */
export type ParameterKind = 'number' | 'text' | 'feature' | 'items' | 'time';

export interface Parameter {
  readonly name: string;
  readonly kind: ParameterKind;
  /** Takes all the remaining positional arguments, at least one. Only the last parameter may. */
  readonly variadic?: boolean;
}

export type OptionValue = number | string | boolean | null;

/** A constant of the call: a named argument, or a positional one after parameters that are not variadic. */
export interface Option {
  /** An `interval` arrives as milliseconds. */
  readonly type: 'number' | 'integer' | 'text' | 'boolean' | 'interval';
  /** Without one, the option is required. */
  readonly default?: OptionValue;
  readonly min?: number;
  readonly max?: number;
  /** Exclusive bounds. */
  readonly above?: number;
  readonly below?: number;
  readonly choices?: readonly string[];
}

/**
 * `like` is the SQL type of the argument at that position, with values given as they arrived.
 * An array that is `sorted` is put in that type's order.
 */
export type ResultType = string | { readonly like: number; readonly array?: boolean; readonly sorted?: boolean };

export interface Column {
  readonly name: string;
  readonly type: ResultType;
}

/**
 * With `key`, the output holds one row for each key and partition: a result row replaces the earlier one,
 * and a row whose other columns are all NULL deletes it. Otherwise rows are appended.
 */
export interface Table {
  readonly columns: readonly Column[];
  readonly key?: readonly string[];
}

export interface Window {
  /**
   * The window's size with the current row, so n + 1 for `ROWS n PRECEDING`, or in milliseconds.
   * Infinity for everything so far.
   */
  readonly size: number;
  /** In the same unit, or null for a result after each row. */
  readonly slide: number | null;
  readonly unit: 'rows' | 'time';
}

/** One use of an aggregate in a query. */
export interface Call<Options = Record<string, OptionValue>> {
  /** `name` is the column's name, or the expression's text. */
  readonly arguments: readonly { readonly name: string; readonly numeric: boolean }[];
  readonly options: Options;
  readonly window: Window;
  /** Another aggregate that the engine knows, prepared for the same arguments. For ensembles. */
  prepare(name: string, options?: Record<string, OptionValue>, window?: Window): Runner<unknown>;
}

/** The arguments of one row, in order. An aggregate may keep it, and must not change it. */
export type Row = readonly Value[];
/** One value, or the rows of a table. */
export type Result = Value;

/**
 * An aggregate at work.
 * It must be deterministic, since a crash is repaired by loading a saved state and feeding the later rows again.
 * All that changes is in `State`, one for each partition. That is saved with `v8.serialize`, so it holds plain objects,
 * arrays, maps, sets and typed arrays, and no long linked chains; `save` and `load` convert anything else.
 *
 * A bounded window is kept in the first of these ways that the runner offers: `ownsWindow`, `expire`, `merge`,
 * or else a new state that is fed the window's rows for each result.
 */
export interface Runner<State> {
  initialize(): State;
  /**
   * `time` is the window's ORDER BY value in a time window, and otherwise the row's number in its partition, from 1.
   */
  iterate(state: State, row: Row, time: number): void;
  /** The oldest row leaves the window. It is called before the row that pushes it out is iterated. */
  expire?(state: State, row: Row, time: number): void;
  /** Adds a state of later rows to `state`. It must not change `later`, or keep any part of it that can change. */
  merge?(state: State, later: State): void;
  /** Its states are so small that a window kept by `merge` may have one for each row. */
  readonly isSmall?: boolean;
  /** It follows `call.window` by itself, and is given every row once. */
  readonly ownsWindow?: boolean;
  /** Called once after each row, or with SLIDE once after each slide. `time` is that row's, or the slide's end. */
  terminate(state: State, time: number): Result;
  /** The result for a row that is not learnt from, such as a class or a distance. It must not change the state. */
  apply?(state: State, row: Row): Result;
  /** What has been learnt, as rows that users read in SQL. It must not change the state. */
  describe?(state: State): Record<string, Value>[];
  save?(state: State): unknown;
  load?(saved: unknown): State;
}

export interface Aggregate<State = unknown, Options = Record<string, OptionValue>> {
  readonly name: string;
  readonly parameters: readonly Parameter[];
  readonly options?: { readonly [Name in keyof Options]: Option };
  readonly returns: ResultType | Table | ((call: Call<Options>) => ResultType | Table);
  /**
   * Its first argument is a label, and its result predicts that label before learning it.
   * The engine then keeps its accuracy.
   */
  readonly classifies?: boolean;
  /** Throws a `BadCall` if the options, arguments and window do not go together. */
  prepare(call: Call<Options>): Runner<State>;
}

/** Its message names the cause and the remedy, and is shown as the stream's error. */
export class BadCall extends Error {}

/** Checks the types of an aggregate, and lets it stand in a list with others. */
export function defineAggregate<State, Options = Record<string, OptionValue>>(
  aggregate: Aggregate<State, Options>,
): Aggregate {
  return aggregate as unknown as Aggregate;
}
