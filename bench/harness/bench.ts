import { randomBytes } from 'node:crypto';
import pg from 'pg';
import type { Cluster } from '../../src/embedded/cluster.js';
import { startTemporary } from '../../src/embedded/temporary.js';
import { Lab } from './lab.js';

const SETTINGS = { fsync: 'on', shared_buffers: '1GB', max_wal_size: '4GB' };

/** An ordinary role owns the databases and runs the engines. */
const ROLE = 'bench';

/** A database built once, for scenarios to copy. */
export interface Template<Facts = unknown> {
  name: string;
  /** Whatever was measured while it was built. */
  facts: Facts;
}

/** One run's server, its databases and its options. */
export class Bench {
  private readonly password = randomBytes(12).toString('hex');
  private readonly templates = new Map<string, Template>();
  private readonly labs = new Set<Lab>();
  private created = 0;

  private constructor(
    readonly cluster: Cluster,
    private readonly admin: pg.Client,
    readonly seed: number,
    readonly scale: number,
    /** The one size of rule book to measure, in place of the usual ones. */
    readonly rules: number | undefined,
  ) {}

  static async start(seed: number, scale: number, rules?: number): Promise<Bench> {
    const cluster = await startTemporary(SETTINGS);
    const bench = new Bench(cluster, new pg.Client(cluster.url), seed, scale, rules);
    await bench.admin.connect();
    await bench.admin.query(`CREATE ROLE ${ROLE} LOGIN PASSWORD '${bench.password}'`);
    return bench;
  }

  async stop(): Promise<void> {
    await Promise.allSettled([...[...this.labs].map((lab) => lab.close()), this.admin.end()]);
    await this.cluster.destroy();
  }

  /** A count of rows or profiles, at this run's scale. */
  scaled(count: number): number {
    return Math.max(1, Math.round(count * this.scale));
  }

  async serverVersion(): Promise<string> {
    return (await this.admin.query<{ server_version: string }>('SHOW server_version')).rows[0].server_version.split(
      ' ',
    )[0];
  }

  /** A new database, empty or a copy of a template. It lasts until `clear`. */
  async lab(template?: Template): Promise<Lab> {
    const name = `lab_${++this.created}`;
    // Since PostgreSQL 15 the default is to copy through the write-ahead log, whose flushing would disturb the timings.
    const strategy = parseInt(await this.serverVersion()) >= 15 ? 'STRATEGY FILE_COPY' : '';
    await this.admin.query(
      `CREATE DATABASE ${name} OWNER ${ROLE} TEMPLATE ${template?.name ?? 'template0'} ${strategy}`,
    );
    const adminUrl = Object.assign(new URL(this.cluster.url), { pathname: name }).href;
    const lab = new Lab(
      name,
      Object.assign(new URL(adminUrl), { username: ROLE, password: this.password }).href,
      adminUrl,
    );
    this.labs.add(lab);
    return lab.open();
  }

  /** The template of this key, which `build` makes the first time. */
  async template<Facts>(
    key: string,
    base: Template | undefined,
    build: (lab: Lab) => Promise<Facts>,
  ): Promise<Template<Facts>> {
    if (!this.templates.has(key)) {
      const lab = await this.lab(base);
      const facts = await build(lab);
      await lab.stop();
      await lab.sql('VACUUM (FREEZE, ANALYZE)');
      await lab.close();
      this.labs.delete(lab);
      this.templates.set(key, { name: lab.name, facts });
    }
    return this.templates.get(key) as Template<Facts>;
  }

  /** Drops every database but the templates. */
  async clear(): Promise<void> {
    for (const lab of this.labs) {
      await lab.close();
      await this.admin.query(`DROP DATABASE ${lab.name} WITH (FORCE)`);
      this.labs.delete(lab);
    }
  }
}
