import type { Aggregate } from '../core/aggregate.js';
import { clusterAggregate } from './clusterer.js';
import { clustream } from './clustream.js';
import { dbscan } from './dbscan.js';
import { denstream } from './denstream.js';
import { incrementalDbscan } from './incremental-dbscan.js';
import { kmeans } from './kmeans.js';
import { streamKmedian } from './stream-kmedian.js';

export const CLUSTERS: readonly Aggregate[] = [
  clusterAggregate(kmeans),
  clusterAggregate(streamKmedian),
  clusterAggregate(clustream),
  clusterAggregate(denstream),
  clusterAggregate(dbscan),
  clusterAggregate(incrementalDbscan),
];
