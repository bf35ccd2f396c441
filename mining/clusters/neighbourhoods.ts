// What both DBSCANs share: a window's points in a grid, and the answers that follow from which of them are the cores of
// which cluster.
// DBSCAN lets a border point go to any cluster that reaches it.
// Here it goes to that of the nearest core, and in a tie the oldest.
import type { Option } from '../core/aggregate.js';
import { type Clustering, listLabelled } from './clusterer.js';
import { squaredDistance } from './groups.js';
import { createRing, type PointRing, pushPoint, ringGroups, startOf } from './point-ring.js';

export interface DensityOptions {
  readonly epsilon: number;
  readonly min_points: number;
}

export const DENSITY_OPTIONS: Record<keyof DensityOptions, Option> = {
  epsilon: { type: 'number', min: 1e-100, max: 1e100 },
  min_points: { type: 'integer', default: 5, min: 1 },
};

export interface Space {
  readonly epsilon: number;
  readonly ring: PointRing;
  /** Ids, oldest first, by a hash of their cell in the first coordinates. */
  readonly cells: Map<number, number[]>;
}

/** A point's cluster if it is a core, and otherwise 0. */
export type CoreLabel = (id: number) => number;

const GRID_DIMENSIONS = 3;
/** A little more than epsilon is searched, so that rounding hides no neighbour. */
const MARGIN = 1 + 1e-9;

const cellOf = (value: number, epsilon: number): number =>
  Math.max(-(2 ** 52), Math.min(2 ** 52, Math.floor(value / epsilon)));
/** Cells that are near each other never share a hash, so a search meets no point twice. */
const mix = (hash: number, cell: number): number => (Math.imul(hash, 1021) + (cell | 0)) & (2 ** 30 - 1);

function hashOf({ epsilon, ring }: Space, id: number): number {
  let hash = 0;
  for (let i = 0; i < Math.min(GRID_DIMENSIONS, ring.dimensions); i++)
    hash = mix(hash, cellOf(ring.values[startOf(ring, id) + i], epsilon));
  return hash;
}

export function createSpace(dimensions: number, epsilon: number, notes: number): Space {
  return { epsilon, ring: createRing(dimensions, notes), cells: new Map() };
}

export function addPoint(space: Space, point: Float64Array): number {
  const id = pushPoint(space.ring, point);
  const hash = hashOf(space, id);
  if (!space.cells.get(hash)?.push(id)) space.cells.set(hash, [id]);
  return id;
}

/** Its coordinates and notes can still be read until a point is added. */
export function removeOldest(space: Space): number {
  const hash = hashOf(space, space.ring.oldest);
  const ids = space.cells.get(hash)!;
  if (ids.length > 1) ids.shift();
  else space.cells.delete(hash);
  return space.ring.oldest++;
}

function distanceTo(ring: PointRing, id: number, values: Float64Array, at: number): number {
  return squaredDistance(ring.dimensions, ring.values, startOf(ring, id), values, at);
}

function within({ epsilon, ring, cells }: Space, values: Float64Array, at: number): number[] {
  const found: number[] = [];
  const search = (axis: number, hash: number): void => {
    if (axis < Math.min(GRID_DIMENSIONS, ring.dimensions)) {
      const last = cellOf(values[at + axis] + MARGIN * epsilon, epsilon);
      for (let cell = cellOf(values[at + axis] - MARGIN * epsilon, epsilon); cell <= last; cell++)
        search(axis + 1, mix(hash, cell));
      return;
    }
    const ids = cells.get(hash);
    if (ids) for (const id of ids) if (distanceTo(ring, id, values, at) <= epsilon * epsilon) found.push(id);
  };
  search(0, 0);
  return found;
}

/** The window's points within epsilon of this one, itself among them. */
export function neighbours(space: Space, id: number): number[] {
  return within(space, space.ring.values, startOf(space.ring, id));
}

export function areNeighbours({ ring, epsilon }: Space, a: number, b: number): boolean {
  return distanceTo(ring, a, ring.values, startOf(ring, b)) <= epsilon * epsilon;
}

export function allIds({ ring: { oldest, next } }: Space): number[] {
  const ids: number[] = [];
  for (let id = oldest; id < next; id++) ids.push(id);
  return ids;
}

function nearestCore(
  { ring }: Space,
  ids: readonly number[],
  labelOf: CoreLabel,
  values: Float64Array,
  at: number,
): number | null {
  let best: number | null = null;
  let least = Infinity;
  for (const id of ids) {
    const distance = labelOf(id) === 0 ? NaN : distanceTo(ring, id, values, at);
    if (!(distance < least || (distance === least && id < best!))) continue;
    best = id;
    least = distance;
  }
  return best;
}

export function byCores<Model extends Space>(
  coresOf: (model: Model) => CoreLabel,
): Pick<Clustering<Model>, 'clusterOf' | 'scoreOf' | 'clusters'> {
  const clusterAt = (space: Space, labelOf: CoreLabel, values: Float64Array, at: number): number => {
    const core = nearestCore(space, within(space, values, at), labelOf, values, at);
    return core === null ? 0 : labelOf(core);
  };
  return {
    clusterOf: (model, point) => clusterAt(model, coresOf(model), point, 0) || null,
    scoreOf(model, point) {
      const labelOf = coresOf(model);
      const core =
        nearestCore(model, within(model, point, 0), labelOf, point, 0) ??
        nearestCore(model, allIds(model), labelOf, point, 0);
      return core === null ? null : Math.sqrt(distanceTo(model.ring, core, point, 0)) / model.epsilon;
    },
    clusters(model) {
      const [labelOf, { ring }] = [coresOf(model), model];
      return listLabelled(
        ringGroups(ring),
        allIds(model).map((id) => labelOf(id) || clusterAt(model, labelOf, ring.values, startOf(ring, id))),
      );
    },
  };
}
