import { CLASSIFIERS } from './classifiers/index.js';
import { CLUSTERS } from './clusters/index.js';
import type { Aggregate } from './core/aggregate.js';
import { CUBES } from './cube/index.js';
import { ITEMSETS } from './itemsets/index.js';
import { SYNOPSES } from './synopses/index.js';

export const BUILT_IN: readonly Aggregate[] = [...CLASSIFIERS, ...CLUSTERS, ...ITEMSETS, ...SYNOPSES, ...CUBES];
