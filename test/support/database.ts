import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { levels, type Logger, pino } from 'pino';
import type * as Service from '../../src/service/engine.js';
import type { Engine, EngineOptions } from '../../src/service/engine.js';
import { moduleAt } from './compiled.js';
import { difference } from './difference.js';
import { type Expected, failureOf, Incidents, type LogLine } from './incidents.js';
import { administer, type Server, sharedServer } from './server.js';
import { install, prepareTemplate, TEMPLATE } from './template.js';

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
const SHOWN_LEVEL = levels.values[process.env.ARGUS_TEST_LOG ?? ''] ?? Infinity;
/** What `argus.health` shows as `repairs_by_cause`, without the cost of its other columns. */
const REPAIRS = 'SELECT cause, sum(profiles)::int AS total FROM argus_private.repairs GROUP BY cause';
const UNDEFINED_TABLE = '42P01';
const quote = pg.escapeIdentifier;

/** A database of one test's own, owned by an ordinary role, which also installs Argus and runs the engine. */
export class Database {
  /** Within Mocha's own limit. */
  static syncSeconds = 50;
  /** The name of the database, and of the role that owns it. */
  name = '';
  engine: Engine | undefined;
  private serverUrl = '';
  private client: Promise<pg.Client> | undefined;
  private clients: pg.Client[] = [];
  private roles: string[] = [];
  /** Set while the database is open. */
  private log: Incidents | undefined;
  private inspector: pg.Client | undefined;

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

  /** `installed` has Argus there from the start, which is quicker than installing it afterwards. */
  async open(server?: Server, { installed = false } = {}): Promise<this> {
    this.serverUrl = (server ?? (await sharedServer())).url;
    this.name = `argus_test_${randomBytes(4).toString('hex')}`;
    // A server that was given outlives the run, and a template would be left on it.
    const isCopy = installed && !server && !process.env.ARGUS_TEST_DATABASE_URL;
    if (isCopy) await prepareTemplate(this.serverUrl);
    await this.createRole(this.owner);
    this.log = new Incidents(this.name, () => this.readRepairs());
    await administer(
      this.serverUrl,
      `CREATE DATABASE ${this.name} OWNER ${this.owner} ${isCopy ? `TEMPLATE ${TEMPLATE}` : ''}`,
    );
    if (isCopy) await administer(this.adminUrl, `REASSIGN OWNED BY ${TEMPLATE} TO ${this.owner}`);
    else if (installed) await this.install();
    return this;
  }

  /** Stops the engine, closes every connection, and drops the database and its roles. Does nothing if none is open. */
  async close(): Promise<void> {
    const { log } = this;
    await log?.close(async () => {
      // Clients go first: one left inside a transaction could hold up the engine's last step.
      await Promise.allSettled(this.clients.splice(0).map((client) => client.end()));
      this.client = undefined;
      await this.stop();
      await log.countRepairs();
      await this.inspector?.end();
      this.log = this.inspector = undefined;
      await administer(
        this.serverUrl,
        `DROP DATABASE IF EXISTS ${this.name} WITH (FORCE)`,
        ...this.roles.splice(0).map((role) => `DROP ROLE IF EXISTS ${quote(role)}`),
      );
    });
  }

  /**
   * Declares repairs, by cause, and warnings, by pattern, that the test means to bring about; any other fails it.
   * It holds for the whole of the running test, or from a `before` hook until the database closes.
   */
  expects(...expected: Expected[]): void {
    this.incidents.expect(expected);
  }

  /** Declares that a profile fails for a cause, along with the rebuild and the fallback that may come first. */
  expectsFailure(name: string, cause: RegExp): void {
    this.expects(failureOf(name, cause));
  }

  /** For trials, which report incidents as they go. Those that it returns no longer fail the test. */
  async takeIncidents(): Promise<string[]> {
    await this.incidents.countRepairs();
    return this.incidents.takeUnexpected();
  }

  /** A logger for an engine on this database. `lines` receives all that it logs, at any level. */
  logger(lines?: string[]): Logger {
    const { incidents } = this;
    const write = (text: string): void => {
      const line = JSON.parse(text) as LogLine & { level: number };
      lines?.push(text);
      if (line.level >= SHOWN_LEVEL) process.stdout.write(text);
      if (line.level >= levels.values.warn) incidents.note(line);
    };
    const level = lines ? 'trace' : levels.labels[Math.min(SHOWN_LEVEL, levels.values.warn)];
    return pino({ level, base: null }, { write });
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
    await administer(this.serverUrl, `CREATE ROLE ${quote(name)} LOGIN PASSWORD '${PASSWORD}'`);
    this.roles.push(name);
    return name;
  }

  /** Runs statements as the owner, always on the same connection, and returns the rows of the last. */
  async sql<R = Row>(text: string, values?: unknown[]): Promise<R[]> {
    const results = [await (await this.session()).query(text, values)].flat();
    return results[results.length - 1].rows as R[];
  }

  async install(): Promise<void> {
    await install(this.url);
  }

  /** Starts an engine in this process, installing Argus if need be. */
  async start(options: Partial<EngineOptions> = {}): Promise<Engine> {
    if (this.engine)
      throw new Error('This database already has an engine: stop it first, or call startAnother for a second one.');
    return (this.engine = await this.startAnother(options));
  }

  /** Starts an engine that the caller must stop. */
  async startAnother(options: Partial<EngineOptions> = {}): Promise<Engine> {
    // Mocha loads a test's own imports as CommonJS, from which the engine cannot start a thread.
    const { startEngine } = (await import(moduleAt('src/service/engine.ts').href)) as typeof Service;
    return startEngine({ databaseUrl: this.url, logger: this.logger(), ...options });
  }

  async stop(): Promise<void> {
    const { engine } = this;
    this.engine = undefined;
    await engine?.stop();
  }

  async sync(): Promise<void> {
    await this.sql(`CALL argus.sync(interval '${Database.syncSeconds} seconds')`);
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

  private get incidents(): Incidents {
    if (!this.log) throw new Error('The database is not open: call this in a test, or in a hook that follows its own.');
    return this.log;
  }

  /** It has a connection of its own, since a test may leave the others in any state. */
  private async readRepairs(): Promise<Record<string, number> | undefined> {
    const isNew = !this.inspector;
    const client = (this.inspector ??= new pg.Client(this.adminUrl).on('error', () => undefined));
    try {
      if (isNew) await client.connect();
      const { rows } = await client.query<{ cause: string; total: number }>(REPAIRS);
      return Object.fromEntries(rows.map(({ cause, total }) => [cause, total]));
    } catch (error) {
      if (error instanceof pg.DatabaseError && error.severity === 'ERROR') {
        if (error.code === UNDEFINED_TABLE) return {};
        throw error;
      }
      // The test has cut the connection, or ended the server.
      this.inspector = undefined;
      await client.end();
      return isNew ? undefined : this.readRepairs();
    }
  }
}

/** A new database, on the run's shared server unless one is given. The caller ends it with `close`. */
export function createDatabase(server?: Server, options?: { installed?: boolean }): Promise<Database> {
  return new Database().open(server, options);
}

/** Call in a `describe` block: the object returned stands for a new database in each of its tests. */
export function useDatabase(options?: { installed?: boolean }): Database {
  const db = new Database();
  beforeEach('create a database', () => db.open(undefined, options));
  afterEach('drop the database', () => db.close());
  return db;
}
