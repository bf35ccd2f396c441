/** The optimizations that can be switched off. Alerts are the same either way. */
export const RULES = [
  'transitivity',
  'conditional-materialization',
  'join-order',
  'share-subplans',
  'share-constants',
  'share-joins',
  'share-aggregates',
  'share-windows',
  'share-scans',
  'predicate-index',
  'index-branches',
  'index-text',
  'index-containers',
  'combine-terms',
] as const;

export type RuleName = (typeof RULES)[number];
