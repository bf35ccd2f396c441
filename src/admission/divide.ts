import { split } from '../../common/collections.js';

export const idsOf = (profiles: readonly { id: number }[]): number[] => profiles.map(({ id }) => id);

/** Two parts, of which one is the profiles to blame if those are known. */
export function divide<T extends { id: number }>(profiles: readonly T[], blamed: readonly number[] = []): T[][] {
  const culprits = new Set(blamed);
  const known = split(profiles, ({ id }) => culprits.has(id));
  if (known.every(({ length }) => length > 0)) return known;
  const middle = idsOf(profiles).sort((a, b) => a - b)[profiles.length >> 1];
  return split(profiles, ({ id }) => id < middle).filter(({ length }) => length > 0);
}
