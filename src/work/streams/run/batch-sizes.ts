// How many rows each stream takes at once. That is its plan's number, until a batch proves to have too many bytes.
import { BATCH_BYTES } from '../../../../values/size.js';

/** The log gives a batch up to twice the rows that were asked for, so a retry must ask for less than half. */
const LARGEST_RETRY = 0.45;

export class BatchSizes {
  readonly #lowered = new Map<number, number>();

  /** It may be a fraction. A batch always has at least one row. */
  rowsFor(stream: number, planned: number): number {
    return Math.min(planned, this.#lowered.get(stream) ?? planned);
  }

  lower(stream: number, rows: number, bytes: number): void {
    this.#lowered.set(stream, rows * Math.min(LARGEST_RETRY, BATCH_BYTES / 2 / bytes));
  }

  /** After a batch that was taken: if its rows were short, the next may have more. */
  raise(stream: number, planned: number, rows: number, bytes: number): void {
    const lowered = this.#lowered.get(stream);
    if (lowered === undefined) return;
    const fitting = (rows * BATCH_BYTES) / 2 / Math.max(1, bytes);
    if (fitting >= planned) this.#lowered.delete(stream);
    else this.#lowered.set(stream, Math.max(lowered, fitting));
  }
}
