import type pg from 'pg';
import { type Client, clientConfig } from '../../database/database.js';
import { WatchedClient } from '../../database/watched-client.js';
import { cancelStatement } from '../../profiles/core/cancel.js';
import { type DatabaseOptions, withDatabase } from '../core/database.js';
import { stopSignal, unlessStopped } from '../core/signals.js';

/**
 * Works on a connection with the user's own settings, which give a query its meaning.
 * A signal cancels the statement in progress, which the server would otherwise run to its end.
 */
export function asUser(options: DatabaseOptions, work: (client: Client) => Promise<void>): Promise<void> {
  return withDatabase(options, async (url) => {
    const client: pg.Client = new WatchedClient(clientConfig(url, 'command'));
    await unlessStopped(client.connect());
    let stopped: NodeJS.Signals | undefined;
    void stopSignal().then((signal) => (stopped = signal));
    try {
      // psql honours this variable, and pg does not.
      if (process.env.PGTZ) await client.query("SELECT set_config('TimeZone', $1, false)", [process.env.PGTZ]);
      await unlessStopped(work(client));
    } finally {
      await Promise.all([stopped && cancelStatement(client), client.end()]);
    }
  });
}
