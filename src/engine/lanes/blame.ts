// Finds the profiles to take out of a lane whose step failed. They are then computed afresh, away from the others,
// so blaming too many costs time and nothing else.
import type { Failure } from '../connection/failures.js';
import type { Layout } from './layout.js';

/** The whole lane waits for the search, so past this time all who are still suspected are taken out. */
const SEARCH_MS = 1000;

export interface Suspects {
  readonly layout: Layout;
  membersOf(groups?: readonly string[]): number[];
  /** Runs the step again for the profiles in a range of ids, and returns the block that fails, if one does. */
  failingBlock(range: readonly [number, number]): Promise<string | undefined>;
}

export async function blame(failure: Exclude<Failure, { kind: 'passing' }>, suspects: Suspects): Promise<number[]> {
  const { layout } = suspects;
  const deadline = Date.now() + SEARCH_MS;
  const block = failure.error.hint ?? '';
  if (failure.profile !== undefined) return [failure.profile];
  const root = /^profiles (\d+)$/.exec(block)?.[1];
  const members = suspects.membersOf(
    layout.groupsUsing(({ nodes, productions }) =>
      root ? productions[0].root === root : nodes.some(({ id }) => id === block),
    ),
  );
  if (members.length === 0) return suspects.membersOf();
  if (!root || failure.kind === 'limit' || members.length === 1 || (await suspects.failingBlock([0, 0])) === block)
    return members;

  const search = async (ids: readonly number[]): Promise<number[]> => {
    if (Date.now() > deadline) return [...ids];
    if ((await suspects.failingBlock([ids[0], ids[ids.length - 1]])) !== block) return [];
    const half = ids.length >> 1;
    return half === 0 ? [...ids] : [...(await search(ids.slice(0, half))), ...(await search(ids.slice(half)))];
  };
  const found = await search(members.sort((a, b) => a - b));
  return found.length > 0 ? found : members;
}
