import type { Overview } from '../../src/console/core/api.js';
import type { Params } from './client.js';

export interface PageProps {
  readonly params: Params;
  readonly overview: Overview;
}
