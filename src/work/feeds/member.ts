import { inputKey } from '../../../patterns/plan/input.js';
import type { PatternPlan } from '../../../patterns/plan/plan.js';
import { contextKey } from '../../catalog/definitions.js';
import type { Context } from '../../database/database.js';

/** One profile's place in a feed. */
export interface FeedMember {
  readonly id: number;
  readonly context: Context;
  readonly plan: PatternPlan;
  /** Those of its input, and of the query around it. */
  readonly sources: readonly number[];
  readonly clock: boolean;
}

/** The query around its pattern must be run over all the pattern's output. */
export const needsAll = ({ plan }: FeedMember): boolean => plan.outlet.obstacle !== undefined;

/** Equal for members that can share a feed. Those that need all their output are slower, and so kept apart. */
export function feedKey(member: FeedMember): string {
  return JSON.stringify([inputKey(member.plan.clauses[0].input), contextKey(member.context), needsAll(member)]);
}
