/** Rounds that count. One more comes first, to warm caches and plans. */
export const ROUNDS = 7;

export async function elapsed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** The median of each field. */
export function medians<T extends Record<keyof T, number>>(samples: T[]): T {
  const fields = Object.keys(samples[0]) as (keyof T)[];
  return Object.fromEntries(fields.map((field) => [field, median(samples.map((sample) => sample[field]))])) as T;
}

type Contenders = Record<string, () => Promise<Record<string, number>>>;
type Medians<C extends Contenders> = { [Name in keyof C]: Awaited<ReturnType<C[Name]>> };

/**
 * Gives each contender one turn a round, and returns its medians. Taking turns, in an order that rotates,
 * spreads checkpoints and the machine's other load over all of them alike.
 */
export async function interleave<C extends Contenders>(contenders: C): Promise<Medians<C>> {
  const order = Object.entries(contenders).map(([name, turn]) => ({
    name,
    turn,
    samples: [] as Record<string, number>[],
  }));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const { turn, samples } of order) samples.push(await turn());
    order.push(...order.splice(0, 1));
  }
  const samplesOf = new Map(order.map(({ name, samples }) => [name, samples.slice(1)]));
  return Object.fromEntries(
    Object.keys(contenders).map((name) => [name, medians(samplesOf.get(name) ?? [])]),
  ) as Medians<C>;
}
