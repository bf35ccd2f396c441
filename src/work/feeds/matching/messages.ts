// What passes between the main thread and a thread that matches patterns. The thread has no connection: it asks the
// main thread to run its SQL, which so stays in the caller's transaction.
import type { Formula } from '../../../../patterns/core/rule.js';
import type { Results } from '../../../../patterns/feed/feed.js';
import type { ClausePlan } from '../../../../patterns/plan/clause.js';
import type { Input } from '../../../../patterns/plan/input.js';
import type { Page } from '../../../../values/rows.js';
import type { SqlType, Text } from '../../../../values/value.js';

/** The place in a thread's `signs` of the profile that has taken the most time in the present job. */
export const SLOWEST = 0;

/** Times are in microseconds. A `scan` is given the whole input in order, and a `step` some changes to it. */
export type Run =
  | { readonly kind: 'scan'; readonly clock: number }
  | { readonly kind: 'step'; readonly from: number; readonly to: number; readonly timesOut: boolean };

export interface MatchJob {
  /** Names the matcher in this process. A thread keeps its compiled rules for its next job. */
  readonly matcher: number;
  /** The partitions that a thread has kept are good only if its last job for the matcher had the number before. */
  readonly number: number;
  readonly ruleCount: number;
  /** The feed under which partitions are stored. Without one, they are held in memory until the job ends. */
  readonly feed: number | undefined;
  readonly arrivals: number;
  /** The most matches that a rule may have. */
  readonly limit: number;
  readonly run: Run;
  readonly firstPage: Page;
}

export interface Statement {
  readonly name?: string;
  readonly text: string;
  readonly values: unknown[];
}

/** What a thread may ask of the main thread, one thing at a time. */
export interface Host {
  describe(): Promise<{ input: Input; types: SqlType[]; rules: ReadonlyMap<number, ClausePlan> }>;
  ruleIds(): Promise<Set<number>>;
  nextPage(): Promise<Page>;
  /** Gives the rows of a SELECT that computes a formula, or the error that its values raised. */
  attempt(question: { sql: string; formula: Formula }): Promise<Text[] | Error>;
  query(statement: Statement): Promise<unknown[]>;
}

export interface Outcome {
  readonly results: Results;
  readonly arrivals: number;
}

/** The class of an error does not survive the way between threads. */
export interface Fault {
  readonly kind: 'pattern' | 'holds up' | 'other';
  readonly message: string;
  readonly profile?: number;
}

/** `refused` answers a call that failed, and the thread then gives the job up. */
export type MatchRequest = { readonly job: MatchJob } | { readonly answer: unknown } | { readonly refused: true };

export type Reply =
  | { readonly isReady: true }
  | { readonly call: keyof Host; readonly argument?: unknown }
  | { readonly outcome: Outcome }
  | { readonly fault: Fault };
