import { randomBytes } from 'node:crypto';
import { chownSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { serverAccount } from './account.js';
import { findBinaries } from './binaries.js';
import { freePort, LOOPBACK } from './port.js';
import { type Outcome, runTool, type Site } from './tools.js';

/** Values for postgresql.conf. */
export type Settings = Record<string, string | number>;

const LOCALES: Partial<Record<NodeJS.Platform, string>> = { darwin: 'en_US.UTF-8', win32: 'C' };

/**
 * A PostgreSQL server of our own, kept in one folder: `data`, `password`, `port` and `server.log`.
 * It listens on loopback alone, and outlives this process unless it is stopped.
 */
export class Cluster {
  readonly folder: string;
  readonly binaries: string;
  private readonly site: Site;

  constructor(
    folder: string,
    private readonly settings: Settings = {},
  ) {
    const account = serverAccount();
    this.folder = resolve(folder);
    const version = this.read('data/PG_VERSION');
    this.binaries = findBinaries(account, version === undefined ? undefined : Number(version));
    this.site = { folder: this.folder, binaries: this.binaries, account };
  }

  /** The superuser's URL. It stays the same across restarts, unless something else takes the port. */
  get url(): string {
    return `postgres://postgres:${this.read('password')}@${LOOPBACK}:${this.read('port')}/postgres`;
  }

  async isRunning(): Promise<boolean> {
    return this.read('data/postmaster.pid') !== undefined && (await this.control('status')).ok;
  }

  /** Starts the server, first creating its data if there is none. */
  async start(): Promise<void> {
    if (this.read('data/PG_VERSION') === undefined) await this.initialize();
    const port = await freePort(Number(this.read('port') ?? 0));
    this.write('port', String(port));
    const settings = { listen_addresses: LOOPBACK, unix_socket_directories: '', port, ...this.settings };
    const lines = Object.entries(settings).map(
      ([name, value]) => `${name} = '${String(value).replaceAll("'", "''")}'\n`,
    );
    this.write('data/argus.conf', lines.join(''));

    const { ok, errors } = await this.control('start');
    if (ok) return;
    const log = this.read('server.log')?.split('\n').slice(-5).join('\n');
    throw new Error(`The embedded PostgreSQL in ${this.folder} did not start:\n${log ?? errors}`);
  }

  /** `immediate` is a crash: the next start recovers from the write-ahead log. */
  async stop(mode: 'fast' | 'immediate' = 'fast'): Promise<void> {
    const { ok, errors } = await this.control('stop', `--mode=${mode}`);
    if (!ok && (await this.isRunning()))
      throw new Error(`The embedded PostgreSQL in ${this.folder} did not stop: ${errors}`);
  }

  /** Stops the server and deletes its data. */
  async destroy(): Promise<void> {
    await this.stop('immediate');
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Works in a folder of another name, so that an interrupted first start leaves no half-made `data`. */
  private async initialize(): Promise<void> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.handOver(this.folder);
    this.write('.gitignore', '*\n');
    this.write('password', randomBytes(18).toString('hex'));
    rmSync(join(this.folder, 'new'), { recursive: true, force: true });
    const { ok, errors } = await runTool(this.site, 'initdb', (folder) => [
      `--pgdata=${join(folder, 'new')}`,
      `--pwfile=${join(folder, 'password')}`,
      '--username=postgres',
      '--auth=scram-sha-256',
      '--encoding=UTF8',
      `--locale=${LOCALES[process.platform] ?? 'C.UTF-8'}`,
      ...(this.settings.fsync === 'off' ? ['--no-sync'] : []),
    ]);
    if (!ok) throw new Error(`The embedded PostgreSQL could not be created in ${this.folder}: ${errors}`);
    this.write('new/postgresql.conf', `${this.read('new/postgresql.conf')}\n\ninclude_if_exists = 'argus.conf'\n`);
    renameSync(join(this.folder, 'new'), join(this.folder, 'data'));
  }

  private control(...args: string[]): Promise<Outcome> {
    return runTool(this.site, 'pg_ctl', (folder) => [
      `--pgdata=${join(folder, 'data')}`,
      `--log=${join(folder, 'server.log')}`,
      ...args,
    ]);
  }

  private read(name: string): string | undefined {
    const file = join(this.folder, name);
    return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
  }

  /** Always makes a new file: root must not follow a link that the server's account could have left there. */
  private write(name: string, text: string): void {
    const file = join(this.folder, name);
    rmSync(file, { force: true });
    writeFileSync(file, text, { mode: 0o600, flag: 'wx' });
    this.handOver(file);
  }

  private handOver(path: string): void {
    if (this.site.account) chownSync(path, this.site.account.uid, this.site.account.gid);
  }
}
