// The cells of the cuboids on the popular path, as an H-tree (Han and others, 2005): the observation layer's cells are
// the roots, each step down adds one dimension, and the minimal-interest layer's cells are the leaves.
import { BadCall, type Value } from '../core/aggregate.js';

export interface Cell {
  readonly id: number;
  readonly parent: Cell | null;
  /** Its place among its parent's children. */
  readonly key: Value;
  /** The values of the dimensions down to its own. */
  readonly values: readonly Value[];
  children: Map<Value, Cell> | null;
  slots: number;
}

export interface Tree {
  readonly roots: Map<Value, Cell>;
  cells: number;
  lastId: number;
}

export const createTree = (): Tree => ({ roots: new Map(), cells: 0, lastId: 0 });

/**
 * The cell at this depth that a row belongs to, below its cell at the depth before.
 * The first `observed` dimensions make a root.
 */
export function descend(
  tree: Tree,
  parent: Cell | null,
  dimensions: readonly Value[],
  observed: number,
  maxCells: number,
): Cell {
  const used = parent ? parent.values.length + 1 : observed;
  const key = parent || observed === 1 ? dimensions[used - 1] : JSON.stringify(dimensions.slice(0, observed));
  const siblings = parent ? (parent.children ??= new Map<Value, Cell>()) : tree.roots;
  let cell = siblings.get(key);
  if (cell) return cell;
  if (++tree.cells > maxCells)
    throw new BadCall(
      `stream_cube has more than ${maxCells} cells; use coarser dimensions or a shorter frame, or raise max_cells`,
    );
  siblings.set(
    key,
    (cell = { id: ++tree.lastId, parent, key, values: dimensions.slice(0, used), children: null, slots: 0 }),
  );
  return cell;
}

/** A cell goes with its last slot. */
export function releaseSlot(tree: Tree, cell: Cell): void {
  if (--cell.slots > 0) return;
  (cell.parent?.children ?? tree.roots).delete(cell.key);
  tree.cells--;
}
