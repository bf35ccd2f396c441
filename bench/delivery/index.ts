import type { Scenario } from '../harness/figures.js';
import { deliveryLatency, deliveryThroughput } from './scenarios.js';

export const DELIVERY_SCENARIOS: Record<string, Scenario> = {
  'delivery-latency': deliveryLatency,
  'delivery-throughput': deliveryThroughput,
};
