// DenStream's offline part: DBSCAN over the potential micro-clusters.
import { type Groups, squaredDistanceTo } from './groups.js';

export interface Labelled {
  readonly groups: Groups;
  /** By micro-cluster: its cluster, or 0 for noise. */
  labels: number[];
  lastLabel: number;
}

/**
 * A micro-cluster that weighs `core` takes in those within `reach`.
 * Heavier ones go first, and pass on the number that they had.
 */
export function linkMicroClusters(micro: Labelled, core: number, reach: number): void {
  const { groups, labels: before } = micro;
  const labels = before.map(() => 0);
  const taken = new Set([0]);
  const cores = [...before.keys()]
    .filter((i) => groups.weights[i] >= core)
    .sort((a, b) => groups.weights[b] - groups.weights[a]);
  for (const seed of cores) {
    if (labels[seed] !== 0) continue;
    const members = [seed];
    labels[seed] = -1;
    for (const member of members) {
      if (groups.weights[member] < core) continue;
      for (let other = 0; other < groups.count; other++) {
        if (
          labels[other] !== 0 ||
          squaredDistanceTo(groups, other, groups.centres, member * groups.dimensions) > reach * reach
        )
          continue;
        labels[other] = -1;
        members.push(other);
      }
    }
    const label = members.map((member) => before[member]).find((old) => !taken.has(old)) ?? ++micro.lastLabel;
    taken.add(label);
    for (const member of members) labels[member] = label;
  }
  micro.labels = labels;
}
