import type { Aggregate } from '../core/aggregate.js';
import { withEqualNumbers } from './core/equal-numbers.js';
import { approxCountDistinct } from './distinct/count-distinct.js';
import { correlatedCount, correlatedSum } from './distributions/correlated.js';
import { equiWidthHistogram } from './distributions/equi-width.js';
import { approxQuantile, equiDepthHistogram } from './distributions/quantiles.js';
import { vOptimalHistogram } from './distributions/v-optimal.js';
import { haarWavelet } from './distributions/wavelet.js';
import { countMin, countMinFrequency, countMinSketch } from './frequent/count-min-queries.js';
import { lossyCounting } from './frequent/lossy-counting.js';
import { misraGries } from './frequent/misra-gries.js';
import { stickySampling } from './frequent/sticky-sampling.js';
import { approxL1Distance } from './moments/l1-distance.js';
import { approxF2, approxJoinSize, approxL2Distance } from './moments/second-moments.js';
import { reservoirSample, stratifiedSample } from './samples/samples.js';

const SKETCHES = [
  misraGries,
  lossyCounting,
  stickySampling,
  countMin,
  countMinFrequency,
  countMinSketch,
  approxCountDistinct,
  approxF2,
  approxJoinSize,
  approxL1Distance,
  approxL2Distance,
  approxQuantile,
  equiWidthHistogram,
  equiDepthHistogram,
  vOptimalHistogram,
  correlatedCount,
  correlatedSum,
  haarWavelet,
];

export const SYNOPSES: readonly Aggregate[] = [
  ...SKETCHES.map((sketch) => withEqualNumbers(sketch)),
  ...[reservoirSample, stratifiedSample].map((sample) => withEqualNumbers(sample, 'value')),
];
