// Where a profile's result is computed from.
import type { Client } from '../database/database.js';
import { conflictError } from '../database/failures.js';
import { call } from '../database/queries.js';
import type { Moment } from '../log/timeline.js';

export interface Start extends Moment {
  /** The step, or for the present a point just after it, at which nothing is silent any more. */
  readonly position: number;
  /** Only the rows that were there at the step and still are count. No worker can go on from that. */
  readonly survivorsOnly?: boolean;
}

/**
 * Profiles that start from the present were checked some time ago, and must not see the rows written after a later edit
 * or a revoked right.
 */
export async function requireUnchanged(
  client: Client,
  ids: readonly number[],
  { step, position }: Start,
): Promise<void> {
  if (position > step && (await call(client, 'has_drifted', ids)))
    throw conflictError('it, its tables or its rights keep changing');
}
