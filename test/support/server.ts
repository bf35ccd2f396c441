import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import type { Settings } from '../../src/embedded/cluster.js';
import { startTemporary } from '../../src/embedded/temporary.js';

export interface Server {
  /** A superuser's URL. */
  url: string;
  /** Ends the server for good. */
  destroy(): Promise<void>;
}

/** A server that one test has to itself. Its URL survives restarts. */
export interface PrivateServer extends Server {
  /** Where its `initdb` came from; an installed PostgreSQL has `pg_dump` and the rest there too. */
  bindir: string;
  /** Ends every server process without a checkpoint, and leaves the server down. */
  crash(): Promise<void>;
  stop(): Promise<void>;
  start(): Promise<void>;
  /** Crashes, then starts again. */
  restart(): Promise<void>;
}

// Mocha requires a file, and imports it only if that fails, as it does for a top-level await anywhere among its
// imports.
// So this module can be loaded once in each way, and the hooks of one copy must stop the servers of both.
const servers = ((
  globalThis as { argusTestServers?: { running: Set<Server>; shared?: Promise<Server> } }
).argusTestServers ??= { running: new Set<Server>() });
const { running } = servers;

/** Starts a server with its own settings. Whatever a test does not `destroy` goes at the end of the run. */
export async function startServer(settings: Settings = {}): Promise<PrivateServer> {
  const cluster = await startTemporary(settings);
  const server: PrivateServer = {
    url: cluster.url,
    bindir: cluster.binaries,
    crash: () => cluster.stop('immediate'),
    stop: () => cluster.stop(),
    start: () => cluster.start(),
    async restart() {
      await server.crash();
      await server.start();
    },
    async destroy() {
      if (running.delete(server)) await cluster.destroy();
    },
  };
  running.add(server);
  return server;
}

/** Loading testcontainers takes a second, which a machine with no sign of Docker is spared. */
async function startContainer(): Promise<Server | undefined> {
  const sockets = ['/var/run/docker.sock', join(homedir(), '.docker/run/docker.sock')];
  if (!process.env.DOCKER_HOST && !sockets.some((socket) => existsSync(socket))) return undefined;
  const { getContainerRuntimeClient } = await import('testcontainers');
  if (!(await getContainerRuntimeClient().catch(() => undefined))) return undefined;

  const { PostgreSqlContainer } = await import('@testcontainers/postgresql');
  const container = await new PostgreSqlContainer('postgres:18').withCommand(['postgres', '-c', 'fsync=off']).start();
  const server: Server = { url: container.getConnectionUri(), destroy: async () => void (await container.stop()) };
  running.add(server);
  return server;
}

export async function chooseServer(): Promise<Server> {
  const {
    ARGUS_TEST_DATABASE_URL: given,
    ARGUS_TEST_SERVERS: urls,
    MOCHA_WORKER_ID: worker,
    PG_BINDIR: bindir,
  } = process.env;
  const url = urls?.split(' ').at(Number(worker)) ?? given;
  if (url) return { url, destroy: () => Promise.resolve() };
  return (bindir ? undefined : await startContainer()) ?? startServer({ full_page_writes: 'off' });
}

/** The run's one server, started on first use so that tests which need none stay quick. */
export function sharedServer(): Promise<Server> {
  return (servers.shared ??= chooseServer());
}

/** Runs statements one by one, on a connection that lasts no longer than they do. */
export async function administer(url: string, ...statements: string[]): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    for (const statement of statements) await client.query(statement);
  } finally {
    await client.end();
  }
}

export async function stopServers(): Promise<void> {
  await Promise.all([...running].map((server) => server.destroy()));
}
