// What the histograms share.
import type { Column, Option } from '../../core/aggregate.js';
import { columnsOf } from '../core/estimate.js';

export const BUCKET_COLUMNS: readonly Column[] = [
  { name: 'bucket', type: 'integer' },
  ...columnsOf('double precision', 'from_value', 'to_value'),
  { name: 'count', type: 'bigint' },
];

export const buckets = (max: number): Option => ({ type: 'integer', default: 10, min: 2, max });
