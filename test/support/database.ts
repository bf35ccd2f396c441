import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { pino } from 'pino';
import type { Engine, EngineOptions } from '../../src/service/engine.js';
import { difference } from './difference.js';
import { type Server, sharedServer } from './server.js';

export { type PrivateServer, type Server, startServer } from './server.js';

export type Row = Record<string, unknown>;

export interface Status {
  name: string;
  state: 'pending' | 'active' | 'paused' | 'failed';
  strategy: 'incremental' | 'rerun' | null;
  reason: string | null;
  error: string | null;
  key: string[] | null;
  suppressed: string | number | null;
}

export interface Alert {
  id: string;
  profile: string;
  data: Row;
  raised_at: Date;
  updated_at: Date;
  resolved_at: Date | null;
  open: boolean;
}

export interface AlertEvent {
  seq: string;
  alert_id: string;
  profile: string;
  kind: 'raised' | 'updated' | 'resolved';
  data: Row;
  at: Date;
}

/** Shared by every role that a test creates. */
const PASSWORD = randomBytes(12).toString('hex');
/** `ARGUS_TEST_LOG=info` shows what the engines say. */
const logger = pino({ level: process.env.ARGUS_TEST_LOG ?? 'silent', base: null });
const quote = pg.escapeIdentifier;

/** A database of one test's own, owned by an ordinary role, which also installs Argus and runs the engine. */
export class Database {
  /** The name of the database, and of the role that owns it. */
  name = '';
  engine: Engine | undefined;
  private serverUrl = '';
  private client: Promise<pg.Client> | undefined;
  private clients: pg.Client[] = [];
  private roles: string[] = [];

  get owner(): string {
    return this.name;
  }

  get url(): string {
    return this.urlFor(this.owner);
  }

  /** This database, as the superuser. */
  get adminUrl(): string {
    return Object.assign(new URL(this.serverUrl), { pathname: this.name }).href;
  }

  /** `role` is one from `createRole`; 'postgres' stands for the superuser. */
  urlFor(role: string): string {
    return role === 'postgres'
      ? this.adminUrl
      : Object.assign(new URL(this.adminUrl), { username: role, password: PASSWORD }).href;
  }

  async open(server?: Server): Promise<this> {
    this.serverUrl = (server ?? (await sharedServer())).url;
    this.name = `argus_test_${randomBytes(4).toString('hex')}`;
    await this.createRole(this.owner);
    await this.administer(`CREATE DATABASE ${this.name} OWNER ${this.owner}`);
    return this;
  }

  /** Stops the engine, closes every connection, and drops the database and its roles. */
  async close(): Promise<void> {
    // Clients go first: one left inside a transaction could hold up the engine's last step.
    await Promise.allSettled(this.clients.splice(0).map((client) => client.end()));
    this.client = undefined;
    await this.stop();
    await this.administer(
      `DROP DATABASE IF EXISTS ${this.name} WITH (FORCE)`,
      ...this.roles.splice(0).map((role) => `DROP ROLE IF EXISTS ${quote(role)}`),
    );
  }

  /** A new connection, as the owner unless a role is named. */
  async connect(role = this.owner): Promise<pg.Client> {
    // Tests cut connections on purpose; the next query reports it.
    const client = new pg.Client(this.urlFor(role)).on('error', () => undefined);
    await client.connect();
    this.clients.push(client);
    return client;
  }

  /** Creates an ordinary role that can log in and lasts as long as this database, and returns its name. */
  async createRole(name: string): Promise<string> {
    await this.administer(`CREATE ROLE ${quote(name)} LOGIN PASSWORD '${PASSWORD}'`);
    this.roles.push(name);
    return name;
  }

  /** Runs statements as the owner, always on the same connection, and returns the rows of the last. */
  async sql<R = Row>(text: string, values?: unknown[]): Promise<R[]> {
    const results = [await (await this.session()).query(text, values)].flat();
    return results[results.length - 1].rows as R[];
  }

  async install(): Promise<void> {
    const { install } = await import('../../src/schema/install.js');
    await install(this.url);
  }

  /** Starts an engine in this process, installing Argus if need be. */
  async start(options: Partial<EngineOptions> = {}): Promise<Engine> {
    if (this.engine)
      throw new Error('This database already has an engine: stop it first, or call startEngine for a second one.');
    const { startEngine } = await import('../../src/service/engine.js');
    return (this.engine = await startEngine({ databaseUrl: this.url, logger, ...options }));
  }

  async stop(): Promise<void> {
    const { engine } = this;
    this.engine = undefined;
    await engine?.stop();
  }

  async sync(): Promise<void> {
    await this.sql(`CALL argus.sync(interval '50 seconds')`);
  }

  /** Registers a profile; `columns` are the other columns of `argus.profiles`. */
  async add(name: string, query: string, columns: Row = { backfill: true }): Promise<void> {
    const row = { name, query, ...columns };
    const names = Object.keys(row).map(quote);
    await this.sql(
      `INSERT INTO argus.profiles (${names.join()}) VALUES (${names.map((_, i) => `$${i + 1}`).join()})`,
      Object.values(row),
    );
  }

  async status(name: string): Promise<Status> {
    return (await this.sql<Status>('SELECT * FROM argus.profile_status WHERE name = $1', [name]))[0];
  }

  /** Open and resolved alerts, oldest first. */
  alerts(name: string): Promise<Alert[]> {
    return this.sql('SELECT *, resolved_at IS NULL AS open FROM argus.alerts WHERE profile = $1 ORDER BY id', [name]);
  }

  events(name: string): Promise<AlertEvent[]> {
    return this.sql('SELECT * FROM argus.alert_events WHERE profile = $1 ORDER BY seq', [name]);
  }

  async difference(name: string, query: string): Promise<string | undefined> {
    return difference(await this.session(), name, query);
  }

  /** The connection behind `sql`, opened again after the server has cut it. */
  private session(): Promise<pg.Client> {
    if (this.client) return this.client;
    const opening = (this.client = this.connect());
    const forget = (): void => {
      if (this.client === opening) this.client = undefined;
    };
    opening.then((client) => client.once('error', forget), forget);
    return opening;
  }

  private async administer(...statements: string[]): Promise<void> {
    const client = new pg.Client(this.serverUrl);
    await client.connect();
    try {
      for (const statement of statements) await client.query(statement);
    } finally {
      await client.end();
    }
  }
}

/** A new database, on the run's shared server unless one is given. The caller ends it with `close`. */
export function createDatabase(server?: Server): Promise<Database> {
  return new Database().open(server);
}

/** Call in a `describe` block: the object returned stands for a new database in each of its tests. */
export function useDatabase(): Database {
  const db = new Database();
  beforeEach('create a database', () => db.open());
  afterEach('drop the database', () => db.close());
  return db;
}
