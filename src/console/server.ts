import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { Hono } from 'hono';
import { Changes } from './core/changes.js';
import { Connections } from './core/connections.js';
import { guard } from './http/guard.js';
import { pageRoutes } from './http/page.js';
import { answerProblem, Refusal } from './http/problems.js';
import { alertRoutes } from './routes/alerts.js';
import { backtestRoutes } from './routes/backtest.js';
import { profileRoutes } from './routes/profiles.js';
import { streamRoutes } from './routes/streams.js';
import { systemRoutes } from './routes/system.js';
import { checkAccess } from './views/overview.js';

export interface ConsoleOptions {
  /** The console acts with the rights of this URL's role. */
  databaseUrl: string;
  /** On 127.0.0.1. By default, any free one. */
  port?: number;
}

export interface ConsoleServer {
  url: string;
  /** New at each start. Requests to `/api` carry it as a bearer token. */
  token: string;
  /** The address to open in a browser. It holds the token. */
  link: string;
  stop(): Promise<void>;
}

const LOOPBACK = '127.0.0.1';

/** Serves the web console until it is stopped. */
export async function startConsole({ databaseUrl, port = 0 }: ConsoleOptions): Promise<ConsoleServer> {
  const token = randomBytes(24).toString('base64url');
  const [connections, changes] = [new Connections(databaseUrl), new Changes(databaseUrl)];
  const app = new Hono()
    .route('/', guard(token))
    .route('/api', systemRoutes(connections, changes))
    .route('/api', alertRoutes(connections))
    .route('/api', profileRoutes(connections))
    .route('/api', backtestRoutes(connections))
    .route('/api', streamRoutes(connections))
    .route('/', await pageRoutes())
    .notFound((c) => answerProblem(new Refusal(404, 'There is nothing at this address.'), c))
    .onError(answerProblem);
  // As a library it must leave the global Request and Response alone.
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;

  let stopped: Promise<unknown> | undefined;
  async function stop(): Promise<void> {
    server.close().closeAllConnections();
    await (stopped ??= Promise.all([changes.end(), connections.end()]));
  }

  try {
    await connections.read(checkAccess);
    await once(server.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    await stop();
    throw error;
  }
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return { url, token, link: `${url}/#token=${token}`, stop };
}
