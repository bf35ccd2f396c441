import { spawn } from 'node:child_process';
import { expect } from 'chai';
import { addDestination } from '../../src/delivery/index.js';
import { Receiver } from '../delivery/receiver.js';
import { programAt } from '../support/compiled.js';
import { createDatabase, type Database, type PrivateServer, startServer } from '../support/database.js';
import { useCleanup } from '../tools/cleanup.js';
import { Proxy } from '../tools/proxy.js';
import { eventually } from '../tools/wait.js';

describe('a process that stops its engine', () => {
  const afterwards = useCleanup();
  let server: PrivateServer;
  let db: Database;

  before(async () => (server = await startServer()));
  after(() => server.destroy());

  async function bothListen(): Promise<void> {
    await eventually(async () => {
      const listeners = await db.sql(`
        SELECT FROM pg_stat_activity
        WHERE datname = current_database() AND application_name ~ 'listener' AND query ~ '^(LISTEN|SELECT$)'`);
      expect(listeners).to.have.length(2);
    });
  }

  async function expectExitAfter(fault: (proxy: Proxy) => unknown): Promise<void> {
    db = await createDatabase(server);
    const [proxy, receiver] = await Promise.all([Proxy.start(server.url), new Receiver().start()]);
    afterwards(() => [proxy.stop(), receiver.stop()]);
    await db.install();
    await addDestination(db.url, { name: 'hook', url: receiver.url });
    const env = { ...process.env, DATABASE_URL: proxy.urlFor(db.url) };
    const host = spawn(process.execPath, programAt('test/tools/host-main.ts'), {
      env,
      stdio: ['pipe', 'ignore', 'inherit'],
    });
    afterwards(() => host.kill('SIGKILL'));
    await bothListen();
    await fault(proxy);
    host.stdin.end();
    await eventually(() => expect(host.exitCode).to.equal(0), 25_000);
  }

  it('exits after PostgreSQL has restarted', () =>
    expectExitAfter(async () => {
      await server.stop();
      await server.start();
      await bothListen();
    }));

  it('exits when its connections have gone silent', () => expectExitAfter((proxy) => proxy.silence()));
});
