// Where a profile's result is computed from.
import type { Client } from '../database/database.js';
import { conflictError } from '../database/failures.js';
import { call } from '../database/queries.js';
import type { Past } from '../log/past.js';
import type { Moment } from '../log/timeline.js';

export interface Start extends Moment, Past {
  /** The step, or for the present a point just after it, at which nothing is silent any more. */
  readonly position: number;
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
