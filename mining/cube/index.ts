import type { Aggregate } from '../core/aggregate.js';
import { withEqualNumbers } from '../synopses/core/equal-numbers.js';
import { streamCube } from './stream-cube.js';

export const CUBES: readonly Aggregate[] = [withEqualNumbers(streamCube)];
