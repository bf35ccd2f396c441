import { CAUSES } from '../scheduler/lifecycle.js';
import type { Health } from './health.js';

const STATES = ['active', 'pending', 'paused', 'failed'] as const;

/** The value for each label set. One with no value is left out rather than shown as zero. */
type Samples = Record<string, number | null>;

function metric(type: string, name: string, help: string, samples: Samples): string {
  const lines = Object.entries(samples).flatMap(([labels, value]) =>
    value === null ? [] : `argus_${name}${labels} ${value}\n`,
  );
  return `# HELP argus_${name} ${help}\n# TYPE argus_${name} ${type}\n${lines.join('')}`;
}

function gauge(name: string, help: string, samples: Samples): string {
  return metric('gauge', name, help, samples);
}

/** Prometheus's text format. */
export function formatMetrics(health: Health): string {
  return [
    gauge('running', 'Whether an engine is working on the database.', { '': Number(health.running) }),
    gauge('heartbeat_timestamp_seconds', 'When an engine last showed life.', { '': health.heartbeat }),
    gauge('lag_seconds', 'The age of the oldest unprocessed change.', { '': health.lag }),
    gauge('backlog_rows', 'Changed rows not yet processed.', { '': health.backlog_rows }),
    gauge('log_bytes', 'The size of the change logs.', { '': health.log_bytes }),
    gauge('state_bytes', 'The size of the intermediate tables.', { '': health.state_bytes }),
    gauge('last_gap_timestamp_seconds', 'When capture last lost changes.', { '': health.last_gap }),
    gauge('undelivered', 'Messages that destinations have yet to accept.', { '': health.undelivered }),
    gauge('delivery_lag_seconds', 'The age of the oldest undelivered message.', { '': health.delivery_lag }),
    gauge('failing_destinations', 'Destinations that refuse messages or cannot be reached.', {
      '': health.failing_destinations,
    }),
    gauge(
      'unread_lag_seconds',
      'The age of the oldest event that a consumer or destination has yet to read, and that retention must keep.',
      { '': health.unread_lag },
    ),
    gauge(
      'profiles',
      'Profiles in each state.',
      Object.fromEntries(STATES.map((state) => [`{state="${state}"}`, health[state]])),
    ),
    gauge(
      'streams',
      'Streams in each state.',
      Object.fromEntries(STATES.map((state) => [`{state="${state}"}`, health[`${state}_streams`]])),
    ),
    metric(
      'counter',
      'repairs_total',
      'Profiles that were rebuilt, by cause.',
      Object.fromEntries(CAUSES.map((cause) => [`{cause="${cause}"}`, health.repairs_by_cause[cause] ?? 0])),
    ),
  ].join('');
}
