// A partition as it is stored: its chunks, and which of them have yet to be written or deleted.
import { sum } from '../../rete/collections.js';
import type { Chunk, Row } from '../automaton/sequence.js';
import type { Tracer } from '../automaton/tracer.js';

const MAX_CHUNK = 1024;
/** A last chunk smaller than this takes in the rows that follow it. */
const SMALL_CHUNK = 64;
/** Checkpoints take about this many bytes for each row, at most. */
const BYTES_PER_ROW = 32;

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

  #chunk(id: number, rows: readonly Row[]): Chunk {
    return {
      partition: this.key,
      id,
      previous: 0,
      size: rows.length,
      first: rows[0],
      weight: 0,
      rows,
      checkpoint: null,
    };
  }

  /** New chunks of even size. */
  cut(rows: readonly Row[]): Chunk[] {
    const count = Math.ceil(rows.length / MAX_CHUNK);
    const size = Math.ceil(rows.length / count);
    return Array.from({ length: count }, (_, i) =>
      this.#chunk(++this.#lastId, count === 1 ? rows : rows.slice(i * size, (i + 1) * size)),
    ).filter((chunk) => chunk.size > 0);
  }

  mark(chunk: Chunk, checkpoint: string | null): void {
    [chunk.checkpoint, chunk.weight] = [checkpoint, checkpoint?.length ?? 0];
    this.dirty.add(chunk);
  }

  /** Makes these its chunks, of which those from `firstNew` on were appended. */
  adopt(chunks: Chunk[], firstNew: number, gone: readonly Chunk[]): void {
    const [before, after] = [chunks[firstNew - 1] as Chunk | undefined, chunks.at(firstNew)];
    if (before?.rows && after?.rows && before.size < SMALL_CHUNK) {
      const fused = { ...this.#chunk(before.id, before.rows.concat(after.rows)), previous: before.previous };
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
