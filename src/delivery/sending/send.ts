import { Webhook } from 'standardwebhooks';
import { parseExactly } from '../../profiles/core/rows.js';
import type { AlertPayload, WebhookPayload } from '../core/payload.js';
import { alertmanagerBody, alertmanagerUrl } from '../formats/alertmanager.js';
import { slackBody } from '../formats/slack.js';
import { type Answer, type Connections, unanswered } from './http.js';

export type DestinationKind = 'webhook' | 'slack' | 'alertmanager';

/** As `argus_private.target_of` gives it. */
export interface Target {
  kind: DestinationKind;
  url: string;
  secret: string | null;
  headers: Record<string, string>;
  labels: Record<string, string>;
  concurrency: number;
  timeoutMs: number;
  resendMs: number;
}

export interface Message {
  id: string;
  /** A webhook's payload. It stays text, so that its numbers reach a webhook digit for digit. */
  body: string;
}

/** Messages in the groups that each make one request. */
export function parcels<M extends Message>({ kind }: Target, messages: readonly M[]): (readonly M[])[] {
  return kind === 'alertmanager' && messages.length > 0 ? [messages] : messages.map((message) => [message]);
}

function bodyOf({ kind, labels, resendMs }: Target, parcel: readonly Message[]): string {
  switch (kind) {
    case 'webhook':
      return parcel[0].body;
    case 'slack':
      return slackBody(parseExactly(parcel[0].body) as WebhookPayload);
    case 'alertmanager':
      return alertmanagerBody(
        parcel.map(({ body }) => parseExactly(body) as AlertPayload),
        labels,
        resendMs,
      );
  }
}

function signature(secret: string, id: string, body: string): Record<string, string> {
  const now = new Date();
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, now, body),
  };
}

/** Never rejects. */
export async function send(connections: Connections, target: Target, parcel: readonly Message[]): Promise<Answer> {
  const { kind, url, secret, timeoutMs } = target;
  try {
    const body = bodyOf(target, parcel);
    const headers = {
      'user-agent': 'pg-argus',
      ...target.headers,
      'content-type': 'application/json',
      ...(secret === null ? {} : signature(secret, parcel[0].id, body)),
    };
    return await connections.post({
      url: kind === 'alertmanager' ? alertmanagerUrl(url) : new URL(url),
      headers,
      body,
      timeoutMs,
    });
  } catch (error) {
    return unanswered(error);
  }
}
