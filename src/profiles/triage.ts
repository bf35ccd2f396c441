import type { Client } from '../database/database.js';
import { readSigned, type Signature } from './core/signature.js';

/** A bigint, which `pg` gives as a string. */
export type AlertId = string | number | bigint;
/** Several alerts are changed together or not at all. */
export type AlertIds = AlertId | readonly AlertId[];
export type TriageState = 'new' | 'acknowledged' | 'closed';

export interface TriageEvent extends Signature {
  readonly action: 'acknowledged' | 'assigned' | 'noted' | 'closed' | 'reopened';
  /** The assignee, the note or the reason. */
  readonly detail: string | null;
}

/** In order of id, so that two calls cannot deadlock. */
async function act(client: Client, call: string, alerts: AlertIds, ...details: (string | null)[]): Promise<void> {
  await client.query(`SELECT argus.${call} FROM (SELECT DISTINCT unnest($1::bigint[]) AS id ORDER BY 1) AS ids`, [
    [alerts].flat().map(String),
    ...details,
  ]);
}

export function acknowledge(client: Client, alerts: AlertIds): Promise<void> {
  return act(client, 'acknowledge(id)', alerts);
}

/** Null assigns them to nobody. */
export function assign(client: Client, alerts: AlertIds, assignee: string | null): Promise<void> {
  return act(client, 'assign(id, $2)', alerts, assignee);
}

export function note(client: Client, alerts: AlertIds, text: string): Promise<void> {
  return act(client, 'note(id, $2)', alerts, text);
}

/** Closing ends the work on an alert. In `argus.alerts` it stays open until its row leaves the result. */
export function close(client: Client, alerts: AlertIds, reason: string): Promise<void> {
  return act(client, 'close(id, $2)', alerts, reason);
}

export function reopen(client: Client, alerts: AlertIds): Promise<void> {
  return act(client, 'reopen(id)', alerts);
}

/** Oldest first. */
export function triageHistory(client: Client, alert: AlertId): Promise<TriageEvent[]> {
  return readSigned(client, 'action, detail', 'argus.triage_events WHERE alert_id = $1 ORDER BY seq', String(alert));
}
