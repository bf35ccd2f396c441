import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { ignore } from '../database/database.js';
import { Listener } from '../database/listener.js';
import { QueryError } from '../profiles/core/errors.js';
import { type Json, parseExactly } from '../profiles/core/rows.js';
import { Bell } from './core/bell.js';
import type { EventKind } from './core/payload.js';
import { ask } from './core/session.js';

export interface SubscribeOptions {
  /** Names a position that the database keeps. An event counts as dealt with once the next is asked for. */
  consumer?: string;
  /**
   * Starts after this `seq`, 0 being before all history. By default it starts at the present. A consumer that exists
   * starts where it was.
   */
  after?: number;
  /** Names, in which `*` stands for anything. */
  profiles?: readonly string[];
  severities?: readonly string[];
  /** False ends the iteration when there is nothing more to read. */
  follow?: boolean;
  /** Ends the iteration, with no error. */
  signal?: AbortSignal;
  /** Told of each lost connection. The iteration reconnects by itself. */
  onInterruption?: (error: Error) => void;
}

export interface AlertEvent<Data = Record<string, Json>> {
  seq: number;
  alertId: number;
  profile: string;
  /** The profile's, at the time of reading. */
  severity: string | null;
  kind: EventKind;
  at: Date;
  /** A number that JavaScript would round is a string of its digits. */
  data: Data;
  /** `data` as PostgreSQL wrote it. */
  json: string;
}

type Filter = Pick<SubscribeOptions, 'profiles' | 'severities'>;
type Row = [
  newest: string,
  seq: string | null,
  alertId: string,
  profile: string,
  severity: string | null,
  kind: EventKind,
  at: string,
  json: string,
];

const PAGE = 1000;
/** A pooler in transaction mode passes on no notifications. */
const POLL_MS = 1000;
const RECONNECT_MS = 250;
/** Lost connections, a server that is starting, stopping or full, and conflicts. */
const PASSING = /^(08|40|53|55P03|57)/;

const READ = `
  SELECT newest::text, e.seq::text, e.alert_id::text, e.profile,
         (SELECT p.severity FROM argus.profiles p WHERE p.name = e.profile), e.kind,
         floor(1000 * extract(epoch FROM e.at))::text, e.data::text
  FROM argus.last_seq() AS newest
  LEFT JOIN argus.events_between($1, newest, $2, $3, ${PAGE}) AS e ON true ORDER BY e.seq`;

/** A place in the history, and the connection that reads on from it. */
class Reader {
  readonly bell = new Bell();
  readonly listener: Listener;
  #saved: number;

  constructor(
    databaseUrl: string,
    readonly consumer: string | undefined,
    readonly filter: Filter,
    public position: number,
    onLoss: SubscribeOptions['onInterruption'],
  ) {
    this.#saved = position;
    this.listener = new Listener(databaseUrl, 'subscriber', { channels: { argus_alerts: this.bell.ring }, onLoss });
  }

  async save(): Promise<void> {
    if (this.consumer === undefined || this.position === this.#saved) return;
    const client = await this.listener.connection();
    await client.query('SELECT argus.advance($1, $2)', [this.consumer, this.position]);
    this.#saved = this.position;
  }

  async read(): Promise<Row[]> {
    await this.save();
    const client = await this.listener.connection();
    const values = [this.position, this.filter.profiles, this.filter.severities];
    return (await client.query<Row>({ text: READ, values, rowMode: 'array' })).rows;
  }
}

async function* iterate<Data>(
  reader: Reader,
  { follow = true, signal }: SubscribeOptions,
): AsyncGenerator<AlertEvent<Data>, void> {
  signal?.addEventListener('abort', reader.bell.ring);
  try {
    while (!signal?.aborted) {
      const rows = await reader.read().catch(async (error: Error) => {
        if (error instanceof pg.DatabaseError && !PASSING.test(error.code ?? '')) throw error;
        reader.listener.reset(error);
        await sleep(RECONNECT_MS, undefined, { signal }).catch(ignore);
      });
      if (!rows) continue;
      for (const [, seq, alertId, profile, severity, kind, at, json] of rows) {
        if (signal?.aborted) return;
        if (seq === null) break;
        yield {
          seq: Number(seq),
          alertId: Number(alertId),
          profile,
          severity,
          kind,
          at: new Date(Number(at)),
          data: parseExactly(json) as Data,
          json,
        };
        reader.position = Number(seq);
      }
      if (rows.length === PAGE) continue;
      reader.position = Math.max(reader.position, Number(rows[0][0]));
      if (!follow) return;
      await reader.save().catch(ignore);
      await reader.bell.rest(POLL_MS);
    }
  } finally {
    signal?.removeEventListener('abort', reader.bell.ring);
    // A position that cannot be saved only means that some events come again.
    await reader.save().catch((error: Error) => reader.listener.reset(error));
    await reader.listener.close();
  }
}

/**
 * The events that the connected role may see, in order, from the moment that the promise resolves.
 * They are read a page at a time as they are asked for, so a slow loop holds back nothing but itself.
 */
export async function subscribe<Data = Record<string, Json>>(
  databaseUrl: string,
  options: SubscribeOptions = {},
): Promise<AsyncGenerator<AlertEvent<Data>, void>> {
  const { consumer, after, profiles, severities } = options;
  if (after !== undefined && !(Number.isSafeInteger(after) && after >= 0))
    throw new QueryError('"after" must be the seq of an event, or 0 for all of them.');
  const [position] =
    consumer === undefined
      ? await ask<number>(databaseUrl, 'SELECT coalesce($1, argus.last_seq())', [after])
      : await ask<number>(databaseUrl, 'SELECT argus.subscribe($1, $2, $3, $4)', [
          consumer,
          profiles,
          severities,
          after,
        ]);
  const [filter] =
    consumer === undefined
      ? [options]
      : await ask<Filter>(databaseUrl, 'SELECT c FROM argus.consumers c WHERE name = $1', [consumer]);
  return iterate<Data>(new Reader(databaseUrl, consumer, filter, position, options.onInterruption), options);
}
