// What has been sent, tried and withheld.
import { setTimeout as sleep } from 'node:timers/promises';
import { valueOf, withConnection } from '../database/database.js';
import type { EventKind } from './core/payload.js';
import { ask, type Database } from './core/session.js';
import { showDestination } from './destinations.js';

export interface HistoryFilter {
  destination?: string;
  alert?: number;
  /** The newest so many: 50 by default. */
  limit?: number;
}

interface About {
  destination: string;
  /** Null for a summary. */
  alertId: number | null;
  profile: string;
  kind: EventKind | 'summary';
}

export interface DeliveryAttempt extends About {
  deliveryId: number;
  messageId: string;
  attempt: number;
  at: Date;
  duration: string;
  status: number | null;
  error: string | null;
  /** When the message will next be tried. */
  dueAt: Date | null;
}

/** A row of `argus.withheld`. */
export interface Withheld extends About {
  at: Date;
  reason: 'hold' | 'cooldown' | 'silence' | 'storm';
  until: Date | null;
  silenceId: number | null;
  summaryId: number | null;
}

const FILTER = '($1::text IS NULL OR destination = $1) AND ($2::bigint IS NULL OR alert_id = $2)';
const POLL_MS = 20;
const POLLS_PER_CHECK = 100;

/** A misspelt destination must not pass for one with nothing to report. */
async function valuesOf(database: Database, { destination, alert, limit = 50 }: HistoryFilter): Promise<unknown[]> {
  if (destination !== undefined) await showDestination(database, destination);
  return [destination, alert, limit];
}

/** Those of the newest messages first. */
export async function listAttempts(
  database: Database,
  { failed = false, ...filter }: HistoryFilter & { failed?: boolean } = {},
): Promise<DeliveryAttempt[]> {
  return ask(
    database,
    `
    SELECT tried FROM (
      SELECT delivery_id, message_id, a.destination, alert_id, profile, kind, attempt, at, duration, status,
             error, due_at
      FROM argus.delivery_attempts a JOIN argus.deliveries m ON m.id = a.delivery_id) AS tried
    WHERE ${FILTER} AND (NOT $4 OR error IS NOT NULL) ORDER BY delivery_id DESC, attempt DESC LIMIT $3`,
    [...(await valuesOf(database, filter)), failed],
  );
}

export async function listWithheld(database: Database, filter: HistoryFilter = {}): Promise<Withheld[]> {
  return ask(
    database,
    `SELECT w FROM argus.withheld w WHERE ${FILTER} ORDER BY at DESC, alert_id DESC LIMIT $3`,
    await valuesOf(database, filter),
  );
}

/**
 * Resolves once a running engine has tried every message that is due now, except at destinations that are down.
 * It needs the installer's rights.
 * `argus.sync` never waits for delivery; a program that stops its engine straight after it calls this in between.
 * It rejects if `timeoutMs` passes first.
 */
export function awaitDeliveries(
  databaseUrl: string,
  { timeoutMs = Infinity }: { timeoutMs?: number } = {},
): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  return withConnection(databaseUrl, 'delivery wait', async (client) => {
    const start = await valueOf<string[]>(client, 'SELECT ARRAY[argus.last_seq()::text, now()::text]');
    for (let polls = 1; await valueOf<boolean>(client, 'SELECT argus_private.is_delivering($1, $2)', start); polls++) {
      if (Date.now() > deadline)
        throw new Error(
          `Some messages are still due after ${timeoutMs / 1000} s. They are kept for the next run; ` +
            `"argus destination list" shows which destination is slow.`,
        );
      if (polls % POLLS_PER_CHECK === 0 && !(await valueOf<boolean>(client, 'SELECT running FROM argus.health'))) {
        throw new Error('Messages are due, but no engine is running to deliver them. Start one with "argus run".');
      }
      await sleep(POLL_MS);
    }
  });
}
