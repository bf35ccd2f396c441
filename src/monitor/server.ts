import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import pg from 'pg';
import type { Logger } from 'pino';
import { WatchedClient } from '../database/watched-client.js';
import { type Health, readHealth } from './health.js';
import { formatMetrics } from './metrics.js';

export interface MonitorOptions {
  databaseUrl: string;
  /** 0 takes any free port. */
  port: number;
  /** Loopback by default: the endpoint has no authentication. */
  host?: string;
  logger?: Logger;
}

export interface Monitor {
  url: string;
  stop(): Promise<void>;
}

type Reply = [status: number, type: string, body: string];

const TIMEOUT_MS = 5000;

const ROUTES = new Map<string, (health: Health) => Reply>([
  ['/health', (health) => [health.running ? 200 : 503, 'application/json', `${JSON.stringify(health)}\n`]],
  ['/metrics', (health) => [200, 'text/plain; version=0.0.4', formatMetrics(health)]],
]);

/**
 * Serves `argus.health` over HTTP.
 * It speaks for the database, so an engine that is standing by is healthy while another leads.
 */
export async function startMonitor({
  databaseUrl,
  port,
  host = '127.0.0.1',
  logger,
}: MonitorOptions): Promise<Monitor> {
  const warn = (err: unknown): void => logger?.warn({ err }, 'the monitor cannot read argus.health');
  const pool = new pg.Pool({
    connectionString: databaseUrl,
    Client: WatchedClient,
    application_name: 'argus monitor',
    max: 1,
    connectionTimeoutMillis: TIMEOUT_MS,
    query_timeout: TIMEOUT_MS,
  }).on('error', warn);

  async function answer(path: string): Promise<Reply> {
    const route = ROUTES.get(path);
    if (!route) return [404, 'text/plain', 'Not found. Try /health or /metrics.\n'];
    try {
      return route(await readHealth(pool));
    } catch (error) {
      warn(error);
      return [503, 'text/plain', "Cannot read argus.health. The engine's log has the cause.\n"];
    }
  }

  const server = createServer((request, response) => {
    void answer(request.url?.split('?')[0] ?? '').then(([status, type, body]) =>
      response.writeHead(status, { 'content-type': type }).end(body),
    );
  });
  await once(server.listen(port, host), 'listening');
  const url = `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  logger?.info({ url }, 'serving /health and /metrics');

  return {
    url,
    async stop() {
      server.close().closeAllConnections();
      await pool.end();
    },
  };
}
