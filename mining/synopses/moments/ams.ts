// The sketch of Alon, Matias and Szegedy (1996), in the fast form of Cormode and Garofalakis (2005). It estimates the
// inner product of two vectors that are indexed by keys. In each line a key adds to one cell, with a random sign; the
// cells' inner product is then unbiased, with variance at most 2 |a|² |b|² / width, and the median of the lines is far
// off only if most of them are.
import { hash, mix, reduce, stepOf } from '../core/hash.js';
import { addTo, median } from '../core/numbers.js';

export interface Sketch {
  /** The vectors themselves, until they would take more room than the cells. */
  readonly exact: Map<string, number>[];
  cells: Float64Array[] | null;
  /** For each line, or for the exact vectors: a·a, b·b and a·b. */
  products: Float64Array;
}

export const AA = 0;
export const BB = 1;
export const AB = 2;

/** By Chebyshev's inequality, the chance that one line is off by more than the error. */
const LINE_FAILURE = 1 / 8;

function majorityFails(lines: number): number {
  let chance = 0;
  for (let failed = lines, term = LINE_FAILURE ** lines; failed > lines / 2; failed--) {
    chance += term;
    term *= (failed / (lines - failed + 1)) * (1 / LINE_FAILURE - 1);
  }
  return chance;
}

export class Ams {
  private readonly width: number;
  private readonly depth: number = 1;

  /** With one side there is only the vector a. */
  constructor(
    error: number,
    failure: number,
    private readonly sides: 1 | 2,
  ) {
    this.width = Math.ceil(2 / (LINE_FAILURE * error ** 2));
    while (majorityFails(this.depth) > failure) this.depth += 2;
  }

  create(): Sketch {
    return {
      exact: Array.from({ length: this.sides }, () => new Map<string, number>()),
      cells: null,
      products: new Float64Array(3),
    };
  }

  add(sketch: Sketch, side: number, key: string, amount: number): void {
    const { exact, cells, products } = sketch;
    if (cells) return this.addToCells(cells, products, side, key, amount);
    products[side] += amount * (2 * addTo(exact[side], key, amount) + amount);
    if (this.sides === 2) products[AB] += amount * (exact[1 - side].get(key) ?? 0);
    if (exact[side].size > (this.width * this.depth) / 8) this.cellsOf(sketch);
  }

  merge(sketch: Sketch, later: Sketch): void {
    later.exact.forEach((vector, side) => vector.forEach((amount, key) => this.add(sketch, side, key, amount)));
    later.cells?.forEach((amounts, side) => {
      const cells = this.cellsOf(sketch);
      for (let i = 0; i < amounts.length; i++)
        if (amounts[i] !== 0) this.addToCell(cells, sketch.products, side, (i / this.width) | 0, i, amounts[i]);
    });
  }

  estimate({ cells, products }: Sketch, product: number): number {
    if (!cells) return products[product];
    const lines = new Float64Array(this.depth);
    for (let line = 0; line < this.depth; line++) lines[line] = products[3 * line + product];
    return median(lines);
  }

  private cellsOf(sketch: Sketch): Float64Array[] {
    if (sketch.cells) return sketch.cells;
    sketch.cells = sketch.exact.map(() => new Float64Array(this.width * this.depth));
    sketch.products = new Float64Array(3 * this.depth);
    sketch.exact.forEach((vector, side) => {
      for (const [key, amount] of vector) this.add(sketch, side, key, amount);
      vector.clear();
    });
    return sketch.cells;
  }

  private addToCells(cells: Float64Array[], products: Float64Array, side: number, key: string, amount: number): void {
    const hashed = hash(key);
    const step = stepOf(hashed);
    for (let line = 0, next = hashed | 0; line < this.depth; line++, next = (next + step) | 0) {
      const bits = mix(next);
      this.addToCell(
        cells,
        products,
        side,
        line,
        line * this.width + reduce(bits, this.width),
        amount * (2 * (bits & 1) - 1),
      );
    }
  }

  private addToCell(
    cells: Float64Array[],
    products: Float64Array,
    side: number,
    line: number,
    index: number,
    amount: number,
  ): void {
    products[3 * line + side] += amount * (2 * cells[side][index] + amount);
    if (this.sides === 2) products[3 * line + AB] += amount * cells[1 - side][index];
    cells[side][index] += amount;
  }
}
