// A partition as it is stored: its chunks, and which of them have yet to be written or deleted.
import { sum } from '../../common/collections.js';
import { cutBySize, textLength } from '../../values/size.js';
import type { Chunk, Row } from '../automaton/sequence.js';
import type { Tracer } from '../automaton/tracer.js';
import type { Ordering } from './splice.js';

const MAX_CHUNK = 1024;
/** A chunk is stored as one string. Only a single row can make it longer than this. */
const MAX_CHUNK_TEXT = 4 * 2 ** 20;
const LONG_TEXT = 1024;
/** A last chunk smaller than this takes in the rows that follow it. */
const SMALL_CHUNK = 64;
/** Checkpoints take about this many bytes for each row, at most. */
const BYTES_PER_ROW = 32;

/** Every chunk's first row stays in memory, but only to be sorted, so its other long values are left out. */
function abridged(row: Row, { keys }: Ordering): Row {
  const isNeeded = (value: Row[number], at: number): boolean =>
    typeof value !== 'string' || value.length < LONG_TEXT || keys.some(({ index }) => index === at);
  return row.every(isNeeded) ? row : row.map((value, at) => (isNeeded(value, at) ? value : null));
}

const fitsOneChunk = (rows: readonly Row[]): boolean => sum(rows.map(textLength)) <= MAX_CHUNK_TEXT;

export class Partition {
  /** When the clock next changes a result, in microseconds. */
  due = Infinity;
  readonly dirty = new Set<Chunk>();
  readonly dropped: Chunk[] = [];
  /** For each rule, the trace of a long match that is still growing. */
  readonly tracers = new Map<number, Tracer>();
  #lastId: number;

  constructor(
    readonly key: string,
    public chunks: readonly Chunk[] = [],
  ) {
    this.#lastId = chunks.reduce((most, { id }) => Math.max(most, id), 0);
  }

  #chunk(id: number, rows: readonly Row[], first: Row): Chunk {
    return {
      partition: this.key,
      id,
      previous: 0,
      size: rows.length,
      first,
      weight: 0,
      rows,
      checkpoint: null,
    };
  }

  /** New chunks, of even size unless some rows are long. */
  cut(rows: readonly Row[], ordering: Ordering): Chunk[] {
    const size = Math.ceil(rows.length / Math.ceil(rows.length / MAX_CHUNK));
    const chunks: Chunk[] = [];
    for (let at = 0; at < rows.length; at += size) {
      const some = size === rows.length ? rows : rows.slice(at, at + size);
      for (const run of ordering.hasLongValues ? cutBySize(some, textLength, MAX_CHUNK_TEXT) : [some])
        chunks.push(this.#chunk(++this.#lastId, run, abridged(run[0], ordering)));
    }
    return chunks;
  }

  mark(chunk: Chunk, checkpoint: string | null): void {
    [chunk.checkpoint, chunk.weight] = [checkpoint, checkpoint?.length ?? 0];
    this.dirty.add(chunk);
  }

  /** Makes these its chunks, of which those from `firstNew` on were appended. */
  adopt(chunks: Chunk[], firstNew: number, gone: readonly Chunk[], { hasLongValues }: Ordering): void {
    const [before, after] = [chunks[firstNew - 1] as Chunk | undefined, chunks.at(firstNew)];
    const rows = before?.rows && after?.rows && before.size < SMALL_CHUNK && before.rows.concat(after.rows);
    if (rows && (!hasLongValues || fitsOneChunk(rows))) {
      const fused = { ...this.#chunk(before.id, rows, before.first), previous: before.previous };
      chunks.splice(firstNew - 1, 2, fused);
      for (const chunk of [before, after]) this.dirty.delete(chunk);
      this.mark(fused, after.checkpoint ?? null);
    }
    for (const [i, chunk] of chunks.entries()) {
      const previous = i > 0 ? chunks[i - 1].id : 0;
      if (chunk.previous !== previous) this.dirty.add(chunk);
      chunk.previous = previous;
      if (chunk.rows && chunk.weight > BYTES_PER_ROW * chunk.size && i < chunks.length - 1) this.#thin(chunks, i);
    }
    this.chunks = chunks;
    for (const chunk of gone) this.dropped.push(chunk);
  }

  /** Once it is stored, only the last chunk's rows stay in memory. */
  unload(): void {
    const { chunks } = this;
    this.dirty.clear();
    for (let i = 0; i < chunks.length - 1; i++)
      if (chunks[i].rows) [chunks[i].rows, chunks[i].checkpoint] = [undefined, undefined];
  }

  #thin(chunks: readonly Chunk[], index: number): void {
    let from = index;
    while (from > 0 && chunks[from - 1].weight === 0) from--;
    if (chunks[index].weight > BYTES_PER_ROW * sum(chunks.slice(from, index + 1).map(({ size }) => size)))
      this.mark(chunks[index], null);
  }
}
