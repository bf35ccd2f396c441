import type { Json } from '../../profiles/core/rows.js';

export type EventKind = 'raised' | 'updated' | 'resolved';

interface About {
  profile: string;
  severity: string | null;
  description: string | null;
}

export interface AlertPayload {
  type: `alert.${EventKind}` | 'alert.test';
  timestamp: string;
  data: About & { id: number; raised_at: string; resolved_at: string | null; data: Record<string, Json> };
}

export interface SummaryPayload {
  type: 'alert.summary';
  timestamp: string;
  /** The messages that it stands for are the rows of `argus.deliveries` whose `summary_id` is `delivery_id`. */
  data: About & Record<EventKind, number> & { delivery_id: number; sample: AlertPayload[] };
}

/** The body of a webhook. */
export type WebhookPayload = AlertPayload | SummaryPayload;

export function textOf(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** A result row on one line, for people. */
export function describeRow(row: Record<string, Json>): string {
  return Object.entries(row)
    .map(([column, value]) => `${column}: ${textOf(value)}`)
    .join(', ')
    .replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');
}
