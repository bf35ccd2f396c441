// All that an expression can read.
import type { Value } from '../../values/value.js';
import type { Inquiry } from './inquiry.js';
import type { Row, Sequence } from './sequence.js';

/** What a match so far remembers for one reference. It is undefined if it rests on a guess. */
export type Register = Value | undefined | readonly Register[];
export type Registers = readonly Register[];

const CHUNKS_AT_ONCE = 4;

let stamps = 0;

export class Frame {
  at = -1;
  row: Row | undefined;
  /** Different at each seek, so that what is known of a row can be kept beside it. */
  stamp = 0;
  registers: Registers = [];
  finals: Registers = [];
  sofar: Value = null;
  number: number | null = 1;
  start = 0;
  /** The variable of each row of the match, from `start`. */
  labels: readonly string[] = [];
  /** The last position that a look ahead has depended on. */
  furthest = -1;
  #rows: readonly Row[] = [];
  #from = 0;

  constructor(
    readonly sequence: Sequence,
    readonly inquiry: Inquiry,
  ) {}

  seek(at: number): void {
    this.at = at;
    this.row = this.rowAt(at);
    this.stamp = ++stamps;
  }

  rowAt(at: number): Row | undefined {
    const index = at - this.#from;
    return index >= 0 && index < this.#rows.length ? this.#rows[index] : this.#turnTo(at);
  }

  #turnTo(at: number): Row | undefined {
    const { sequence } = this;
    if (at < 0 || at >= sequence.length) return undefined;
    const index = sequence.chunkAt(at);
    const { rows } = sequence.chunks[index];
    if (rows) [this.#rows, this.#from] = [rows, sequence.starts[index]];
    else this.require(at, sequence.starts[Math.min(index + CHUNKS_AT_ONCE, sequence.chunks.length)]);
    return rows?.[at - this.#from];
  }

  /** Asks for those of some rows that are not loaded. */
  require(from: number, to: number): void {
    const { chunks, starts } = this.sequence;
    for (let i = this.sequence.chunkAt(from); i < chunks.length && starts[i] < to; i++)
      if (!chunks[i].rows) this.inquiry.want(chunks[i]);
  }
}
