import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import pg from 'pg';
import { Cluster } from '../../src/embedded/cluster.js';
import { leaseServer } from '../../src/embedded/shared.js';
import { useCommand } from '../support/command.js';

const SERVER_URL = /postgres:\/\/\S+(?=\n)/;

async function query(url: string, text: string): Promise<unknown[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

describe('the embedded server', () => {
  // mkdtemp's folders are 0700, so under root the server's account cannot walk down to its own data.
  let cwd: string;
  const cluster = (): Cluster => new Cluster(join(cwd, '.argus'));
  const argus = useCommand();

  beforeEach(() => (cwd = mkdtempSync(join(tmpdir(), 'argus-test-'))));
  afterEach(async () => {
    await cluster().destroy();
    rmSync(cwd, { recursive: true });
  });

  it('speaks UTF8 on loopback alone, needs its password, and keeps its data and URL', async () => {
    const first = await leaseServer(join(cwd, '.argus'));
    await query(
      first.url,
      `CREATE TABLE kept AS SELECT current_setting('server_encoding') AS encoding,
      current_setting('listen_addresses') AS addresses`,
    );
    const refusal = await query(first.url.replace(/:\w+@/, ':wrong@'), 'SELECT').catch((error: Error) => error.message);
    expect(refusal).to.include('password authentication failed');
    await first.release();
    expect(await cluster().isRunning()).to.equal(false);

    const second = await leaseServer(join(cwd, '.argus'));
    expect(second.url).to.equal(first.url);
    expect(await query(second.url, 'TABLE kept')).to.eql([{ encoding: 'UTF8', addresses: '127.0.0.1' }]);
  });

  it('is shared by commands, and stops when the last one leaves', async () => {
    const commands = [argus(['run', '--embedded'], { cwd }), argus(['run', '--embedded'], { cwd })];
    const urls = await Promise.all(commands.map((command) => command.printed('stdout', SERVER_URL)));
    expect(urls[0]).to.equal(urls[1]);
    expect((await commands[0].stop()).status).to.equal(0);
    expect(await cluster().isRunning()).to.equal(true);
    expect((await commands[1].stop()).status).to.equal(0);
    expect(await cluster().isRunning()).to.equal(false);
  });

  it('is taken over from a command that was killed', async () => {
    const killed = argus(['run', '--embedded'], { cwd });
    await killed.printed('stdout', SERVER_URL);
    await killed.stop('SIGKILL');
    expect((await argus(['install', '--embedded'], { cwd }).finished).status).to.equal(0);
    expect(await cluster().isRunning()).to.equal(false);
  });
});
