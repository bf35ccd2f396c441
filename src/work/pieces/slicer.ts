// Chooses the next slice of a driver. Slices grow while they are quick, and shrink again when they are slow.
import { sum } from '../../../common/collections.js';
import type { Bound } from '../../../rete/delta/reader.js';
import { BUCKETS, type Cutting, type IndexCut, nextKeySql, nextPlaceSql } from '../../../rete/delta/slices.js';
import type { SourceNode } from '../../../rete/network/node.js';
import type { Statements } from '../../database/statements.js';
import type { Scale } from '../../log/scale.js';

/** They never get smaller than the first, or a runaway query would creep on where it should fail. */
const FIRST_SHARE = 0.1;
const QUICK_MS = 1000;
const SLOW_MS = 4000;
const ROWS_PER_BLOCK = 100;
/** No index finds a range of hashes, so each takes a scan of the whole table. */
const MOST_SCANS = 16;

export interface Cut {
  /** Absent for the last slice. */
  readonly upto?: Bound;
  /** About how much of the driver it covers. */
  readonly share: number;
  /** Whether the rows that it reads are known to be few enough for one piece. */
  readonly isSmall: boolean;
}

export const WHOLE: Cut = { share: 1, isSmall: false };

export class Slicer {
  #rows = 0;

  constructor(readonly scale: Scale) {}

  get #size(): number {
    const { pieceRows } = this.scale;
    return Math.ceil(Math.min(pieceRows, Math.max(pieceRows * FIRST_SHARE, this.#rows)));
  }

  async #byKey(statements: Statements, source: SourceNode, after: Bound | undefined): Promise<Cut> {
    const upto = (await statements.run<string[]>(nextKeySql(source, after, this.#size))).at(0);
    return { upto, share: this.#size / Math.max(1, this.scale.rows[source.source]), isSmall: true };
  }

  #byHash(sources: readonly number[], after: Bound | undefined): Cut {
    const pieces = Math.ceil(sum(sources.map((source) => this.scale.rows[source])) / this.scale.pieceRows);
    const length = Math.ceil(BUCKETS / Math.max(1, Math.min(MOST_SCANS, pieces)));
    return { ...numbered(after, length, BUCKETS), isSmall: false };
  }

  async #byBlocks(statements: Statements, table: string, after: Bound | undefined): Promise<Cut> {
    const [[blocks]] = await statements.run<[number]>(
      `SELECT pg_relation_size('${table}') / current_setting('block_size')::float8`,
    );
    return { ...numbered(after, Math.ceil(this.#size / ROWS_PER_BLOCK), blocks), isSmall: true };
  }

  async #byIndex(statements: Statements, cut: IndexCut, after: Bound | undefined): Promise<Cut> {
    const found = await statements.run<[string, string, boolean, boolean]>(nextPlaceSql(cut, after, this.#size));
    if (found.length === 0) return { share: 1, isSmall: true };
    const [[k, o, hasMore, isCrowded]] = found;
    // Making the index has counted the rows.
    const [[rows]] = await statements.run<[number]>(
      `SELECT reltuples FROM pg_class WHERE oid = '${cut.table}'::regclass`,
    );
    return { upto: hasMore ? [k, o] : undefined, share: this.#size / Math.max(1, rows), isSmall: !isCrowded };
  }

  async cut(statements: Statements, cut: Cutting, after: Bound | undefined): Promise<Cut> {
    if (!after) this.#rows = 0;
    switch (cut.by) {
      case 'key':
        return this.#byKey(statements, cut.source, after);
      case 'hash':
        return this.#byHash(cut.sources, after);
      case 'blocks':
        return this.#byBlocks(statements, cut.table, after);
      case 'index':
        return this.#byIndex(statements, cut, after);
    }
  }

  noteTime(milliseconds: number): void {
    this.#rows = this.#size * (milliseconds < QUICK_MS ? 2 : milliseconds > SLOW_MS ? 0.5 : 1);
  }
}

/** The next `length` of some things that are numbered from 0. */
function numbered(after: Bound | undefined, length: number, count: number): Omit<Cut, 'isSmall'> {
  const last = Number(after?.[0] ?? -1) + length;
  return { upto: last < count - 1 ? [String(last)] : undefined, share: length / Math.max(1, count) };
}
