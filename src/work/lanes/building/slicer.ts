// Chooses the next slice of a driver. Slices grow while they are quick, and shrink again when they are slow.
import { type Bound, type Driver, nextBoundSql } from '../../../../rete/delta/slices.js';
import type { Statements } from '../../../database/statements.js';
import type { Scale } from '../../../log/scale.js';

/** They never get smaller than the first, or a runaway query would creep on where it should fail. */
const FIRST_SHARE = 0.1;
const QUICK_MS = 1000;
const SLOW_MS = 4000;
const ROWS_PER_BLOCK = 100;

export interface Cut {
  /** Absent for the last slice. */
  readonly upto?: Bound;
  /** About how much of the driver it covers. */
  readonly share: number;
}

export class Slicer {
  #rows = 0;

  constructor(readonly scale: Scale) {}

  get #size(): number {
    const { pieceRows } = this.scale;
    return Math.ceil(Math.min(pieceRows, Math.max(pieceRows * FIRST_SHARE, this.#rows)));
  }

  async cut(statements: Statements, { source, table }: Driver, after: Bound | undefined): Promise<Cut> {
    if (!after) this.#rows = 0;
    if (source) {
      const upto = (await statements.run<string[]>(nextBoundSql(source, after, this.#size))).at(0);
      return { upto, share: this.#size / Math.max(1, this.scale.rows[source.source]) };
    }
    if (!table) return { share: 1 };
    const [[blocks]] = await statements.run<[number]>(
      `SELECT pg_relation_size('${table}') / current_setting('block_size')::float8`,
    );
    const length = Math.ceil(this.#size / ROWS_PER_BLOCK);
    const last = Number(after?.[0] ?? -1) + length;
    return { upto: last < blocks - 1 ? [String(last)] : undefined, share: length / Math.max(1, blocks) };
  }

  noteTime(milliseconds: number): void {
    this.#rows = this.#size * (milliseconds < QUICK_MS ? 2 : milliseconds > SLOW_MS ? 0.5 : 1);
  }
}
