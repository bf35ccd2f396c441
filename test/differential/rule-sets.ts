import { type RuleName, RULES } from '../../rete/core/rules.js';

const TRIALS = 12;

/**
 * Deals the rules out over a fixed number of trials, so that a new rule adds no time. Neighbours in the table, which
 * often depend on each other, go to different trials.
 */
export const RULE_SETS: readonly RuleName[][] = Array.from({ length: TRIALS }, (_, trial) =>
  RULES.filter((_, index) => index % TRIALS === trial),
);
