// A stream's plan. PostgreSQL computes its inputs from the new rows, the engine feeds them to the aggregates,
// and PostgreSQL computes the output from their results and from the inputs that were carried past them.
import type { Call, OptionValue, Window } from '../../../../mining/core/aggregate.js';
import type { Leading } from '../../../../mining/language/leading.js';
import type { SqlAggregate } from '../../../../mining/language/window-aggregate.js';
import type { Reads } from '../../../../mining/windows/track.js';

/** An expression over the row `_q` of the query, and the form in which the engine receives it. */
export interface Input {
  readonly sql: string;
  readonly form: 'number' | 'text' | 'items';
}

export interface Stage {
  readonly aggregate: string;
  /** The output column that it is for. */
  readonly label: string;
  readonly arguments: Call['arguments'];
  readonly options: Record<string, OptionValue>;
  /** JSON has no Infinity. */
  readonly window: Omit<Window, 'size'> & { readonly size: number | null };
  /** By their places in the group's inputs. */
  readonly reads: Reads;
  readonly sql?: SqlAggregate;
}

/** The calls that share a PARTITION BY. */
export interface CallGroup {
  /** The stream or the model instance that their state belongs to. */
  readonly holder: number;
  /** Sets its partitions apart from those of the holder's other groups. */
  readonly prefix: string;
  readonly key: number | null;
  readonly keyNames: readonly string[];
  readonly inputs: number[];
  readonly carried: number[];
  readonly steps: Stage[];
  /** Set for a task that only applies a model. `sql` is its own aggregate, if that is written in SQL. */
  readonly applies?: { readonly learner: CallGroup; readonly sharedTables: readonly string[] };
}

/** Where a value that the output is computed from comes from. With `column`, the result is a table. */
export type Origin =
  | { readonly from: 'carried'; readonly index: number }
  | { readonly from: 'result'; readonly group: number; readonly step: number; readonly column?: number }
  | { readonly from: 'slide' | 'end' };

export type Slot = Origin & { readonly type: string };

export interface Output {
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly slots: readonly Slot[];
  /** The select list, over the slots `_r._0` and so on. */
  readonly select: string;
  /** If nothing is left to compute: the slot of each column. */
  readonly plain: readonly number[] | null;
  /** For a table result that replaces earlier rows: the places of its key's columns. */
  readonly key: readonly number[] | null;
  readonly asOwner: boolean;
}

export interface StreamPlan {
  readonly version: number;
  readonly leading: Leading;
  /** Whether the query must run with no more than its owner's rights, and so cannot read the log itself. */
  readonly asOwner: boolean;
  /** The order of the rows that come from one row of the leading table. */
  readonly tieBreak: readonly string[];
  readonly backfillOrder: readonly string[];
  readonly inputs: readonly Input[];
  readonly carried: readonly number[];
  readonly groups: readonly CallGroup[];
  readonly output: Output;
  readonly batchRows: number;
}

export function windowOf({ window }: Pick<Stage, 'window'>): Window {
  return { ...window, size: window.size ?? Infinity };
}

/** Equal for groups that can use each other's state. */
export function shapeOf({ keyNames, steps }: CallGroup): string {
  return JSON.stringify([
    keyNames.length,
    steps.map((step) => ({ ...step, label: '', arguments: step.arguments.map(({ numeric }) => numeric) })),
  ]);
}
