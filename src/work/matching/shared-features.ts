// Lanes that read the same changes mostly want the same features of them. The first to want one computes it for all.
// A lane waits only for those that asked before it, and not for long: what it does not get, it computes itself.
import type { Scan } from '../../../rete/delta/batch.js';
import type { WantedFeature } from '../../../rete/delta/selection.js';
import type { Numbers, Texts } from '../../../rete/index/cells.js';
import type { Slice } from './features.js';

export type Slices = AsyncIterable<Slice> | Iterable<Slice>;
export type Fetch<Feature> = (features: readonly Feature[]) => Promise<Slices> | Slices;

/** One feature's values, by the addresses of their slice. Undefined if they could not be had. */
type Values = ReadonlyMap<string, Numbers | Texts> | undefined;

interface Known {
  readonly batch: string;
  /** By the features' SQL. */
  readonly values: Map<string, Promise<Values>>;
  readonly forgetting: NodeJS.Timeout;
}

/** A larger batch is not kept in memory. It passes through a few slices at a time, for each lane anew. */
const MOST_ROWS = 60_000;
const MOST_BYTES = 32 * 2 ** 20;
const WAIT_MS = 500;
const KEEP_MS = 3000;

/** Undefined if they are too large to keep. */
async function keep(slices: Promise<Slices> | Slices): Promise<Slice[] | undefined> {
  const kept: Slice[] = [];
  let bytes = 0;
  for await (const slice of await slices) {
    for (const each of slice.values) bytes += 'bytes' in each ? each.bytes.length : each.byteLength;
    if (bytes <= MOST_BYTES) kept.push(slice);
  }
  return bytes <= MOST_BYTES ? kept : undefined;
}

async function unlessLate(wanted: readonly Promise<Values>[]): Promise<Values[]> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), WAIT_MS)));
  return Promise.all(wanted.map((values) => Promise.race([values, late]))).finally(() => clearTimeout(timer));
}

/** Undefined unless all the features have values for just the same slices. */
function together(features: readonly Values[]): Slice[] | undefined {
  const slices = [...(features[0]?.keys() ?? [])].map((addresses) => ({
    addresses,
    values: features.flatMap((values) => values?.get(addresses) ?? []),
  }));
  const isWhole =
    features.every((values) => values?.size === slices.length) &&
    slices.every(({ values }) => values.length === features.length);
  return isWhole ? slices : undefined;
}

/** It serves lanes whose settings give expressions the same meaning. */
export class SharedFeatures {
  /** By source node, for the last batch that was asked for. */
  readonly #known = new Map<string, Known>();

  #valuesOf({ node, batch }: NonNullable<Scan['name']>): Known['values'] {
    const last = this.#known.get(node);
    if (last?.batch === batch) return last.values;
    const forgetting = last?.forgetting.refresh() ?? setTimeout(() => this.#known.delete(node), KEEP_MS).unref();
    const known: Known = { batch, values: new Map(), forgetting };
    this.#known.set(node, known);
    return known.values;
  }

  async slices<Feature extends WantedFeature>(
    { name, count }: Scan,
    features: readonly Feature[],
    fetch: Fetch<Feature>,
  ): Promise<Slices> {
    if (!name || count > MOST_ROWS) return fetch(features);
    const known = this.#valuesOf(name);
    const own = features.filter(({ source }) => !known.has(source.sql));
    const fetched = own.length > 0 ? keep(fetch(own)) : Promise.resolve([]);
    own.forEach(({ source }, i) => {
      const ofOne = (slices: Slice[] | undefined): Values =>
        slices && new Map(slices.map(({ addresses, values }) => [addresses, values[i]]));
      known.set(
        source.sql,
        fetched.then(ofOne, () => void known.delete(source.sql)),
      );
    });
    const wanted = features.flatMap(({ source }) => known.get(source.sql) ?? []);
    await fetched;
    return together(await unlessLate(wanted)) ?? fetch(features);
  }
}
