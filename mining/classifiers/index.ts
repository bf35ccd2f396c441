import type { Aggregate } from '../core/aggregate.js';
import { adaptiveBoosting } from './adaptive-boosting.js';
import { cvfdt } from './cvfdt.js';
import { hoeffdingTree } from './hoeffding-tree.js';
import { inductiveTransfer } from './inductive-transfer.js';
import { knn } from './knn.js';
import { naiveBayes } from './naive-bayes.js';
import { weightedBagging } from './weighted-bagging.js';

export const CLASSIFIERS: readonly Aggregate[] = [
  naiveBayes,
  hoeffdingTree,
  cvfdt,
  knn,
  weightedBagging,
  adaptiveBoosting,
  inductiveTransfer,
];
