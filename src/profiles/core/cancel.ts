import pg from 'pg';
import type { Client } from '../../database/database.js';

interface Canceller extends pg.Connection {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processID: number, secretKey: number): void;
}

/** Resolves once the server has the request, so that it cannot hit a later statement. */
export function cancelStatement(client: Client): Promise<unknown> {
  const { host, port, processID, secretKey } = client as pg.Client & { processID?: number; secretKey: number };
  if (processID === undefined) return Promise.resolve();
  return new Promise((resolve) => {
    const connection = new pg.Connection() as Canceller;
    connection
      .on('connect', () => connection.cancel(processID, secretKey))
      .on('end', resolve)
      .on('error', resolve);
    if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
    else connection.connect(port, host);
    connection.stream.resume();
  });
}
