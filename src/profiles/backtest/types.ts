import type { Strategy } from '../core/read.js';
import type { Row } from '../core/rows.js';
import type { QuerySource } from '../core/spec.js';

export interface BacktestOptions extends QuerySource {
  readonly key?: readonly string[] | null;
  /**
   * Replays history by this column: `ts` for every table that has it, or `transfers.ts`.
   * Give several if the tables differ.
   */
  readonly time?: string | readonly string[];
  /** The first and last days to replay, as YYYY-MM-DD. By default, those of the data. */
  readonly from?: string;
  readonly to?: string;
  /** How often the replay looks at the result, such as `10 minutes`. By default, at the end of each day. */
  readonly step?: string;
  /** The profile that the query is an edit of. */
  readonly against?: string;
  /** How many sample rows to give. The default is 10. */
  readonly samples?: number;
  /** Cancels the running statement. The generator then throws the signal's reason. */
  readonly signal?: AbortSignal;
}

export interface IndexAdvice {
  readonly table: string;
  readonly columns: readonly string[];
  readonly statement: string;
  readonly why: string;
}

export interface BacktestPlan {
  readonly strategy: Strategy;
  /** For `rerun`, the construct that forces it. */
  readonly reason: string | null;
  readonly columns: readonly string[];
  /** As `argus.profile_status` would show it. */
  readonly key: readonly string[] | null;
  readonly indexes: readonly IndexAdvice[];
}

export interface Rows {
  readonly count: number;
  readonly samples: readonly Row[];
}

export interface Difference {
  readonly against: string;
  readonly gained: Rows;
  readonly lost: Rows;
  readonly kept: number;
}

export interface Day {
  /** YYYY-MM-DD, in the connection's time zone. */
  readonly day: string;
  readonly raised: number;
  readonly resolved: number;
  /** How many rows the query returned at the end of the day. */
  readonly open: number;
}

export interface BacktestResult extends BacktestPlan, Rows {
  readonly difference?: Difference;
  readonly days?: readonly Day[];
  /** What the replay may have missed. */
  readonly caveats?: readonly string[];
}

export type BacktestEvent =
  | {
      readonly type: 'progress';
      readonly stage: 'checking' | 'running' | 'comparing' | 'replaying';
      readonly done: number;
      readonly total: number;
    }
  /** Parts of the result, as they are found. `days` holds only those that no earlier event gave. */
  | { readonly type: 'partial'; readonly result: Partial<BacktestResult> }
  | { readonly type: 'final'; readonly result: BacktestResult };
