import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { serverAccount } from '../../src/embedded/account.js';
import { freePort, LOOPBACK } from '../../src/embedded/port.js';
import type { Database } from '../support/database.js';
import { eventually } from './wait.js';

/** Starts a PgBouncer on loopback in front of one test database, with default settings but for the mode. */
export async function startPgBouncer(program: string, db: Database, mode: 'session' | 'transaction') {
  const target = new URL(db.url);
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), 'argus-pgbouncer-'));
  const account = serverAccount();
  if (account) chownSync(folder, account.uid, account.gid);
  writeFileSync(join(folder, 'users'), `"${target.username}" "${target.password}"\n`);
  writeFileSync(
    join(folder, 'pgbouncer.ini'),
    [
      '[databases]',
      `${db.name} = host=${target.hostname} port=${target.port || 5432}`,
      '[pgbouncer]',
      `listen_addr = ${LOOPBACK}`,
      `listen_port = ${port}`,
      'unix_socket_dir =',
      'auth_type = scram-sha-256',
      'auth_file = users',
      `pool_mode = ${mode}`,
    ].join('\n'),
  );

  const child = spawn(program, ['pgbouncer.ini'], { ...account, cwd: folder, stdio: 'ignore' });
  const ended = once(child, 'close');
  const url = Object.assign(new URL(db.url), { hostname: LOOPBACK, port }).href;
  return {
    url,
    /** Runs statements one by one on a new connection, as soon as PgBouncer listens. */
    async run(...statements: string[]) {
      const client = await eventually(async () => {
        const attempt = new pg.Client(url);
        await attempt.connect();
        return attempt;
      });
      try {
        for (const statement of statements) await client.query(statement);
      } finally {
        await client.end();
      }
    },
    async stop() {
      child.kill('SIGKILL');
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
