import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { RuleName } from '../../rete/core/rules.js';
import { difference } from '../../test/support/difference.js';
import { EngineProcess, install } from './engine.js';
import { elapsed } from './timing.js';

export type Profile = { name: string; query: string };

/** In milliseconds. The wait runs from the write's commit until `argus.sync` returns. */
export type Timing = { write: number; wait: number; total: number };

/** With more profiles than this, a check takes a sample of this size. */
const SAMPLE = 10;

/** One database under measurement, seen only through SQL. Until `start` it is bare PostgreSQL. */
export class Lab {
  engine: EngineProcess | undefined;
  private readonly client: pg.Client;
  private checks = 0;

  constructor(
    readonly name: string,
    readonly url: string,
    readonly adminUrl: string,
  ) {
    this.client = new pg.Client(url).on('error', () => undefined);
  }

  async open(): Promise<this> {
    await this.client.connect();
    return this;
  }

  async close(): Promise<void> {
    await this.stop('SIGKILL');
    await this.client.end();
  }

  async sql<R>(text: string, values?: unknown[]): Promise<R[]> {
    const results = [await this.client.query(text, values)].flat();
    return results[results.length - 1].rows as R[];
  }

  /** The one value that a query returns. */
  async value<T>(text: string, values?: unknown[]): Promise<T> {
    return (await this.client.query<[T]>({ text, values, rowMode: 'array' })).rows[0][0];
  }

  /** Starts an engine, and returns once it has caught up. */
  async start(disabledRules: RuleName[] = []): Promise<this> {
    if (!(await this.value(`SELECT to_regnamespace('argus')`))) await install(this.url);
    const engine = (this.engine = new EngineProcess(this.url, disabledRules));
    while (!(await this.value('SELECT running FROM argus.health'))) {
      if (!engine.isAlive) throw new Error('The engine exited as it started.');
      await sleep(20);
    }
    await this.sync();
    return this;
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    await this.engine?.stop(signal);
    this.engine = undefined;
  }

  async sync(): Promise<void> {
    await this.sql(`CALL argus.sync(interval '30 minutes')`);
  }

  /** Registers profiles with backfill in one INSERT, without waiting for them. */
  async submit(profiles: Profile[]): Promise<void> {
    await this.sql(
      'INSERT INTO argus.profiles (name, query, backfill) SELECT name, query, true ' +
        'FROM json_to_recordset($1) AS p (name text, query text)',
      [JSON.stringify(profiles)],
    );
  }

  /** Registers profiles, starting an engine if there is none, and waits until they are active. */
  async watch(profiles: Profile[]): Promise<this> {
    if (!this.engine) await this.start();
    await this.submit(profiles);
    await this.sync();
    return this;
  }

  /** Times a write, and the wait for its alerts if an engine is running. */
  async time(statement: string): Promise<Timing> {
    const write = await elapsed(() => this.sql(statement));
    const wait = this.engine ? await elapsed(() => this.sync()) : 0;
    return { write, wait, total: write + wait };
  }

  /** As `time`, then checks the alerts. */
  async measure(statement: string): Promise<Timing> {
    const timing = await this.time(statement);
    await this.check();
    return timing;
  }

  /** How a profile's open alerts differ from what `query` returns, if they do. */
  difference(name: string, query: string): Promise<string | undefined> {
    return difference(this.client, name, query);
  }

  /**
   * Throws unless the alerts are what PostgreSQL answers.
   * Half of a sample has alerted lately, since most profiles never do.
   */
  async check(): Promise<void> {
    if (!this.engine) return;
    if (await this.value('SELECT failed + pending > 0 FROM argus.health')) {
      const stuck = await this.sql(
        `SELECT name, state, error FROM argus.profile_status WHERE state <> 'active' LIMIT 3`,
      );
      throw new Error(`Not every profile is active: ${JSON.stringify(stuck)}`);
    }
    const sample = await this.sql<Profile>(
      `WITH lately AS (
        SELECT DISTINCT profile FROM (SELECT profile FROM argus.alert_events ORDER BY seq DESC LIMIT 1000) AS events),
            drawn AS (SELECT profile FROM lately ORDER BY md5(profile || $1) LIMIT $2 / 2)
       SELECT name, query FROM argus.profiles ORDER BY name IN (TABLE drawn) DESC, md5(name || $1) LIMIT $2`,
      [String(this.checks++), SAMPLE],
    );
    for (const { name, query } of sample) {
      const found = await this.difference(name, query);
      if (found !== undefined) throw new Error(`The alerts of ${name} are wrong: ${found}.`);
    }
  }
}
