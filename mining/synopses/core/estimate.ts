// A synopsis whose answer is one number gives it plainly, or with `bounds => true` as a row with the interval that
// holds the true value.
import type { Call, Column, Result, ResultType, Table } from '../../core/aggregate.js';

export interface BoundsOption {
  readonly bounds: boolean;
}

export type Estimate = readonly [estimate: number | null, low: number | null, high: number | null];

export const UNKNOWN: Estimate = [null, null, null];

export const exactly = (value: number): Estimate => [value, value, value];

export const columnsOf = (type: ResultType, ...names: string[]): Column[] => names.map((name) => ({ name, type }));

export function estimateOf(type: ResultType): (call: Call<BoundsOption>) => ResultType | Table {
  return ({ options }) => (options.bounds ? { columns: columnsOf(type, 'estimate', 'low', 'high') } : type);
}

export function answer({ bounds }: BoundsOption, estimate: Estimate): Result {
  return bounds ? [estimate] : estimate[0];
}

/** For an estimate that is within `error` times the true value. */
export function within(estimate: number, error: number): Estimate {
  return [estimate, estimate / (1 + error), estimate / (1 - error)];
}

export function rounded([estimate, low, high]: Estimate): Estimate {
  return [Math.round(estimate!), Math.floor(low!), Math.ceil(high!)];
}
