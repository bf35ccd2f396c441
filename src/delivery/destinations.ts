import { randomUUID } from 'node:crypto';
import { NotFoundError, QueryError } from '../profiles/core/errors.js';
import type { AlertPayload, EventKind } from './core/payload.js';
import { ask, columnsOf, type Database } from './core/session.js';
import { Connections } from './sending/http.js';
import { type DestinationKind, send, type Target } from './sending/send.js';

/** The columns of `argus.destinations` that may change. Lengths of time are intervals as PostgreSQL reads them. */
export interface DestinationSettings {
  url?: string;
  secret?: string;
  headers?: Record<string, string>;
  labels?: Record<string, string>;
  profiles?: readonly string[] | null;
  severities?: readonly string[] | null;
  events?: readonly EventKind[];
  hold?: string;
  cooldown?: string;
  /** 0 for no summaries. */
  storm?: number | null;
  timeout?: string;
  resend?: string;
  concurrency?: number;
  enabled?: boolean;
}

export interface NewDestination extends DestinationSettings {
  name: string;
  url: string;
  kind?: DestinationKind;
  backfill?: boolean;
}

/** A row of `argus.destination_status`. */
export interface DestinationStatus extends Required<
  Pick<DestinationSettings, 'profiles' | 'severities' | 'events' | 'hold' | 'cooldown' | 'storm'>
> {
  name: string;
  kind: DestinationKind;
  state: 'ok' | 'failing' | 'disabled';
  unread: number;
  pending: number;
  oldestPending: Date | null;
  waiting: number;
  lastSuccess: Date | null;
  error: string | null;
  pausedUntil: Date | null;
}

function only<Row>(rows: readonly Row[], name: string): Row {
  if (rows.length === 0)
    throw new NotFoundError(`there is no destination named "${name}"`, 'See "argus destination list".');
  return rows[0];
}

/** Returns the secret with which its requests are signed, if they are. */
export async function addDestination(
  database: Database,
  destination: NewDestination,
): Promise<{ name: string; secret: string | null }> {
  const { names, places, values } = columnsOf(destination);
  const [added] = await ask<{ name: string; secret: string | null }>(
    database,
    `INSERT INTO argus.destinations (${names}) VALUES (${places})
     RETURNING jsonb_build_object('name', name, 'secret', secret)`,
    values,
  );
  return added;
}

export async function updateDestination(
  database: Database,
  name: string,
  settings: DestinationSettings,
): Promise<void> {
  const { names, places, values } = columnsOf(settings);
  if (values.length === 0) throw new QueryError('nothing was changed', { hint: 'Give at least one setting.' });
  only(
    await ask(
      database,
      `UPDATE argus.destinations SET (${names}) = ROW(${places}) WHERE name = $${values.length + 1} RETURNING name`,
      [...values, name],
    ),
    name,
  );
}

/**
 * Sets some headers and labels, and removes those whose value is empty.
 * The rest stay, so that adding one does not drop the credentials.
 */
export async function amendDestination(
  database: Database,
  name: string,
  { headers = {}, labels = {} }: Pick<DestinationSettings, 'headers' | 'labels'>,
): Promise<void> {
  const patch = (pairs: Record<string, string>, spell: (key: string) => string): object =>
    Object.fromEntries(Object.entries(pairs).map(([key, value]) => [spell(key), value || null]));
  only(
    await ask(
      database,
      `UPDATE argus.destinations SET headers = jsonb_strip_nulls(headers || $2),
      labels = jsonb_strip_nulls(labels || $3) WHERE name = $1 RETURNING name`,
      [name, patch(headers, (key) => key.toLowerCase()), patch(labels, String)],
    ),
    name,
  );
}

export async function showDestination(database: Database, name: string): Promise<DestinationStatus> {
  return only(
    await ask<DestinationStatus>(database, 'SELECT d FROM argus.destination_status d WHERE name = $1', [name]),
    name,
  );
}

/** The parts of a destination's filter that no profile meets. They may be misspelt, or meant for profiles to come. */
export function unmetFilters(database: Database, name: string): Promise<string[]> {
  return ask(
    database,
    `
    SELECT format('the name "%s"', pattern)
    FROM argus.destinations d, unnest(d.profiles) AS pattern, argus_private.names_of(ARRAY[pattern]) AS names
    WHERE d.name = $1 AND NOT EXISTS (
      SELECT FROM argus.profiles p WHERE p.name = ANY (names) OR argus_private.fits(p.name, pattern))
    UNION ALL
    SELECT format('the severity "%s"', wanted) FROM argus.destinations d, unnest(d.severities) AS wanted
    WHERE d.name = $1 AND NOT EXISTS (SELECT FROM argus.profiles p WHERE lower(p.severity) = lower(wanted))`,
    [name],
  );
}

export function listDestinations(database: Database): Promise<DestinationStatus[]> {
  return ask(database, 'SELECT d FROM argus.destination_status d ORDER BY name');
}

/** Its deliveries go with it, so it refuses while some are pending, unless forced. */
export async function removeDestination(
  database: Database,
  name: string,
  { force = false }: { force?: boolean } = {},
): Promise<void> {
  const { pending, waiting } = await showDestination(database, name);
  if (pending + waiting > 0 && !force)
    throw new Error(
      `"${name}" has messages yet to be delivered: ${pending + waiting}. Correct it with "argus destination set", ` +
        `or drop them with --force.`,
    );
  only(await ask(database, 'DELETE FROM argus.destinations WHERE name = $1 RETURNING name', [name]), name);
}

export async function retryDestination(database: Database, name: string): Promise<void> {
  await ask(database, 'SELECT argus.retry_destination($1)::text', [name]);
}

/**
 * Sends one made-up alert from this process, with no engine and no record. `error` is null if the receiver accepted it.
 */
export async function testDestination(
  database: Database,
  name: string,
): Promise<{ status: number | null; error: string | null }> {
  const target = only(
    await ask<Target>(database, 'SELECT argus_private.target_of(d) FROM argus.destinations d WHERE name = $1', [name]),
    name,
  );
  const now = new Date().toISOString();
  const payload: AlertPayload = {
    type: 'alert.test',
    timestamp: now,
    data: {
      id: 0,
      profile: 'argus_test',
      severity: null,
      description: 'A test of this destination.',
      raised_at: now,
      resolved_at: null,
      data: { destination: name },
    },
  };
  const connections = new Connections();
  const { status, error } = await send(connections, target, [{ id: randomUUID(), body: JSON.stringify(payload) }]);
  connections.close();
  return { status, error };
}
