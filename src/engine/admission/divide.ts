import { split } from '../../../rete/collections.js';

export const idsOf = (profiles: readonly { id: number }[]): number[] => profiles.map(({ id }) => id);

/** Two parts, of which one is the profile to blame if that is known. */
export function divide<T extends { id: number }>(profiles: readonly T[], culprit?: number): T[][] {
  const middle = idsOf(profiles).sort((a, b) => a - b)[profiles.length >> 1];
  return split(profiles, ({ id }) => (culprit === undefined ? id < middle : id === culprit)).filter(
    ({ length }) => length > 0,
  );
}
