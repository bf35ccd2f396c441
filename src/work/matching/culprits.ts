// The selectors that an error is laid to, where the statement that raised it served only some of a dispatcher.
import { Overrun, type Statements } from '../../database/statements.js';

export interface Culprits {
  readonly dispatcher: object;
  readonly ids: readonly number[];
}

const laid = new WeakMap<object, Culprits>();

export function layTo(error: unknown, culprits: Culprits): unknown {
  if (error instanceof Error && !laid.has(error)) laid.set(error, culprits);
  return error;
}

export function culpritsOf(error: Error): Culprits | undefined {
  return laid.get(error);
}

/** Everyone else waits for the search, so past this time all who are still suspected count. */
const SEARCH_MS = 1000;

/** Searches by halves for those who fail by themselves. If none does, it is all of them. */
export async function findFailing<T>(
  suspects: readonly T[],
  fail: (some: readonly T[]) => Promise<boolean>,
): Promise<readonly T[]> {
  const deadline = Date.now() + SEARCH_MS;
  const among = async (failing: readonly T[]): Promise<readonly T[]> => {
    if (failing.length === 1 || Date.now() > deadline) return failing;
    const found: (readonly T[])[] = [];
    for (const half of [failing.slice(0, failing.length >> 1), failing.slice(failing.length >> 1)])
      if (await fail(half)) found.push(await among(half));
    return found.length > 0 ? found.flat() : failing;
  };
  return among(suspects);
}

const WAYS = 16;
const MOST_SLOW_PARTS = 2;
/** The shares of the patience that a part is tried with, and that the culprits must take by themselves. */
const SHARE = { ofPart: 1 / 6, ofCulprits: 1 / 2 };

/**
 * After an `Overrun`: those who took most of the time, if any did. `sql` is the work for some of the suspects.
 * Each part that is slow costs time, so the suspects are split many ways and not in halves.
 */
export async function findSlow<T>(
  statements: Statements,
  suspects: readonly T[],
  sql: (some: readonly T[]) => string | Promise<string>,
): Promise<readonly T[]> {
  const takes = async (share: number, some: readonly T[]): Promise<boolean> =>
    statements
      .withPatience(Math.ceil(share * statements.patienceMs))
      .attempt(await sql(some))
      .then(
        () => false,
        (error: unknown) => error instanceof Overrun || Promise.reject(error as Error),
      );
  const among = async (slow: readonly T[]): Promise<readonly T[]> => {
    if (slow.length === 1) return slow;
    const size = Math.ceil(slow.length / WAYS);
    const found: (readonly T[])[] = [];
    for (let from = 0; from < slow.length && found.length < MOST_SLOW_PARTS; from += size) {
      const part = slow.slice(from, from + size);
      if (await takes(SHARE.ofPart, part)) found.push(await among(part));
    }
    return found.flat();
  };
  const found = await among(suspects);
  return suspects.length === 1 || (found.length > 0 && (await takes(SHARE.ofCulprits, found))) ? found : [];
}
