// Exact sums in at most so many cells of equal width, over a range that need not be known. The width is a power of two
// and cells start at its multiples, so when the range outgrows them, or two grids are merged, whole cells add up to
// whole cells.
import type { Result, Row, Runner, Value, Window } from '../../core/aggregate.js';
import { addTo, isUsable } from '../core/numbers.js';
import { runLinear } from '../core/windows.js';

interface Grid {
  least: number;
  greatest: number;
  /** Every value is a whole number, so cells narrower than 1 would only put gaps between them. */
  whole: boolean;
  width: number;
  sums: Map<number, number>;
}

/** From the first cell that holds anything to the last. */
export interface Cells {
  /** Cell n starts at n × width. */
  readonly first: number;
  readonly width: number;
  readonly sums: Float64Array;
}

/** A tiny negative quotient rounds to zero. */
const cellOf = (value: number, width: number): number => Math.floor(value / width) || (value < 0 ? -1 : 0);

function widthFor({ least, greatest, whole }: Grid, size: number): number {
  // The second keeps the cells' numbers exact.
  const atLeast = Math.max(
    greatest / size - least / size,
    Math.max(-least, greatest) * 2 ** -50,
    whole ? 1 : Number.MIN_VALUE,
  );
  let width = 2 ** Math.min(1023, Math.floor(Math.log2(atLeast)));
  while (width < 2 ** 1023 && cellOf(greatest, width) - cellOf(least, width) >= size) width *= 2;
  return width;
}

function pour(grid: Grid, sums: Map<number, number>, width: number): void {
  for (const [cell, sum] of sums) addTo(grid.sums, cellOf(cell * width, grid.width), sum);
}

function widen(grid: Grid, least: number, greatest: number, whole: boolean, size: number): void {
  const { sums, width } = grid;
  const stays = whole || !grid.whole;
  grid.least = Math.min(grid.least, least);
  grid.greatest = Math.max(grid.greatest, greatest);
  grid.whole &&= whole;
  if (
    stays &&
    cellOf(grid.greatest, width) - cellOf(grid.least, width) < size &&
    Math.max(-least, greatest) < width * 2 ** 50
  )
    return;
  grid.width = widthFor(grid, size);
  grid.sums = new Map();
  pour(grid, sums, width);
}

function cellsOf({ sums, width }: Grid): Cells {
  let [first, last] = [Infinity, -Infinity];
  for (const cell of sums.keys()) [first, last] = [Math.min(first, cell), Math.max(last, cell)];
  const cells = new Float64Array(Math.max(0, last - first + 1));
  sums.forEach((sum, cell) => (cells[cell - first] = sum));
  return { first: sums.size > 0 ? first : 0, width, sums: cells };
}

/** Each row adds its amount at its first argument. */
export function runGrid(
  window: Window,
  size: number,
  amountOf: (row: Row) => Value,
  terminate: (cells: Cells) => Result,
): Runner<unknown> {
  return runLinear<Grid>(window, {
    initialize: () => ({ least: Infinity, greatest: -Infinity, whole: true, width: 1, sums: new Map() }),
    add(grid, row, sign) {
      const value = row[0];
      const amount = amountOf(row);
      if (!isUsable(value) || !isUsable(amount)) return;
      const whole = Number.isInteger(value);
      if (value < grid.least || value > grid.greatest || (grid.whole && !whole)) widen(grid, value, value, whole, size);
      addTo(grid.sums, cellOf(value, grid.width), sign * amount);
    },
    merge(grid, later) {
      if (later.least > later.greatest) return;
      widen(grid, later.least, later.greatest, later.whole, size);
      pour(grid, later.sums, later.width);
    },
    terminate: (grid) => terminate(cellsOf(grid)),
  });
}
