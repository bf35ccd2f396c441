// Two streams as one: each row has a key, and what it adds to that key in either stream.
import type { Parameter, Row } from '../../core/aggregate.js';
import { isUsable } from '../core/numbers.js';

export const TWO_STREAMS: readonly Parameter[] = [
  { name: 'key', kind: 'text' },
  { name: 'a', kind: 'number' },
  { name: 'b', kind: 'number' },
];

export function differenceOf([key, a, b]: Row): number {
  return key === null ? 0 : (isUsable(a) ? a : 0) - (isUsable(b) ? b : 0);
}
