// Incremental DBSCAN (Ester, Kriegel, Sander, Wimmer and Xu, 1998).
// A point that comes or goes changes only which of its neighbours are cores.
// A new core starts a cluster, joins one, or merges several.
// A lost core may split its cluster, which is checked from the cores around it.
import type { Clusterer } from './clusterer.js';
import {
  addPoint,
  areNeighbours,
  byCores,
  createSpace,
  DENSITY_OPTIONS,
  type DensityOptions,
  neighbours,
  removeOldest,
  type Space,
} from './neighbourhoods.js';
import { noteOf, setNote } from './point-ring.js';
import { piecesCutOff } from './split-search.js';

interface Model extends Space {
  /** How many cores each cluster has. */
  readonly sizes: Map<number, number>;
  lastLabel: number;
}

const [LABEL, NEIGHBOURS] = [0, 1];

const labelOf = ({ ring }: Model, id: number): number => noteOf(ring, id, LABEL);
const coresAround = (model: Model, id: number): number[] =>
  neighbours(model, id).filter((other) => labelOf(model, other) !== 0);

function setLabel(model: Model, id: number, label: number): void {
  const { sizes } = model;
  const old = labelOf(model, id);
  if (sizes.get(old) === 1) sizes.delete(old);
  else if (old !== 0) sizes.set(old, sizes.get(old)! - 1);
  if (label !== 0) sizes.set(label, (sizes.get(label) ?? 0) + 1);
  setNote(model.ring, id, LABEL, label);
}

function countNeighbour({ ring }: Model, id: number, by: number): number {
  setNote(ring, id, NEIGHBOURS, noteOf(ring, id, NEIGHBOURS) + by);
  return noteOf(ring, id, NEIGHBOURS);
}

/** In a merge the largest cluster keeps its number, so that few cores are labelled again. */
function promote(model: Model, id: number, around: readonly number[]): void {
  let label = 0;
  for (const other of around) {
    const theirs = labelOf(model, other);
    if (theirs !== 0 && theirs !== label && (label === 0 || model.sizes.get(theirs)! > model.sizes.get(label)!))
      label = theirs;
  }
  label ||= ++model.lastLabel;
  setLabel(model, id, label);
  const queue = [around];
  for (const ids of queue) {
    for (const other of ids) {
      if (labelOf(model, other) === 0 || labelOf(model, other) === label) continue;
      setLabel(model, other, label);
      queue.push(neighbours(model, other));
    }
  }
}

function insert(model: Model, point: Float64Array, minPoints: number): void {
  const id = addPoint(model, point);
  const around = neighbours(model, id);
  for (const other of around)
    if (other !== id && countNeighbour(model, other, 1) === minPoints) promote(model, other, neighbours(model, other));
  if (countNeighbour(model, id, around.length) >= minPoints) promote(model, id, around);
}

function remove(model: Model, minPoints: number): void {
  const id = removeOldest(model);
  const around = neighbours(model, id);
  const demoted = around.filter((other) => countNeighbour(model, other, -1) === minPoints - 1);
  const bordering = new Set(labelOf(model, id) === 0 ? [] : around);
  for (const lost of [id, ...demoted]) setLabel(model, lost, 0);
  for (const lost of demoted) for (const core of coresAround(model, lost)) bordering.add(core);
  const seeds = new Map<number, number[]>();
  for (const other of bordering) {
    const label = labelOf(model, other);
    // A core beside a seed is in the same piece, so few are needed, and with only one there is nothing to search.
    if (label === 0 || seeds.get(label)?.some((seed) => areNeighbours(model, seed, other))) continue;
    if (!seeds.get(label)?.push(other)) seeds.set(label, [other]);
  }
  for (const cores of seeds.values()) {
    for (const piece of piecesCutOff(cores, (core) => coresAround(model, core))) {
      model.lastLabel++;
      for (const core of piece) setLabel(model, core, model.lastLabel);
    }
  }
}

export const incrementalDbscan: Clusterer<Model, DensityOptions> = {
  name: 'incremental_dbscan',
  options: DENSITY_OPTIONS,
  prepare: ({ epsilon, min_points }, dimensions) => ({
    ...byCores<Model>((model) => (id) => labelOf(model, id)),
    create: () => ({ ...createSpace(dimensions, epsilon, 2), sizes: new Map(), lastLabel: 0 }),
    learn: (model, point) => insert(model, point, min_points),
    forget: (model) => remove(model, min_points),
  }),
};
