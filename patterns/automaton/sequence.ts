// One partition's rows in order. They are kept in chunks, which are loaded only when they are read.
import type { Value } from '../../values/value.js';

export type Row = Value[];

export interface Chunk {
  readonly partition: string;
  readonly id: number;
  /** The id of the chunk before it, or 0. */
  previous: number;
  readonly size: number;
  readonly first: Row;
  /** The length of `checkpoint`, or 0 if it has none. */
  weight: number;
  rows?: readonly Row[];
  /** The state of the matchers at its end. It is loaded with the rows. */
  checkpoint?: string | null;
}

export class Sequence {
  /** Where each chunk starts, and then where the last one ends. */
  readonly starts = [0];
  readonly length: number;

  constructor(readonly chunks: readonly Chunk[]) {
    for (const { size } of chunks) this.starts.push(this.starts[this.starts.length - 1] + size);
    this.length = this.starts[chunks.length];
  }

  chunkAt(position: number): number {
    return lastWhere(this.chunks.length, (i) => this.starts[i] <= position);
  }
}

/** The last index below `count` that passes a test, or 0. Those that pass must all come first. */
export function lastWhere(count: number, test: (index: number) => boolean): number {
  let [low, high] = [0, count - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (test(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
