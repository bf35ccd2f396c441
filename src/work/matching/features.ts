// Has PostgreSQL compute the features of a batch's rows, and reads them in slices.
import type { Scan } from '../../../rete/delta/batch.js';
import { featuresSql, type WantedFeature } from '../../../rete/delta/selection.js';
import { type Numbers, readNumbers, readTexts, type Texts } from '../../../rete/index/cells.js';
import type { Statements } from '../../database/statements.js';

/** Some of a batch's rows. Every fetch cuts a batch into the same slices. */
export interface Slice {
  /** The rows' addresses, as they were sent. */
  readonly addresses: string;
  /** For each feature. */
  readonly values: readonly (Numbers | Texts)[];
}

/** A feature is computed for every row, also for those that a profile's own guard keeps from it. So it may fail. */
export class FeatureError extends Error {}

/** Small slices pass through the same memory one after another, where large ones would each need fresh pages. */
const SLICE_ROWS = 512;
const SLICES_PER_FETCH = { withTexts: 32, without: 48 };
/** The most bytes that one text feature takes in a slice. Longer texts are offered to all who search them. */
const SLICE_BYTES = 8 * 2 ** 20;

const slicesOf = ({ count }: Scan): number => Math.ceil(count / SLICE_ROWS);

/** A row for each slice. */
export function slicesSql(batch: Scan, features: readonly WantedFeature[]): string {
  return featuresSql(batch, features, slicesOf(batch), Math.ceil((SLICE_BYTES * slicesOf(batch)) / batch.count));
}

export function readSlice([addresses, ...values]: readonly string[], features: readonly WantedFeature[]): Slice {
  return { addresses, values: features.map(({ isText }, i) => (isText ? readTexts : readNumbers)(values[i])) };
}

/** Grouping reads all its input before it gives a row, so a `FeatureError` comes before the first slice. */
export async function* fetchSlices(
  statements: Statements,
  batch: Scan,
  features: readonly WantedFeature[],
): AsyncGenerator<Slice> {
  const perFetch = SLICES_PER_FETCH[features.some(({ isText }) => isText) ? 'withTexts' : 'without'];
  const [sql, fetch] = [slicesSql(batch, features), `FETCH ${perFetch} FROM features`];
  const isLarge = slicesOf(batch) > perFetch;
  let rows = await statements.attempt<string[]>(
    isLarge ? `DECLARE features NO SCROLL CURSOR FOR ${sql}; ${fetch}` : sql,
  );
  if (rows instanceof Error) throw new FeatureError(rows.message, { cause: rows });
  for (; rows.length > 0; rows = isLarge ? await statements.run<string[]>(fetch) : [])
    // Each row is let go of once it is read, or it would last until a full collection.
    for (let row; (row = rows.shift());) yield readSlice(row, features);
  if (isLarge) await statements.run('CLOSE features');
}
