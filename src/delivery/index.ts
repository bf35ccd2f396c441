export { type Consumer, listConsumers, removeConsumer } from './consumers.js';
export {
  awaitDeliveries,
  type DeliveryAttempt,
  type HistoryFilter,
  listAttempts,
  listWithheld,
  type Withheld,
} from './deliveries.js';
export {
  addDestination,
  amendDestination,
  type DestinationSettings,
  type DestinationStatus,
  listDestinations,
  type NewDestination,
  removeDestination,
  retryDestination,
  showDestination,
  testDestination,
  updateDestination,
} from './destinations.js';
export { listNoiseRules, type NoiseRule, removeNoiseRule, setNoiseRule } from './noise-rules.js';
export type { AlertPayload, SummaryPayload, WebhookPayload } from './core/payload.js';
export { addSilence, endSilence, listSilences, type Silence, type SilenceOptions } from './silences.js';
export { type AlertEvent, subscribe, type SubscribeOptions } from './subscribe.js';
