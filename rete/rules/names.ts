/** The optimizations that can be switched off. Alerts are the same either way. */
export const RULES = [
  'transitivity',
  'conditional-materialization',
  'join-order',
  'share-subplans',
  'share-constants',
  'predicate-index',
] as const;

export type RuleName = (typeof RULES)[number];
