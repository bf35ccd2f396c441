import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { expect } from 'chai';
import { startConsole } from '../../src/console/index.js';
import { useCommand } from '../support/command.js';
import { eventually } from '../tools/wait.js';
import { useConsole } from './fixture.js';

describe("the console's server", () => {
  const world = useConsole();
  const { db } = world;
  const argus = useCommand();

  async function statusWith(headers: Record<string, string>, path = '/api/overview') {
    const { url, token } = world.installer.server;
    const [response] = (await once(
      get(url + path, { headers: { authorization: `Bearer ${token}`, ...headers } }),
      'response',
    )) as IncomingMessage[];
    return response.resume().statusCode;
  }

  it('needs its token for everything but the page', async () => {
    const { token } = world.installer.server;
    expect(await statusWith({})).to.equal(200);
    for (const authorization of ['', 'Bearer ', `Bearer ${token}x`, `Bearer ${token.slice(0, -1)}`, token])
      expect(await statusWith({ authorization }), authorization).to.equal(401);
    expect(await statusWith({ authorization: '' }, `/api/overview?token=${token}`)).to.equal(401);
    expect(await statusWith({ authorization: '' }, '/%61pi/overview')).to.equal(401);
    expect(await statusWith({ authorization: '' }, '/')).to.equal(200);
    expect(await statusWith({}, '/%2e%2e/%2e%2e/package.json')).to.equal(404);
  });

  it('refuses other origins and other host names, even with the token', async () => {
    const { url } = world.installer.server;
    for (const origin of ['http://other.example', 'null', 'http://127.0.0.1:1'])
      expect(await statusWith({ origin }), origin).to.equal(403);
    for (const host of ['other.example', '127.0.0.1.example', 'localhost.example:80'])
      expect(await statusWith({ host }, '/'), host).to.equal(403);
    expect(await statusWith({ 'sec-fetch-site': 'same-site' })).to.equal(403);
    expect(await statusWith({ origin: url })).to.equal(200);
    expect(await statusWith({ host: 'localhost:9000', origin: 'http://localhost:9000' })).to.equal(200);
  });

  it('lets the page load nothing from elsewhere', async () => {
    const policy = (await fetch(world.installer.server.url)).headers.get('content-security-policy');
    expect(policy)
      .to.include("default-src 'none'")
      .and.include("frame-ancestors 'none'")
      .and.not.match(/unsafe|http|\*/);
  });

  it('names what is wrong with a request', async () => {
    const cases = [
      ['alerts?before=x', undefined, 400, /"before" must be a whole number/],
      ['alerts?state=shut', undefined, 400, /open, resolved/],
      ['alerts?search=%00', undefined, 400, /NUL/],
      ['alert?id=12', undefined, 404, /no alert 12/],
      ['triage', null, 400, /JSON object/],
      ['triage', { action: 'constructor', ids: [] }, 400, /one of acknowledge/],
      ['triage', { action: 'note', ids: [1] }, 400, /list/],
      ['profile', { name: 'p' }, 400, /"query" must be given/],
      ['silence', { profile: 'a*', duration: '1h' }, 400, /other profiles/],
      ['profile', { name: 'p', query: 'x'.repeat(3e6) }, 413, /2 MB/],
    ] as const;
    for (const [path, body, status, message] of cases) {
      const response = await world.installer.request(path, body);
      expect(response.status, path).to.equal(status);
      expect((await response.json()).message).to.match(message);
    }
  });

  it('cancels a backtest whose request is closed, and runs only two at once', async () => {
    const body = { query: 'SELECT count(*) AS n FROM generate_series(1, 100000) a, generate_series(1, 100000) b' };
    const running = async (count: number) =>
      expect(
        await db.sql(`SELECT FROM pg_stat_activity WHERE datname = current_database()
      AND application_name = 'argus console' AND state = 'active' AND query LIKE '%generate_series%LIMIT $1%'`),
      ).to.have.length(count);
    const leaving = new AbortController();
    const responses = [
      await world.installer.request('backtest', body, leaving.signal),
      await world.installer.request('backtest', body, leaving.signal),
    ];
    await eventually(() => running(2));
    expect(await world.installer.status('backtest', body)).to.equal(429);
    expect(responses.map(({ status }) => status)).to.eql([200, 200]);
    leaving.abort();
    await eventually(() => running(0));
    await eventually(async () =>
      expect(await (await world.installer.request('backtest', { query: 'SELECT 1 AS one' })).text()).to.include(
        '[["one","1"]]',
      ),
    );
  });

  it('goes on after its connections are cut', async () => {
    await world.installer.get('changes');
    await db.sql(
      `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
       WHERE datname = current_database() AND application_name ^@ 'argus console'`,
    );
    await eventually(async () =>
      expect(await world.installer.get('overview')).to.include({ role: db.owner, running: true }),
    );
    await eventually(async () => {
      await world.installer.get('changes');
      expect(
        await db.sql(
          `SELECT FROM pg_stat_activity
           WHERE datname = current_database() AND application_name = 'argus console listener'`,
        ),
      ).to.have.length(1);
    });
  });

  it('does not start for a role with no access, and gives the remedy', async () => {
    const role = await db.createRole(`${db.name}_stranger`);
    expect(await startConsole({ databaseUrl: db.urlFor(role) }).then(String, String)).to.include(
      `argus.grant_analyst('${role}')`,
    );
  });

  it('is started by "argus ui", which prints a link and stops at a signal', async () => {
    const command = argus(['ui', '--port', '0', '--json'], { env: { DATABASE_URL: db.url } });
    const { url, token, link } = JSON.parse(await command.printed('stdout', /\{.*\}/));
    expect(link).to.match(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{32}$/);
    expect((await fetch(`${url}/api/overview`, { headers: { authorization: `Bearer ${token}` } })).status).to.equal(
      200,
    );
    expect(await command.stop()).to.include({ status: 0, stderr: '' });
  });
});
