// DBSCAN (Ester, Kriegel, Sander and Xu, 1996), run on the whole window for each result.
// Clusters are numbered by their oldest cores.
import type { Clusterer } from './clusterer.js';
import {
  addPoint,
  allIds,
  byCores,
  type CoreLabel,
  createSpace,
  DENSITY_OPTIONS,
  type DensityOptions,
  neighbours,
  removeOldest,
  type Space,
} from './neighbourhoods.js';

function labelCores(space: Space, minPoints: number): CoreLabel {
  const { oldest, next } = space.ring;
  const [labels, reached] = [new Int32Array(next - oldest), new Uint8Array(next - oldest)];
  let label = 1;
  for (const seed of allIds(space)) {
    if (reached[seed - oldest]) continue;
    reached[seed - oldest] = 1;
    const queue = [seed];
    for (const id of queue) {
      const around = neighbours(space, id);
      if (around.length < minPoints) continue;
      labels[id - oldest] = label;
      for (const other of around) {
        if (!reached[other - oldest]) queue.push(other);
        reached[other - oldest] = 1;
      }
    }
    if (labels[seed - oldest] !== 0) label++;
  }
  return (id) => labels[id - oldest];
}

export const dbscan: Clusterer<Space, DensityOptions> = {
  name: 'dbscan',
  options: DENSITY_OPTIONS,
  prepare({ epsilon, min_points }, dimensions) {
    // Many rows may be placed by a model that learns nothing in between.
    const known = new WeakMap<Space, CoreLabel>();
    return {
      ...byCores((space) => known.get(space) ?? known.set(space, labelCores(space, min_points)).get(space)!),
      create: () => createSpace(dimensions, epsilon, 0),
      learn(space, point) {
        known.delete(space);
        addPoint(space, point);
      },
      forget(space) {
        known.delete(space);
        removeOldest(space);
      },
    };
  },
};
