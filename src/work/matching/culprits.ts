// The selectors that an error is laid to, where the statement that raised it served only some of a dispatcher.

export interface Culprits {
  readonly dispatcher: object;
  readonly ids: readonly number[];
}

const laid = new WeakMap<object, Culprits>();

export function layTo(error: unknown, culprits: Culprits): unknown {
  if (error instanceof Error) laid.set(error, culprits);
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
