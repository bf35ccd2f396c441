// The Count-Min sketch (Cormode and Muthukrishnan, 2005).
// An item is counted in one cell of each line, and the least of its cells is never too low.
// By Markov's inequality, a line is too high by more than error × rows with chance 1 / (error × width), and all of them
// with chance `failure`.
import { hash32 } from '../core/hash.js';
import { addTo } from '../core/numbers.js';
import type { Count } from './frequent.js';

export interface Sketch {
  /** Exact counts, until they would take more room than the cells. */
  readonly exact: Map<string, number>;
  cells: Float64Array | null;
}

/**
 * Its powers spread tuples evenly (Steele and Vigna, 2021), so items that share a cell in one line are no likelier to
 * in another.
 */
const MULTIPLIER = 0xadb4a92d | 0;

/** Adds to a hash's cell in each line, and returns the least of them. `argus.count_min_point` finds the same cells. */
function addToCells(cells: Float64Array, width: number, bits: number, count: number): number {
  const shift = Math.clz32(width) + 1;
  let least = (cells[bits >>> shift] += count);
  for (let first = width; first < cells.length; first += width) {
    bits = Math.imul(bits, MULTIPLIER);
    const cell = (cells[first + (bits >>> shift)] += count);
    // The lesser, without a branch that would often be mispredicted. It is exact, since counts are whole.
    least = (least + cell - Math.abs(least - cell)) * 0.5;
  }
  return least;
}

export const createSketch = (): Sketch => ({ exact: new Map(), cells: null });

export class CountMin {
  readonly width: number;
  readonly depth: number;
  private readonly error: number;

  constructor(
    { error, failure }: { error: number; failure: number },
    private readonly hash = hash32,
  ) {
    this.error = error;
    // A power of two, so that a shift finds the cell.
    this.width = 1 << Math.ceil(Math.log2(Math.E / error));
    this.depth = Math.ceil(Math.log(1 / failure) / Math.log(error * this.width));
  }

  /** Returns the item's new estimate. */
  add(sketch: Sketch, item: string, count: number): number {
    return sketch.cells
      ? addToCells(sketch.cells, this.width, this.hash(item), count)
      : this.addExactly(sketch, item, count);
  }

  merge(sketch: Sketch, later: Sketch): void {
    for (const [item, count] of later.exact) this.add(sketch, item, count);
    if (!later.cells) return;
    const cells = this.cellsOf(sketch);
    for (let i = 0; i < cells.length; i++) cells[i] += later.cells[i];
  }

  count({ exact, cells }: Sketch, item: string, rows: number): Count {
    const count = cells ? addToCells(cells, this.width, this.hash(item), 0) : (exact.get(item) ?? 0);
    return [count, cells ? Math.max(0, count - this.excess(rows)) : count, count];
  }

  excess(rows: number): number {
    return Math.floor(this.error * rows);
  }

  private addExactly(sketch: Sketch, item: string, count: number): number {
    const before = addTo(sketch.exact, item, count);
    if (sketch.exact.size > (this.width * this.depth) / 8) this.cellsOf(sketch);
    return before + count;
  }

  private cellsOf(sketch: Sketch): Float64Array {
    const cells = (sketch.cells ??= new Float64Array(this.width * this.depth));
    for (const [item, count] of sketch.exact) addToCells(cells, this.width, this.hash(item), count);
    sketch.exact.clear();
    return cells;
  }
}
