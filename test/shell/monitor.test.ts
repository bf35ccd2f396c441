import { expect } from 'chai';
import { type Monitor, startMonitor } from '../../src/monitor/server.js';
import { useDatabase } from '../support/database.js';

describe('the monitor', () => {
  const db = useDatabase();
  let monitor: Monitor;
  const get = (path: string): Promise<Response> => fetch(monitor.url + path);

  beforeEach(async () => (monitor = await startMonitor({ databaseUrl: db.url, port: 0 })));
  afterEach(() => monitor.stop());

  it('listens on loopback, and knows only its two paths', async () => {
    expect(new URL(monitor.url).hostname).to.equal('127.0.0.1');
    expect((await get('/')).status).to.equal(404);
  });

  it('is unhealthy when it cannot read argus.health', async () => {
    expect([(await get('/health')).status, (await get('/metrics')).status]).to.eql([503, 503]);
  });

  it('is unhealthy with no engine, and still serves metrics', async () => {
    await db.install();
    await db.sql('CREATE TABLE t (id int PRIMARY KEY)');
    await db.add('p', 'SELECT id FROM t');
    expect((await get('/health')).status).to.equal(503);
    const metrics = await (await get('/metrics')).text();
    expect(metrics.split('\n')).to.include.members(['argus_running 0', 'argus_profiles{state="pending"} 1']);
    expect(metrics).not.to.match(/null|undefined|NaN/);
  });

  it('is healthy while an engine runs', async () => {
    await db.start();
    await db.sync();
    const response = await get('/health');
    expect(response.status).to.equal(200);
    expect(await response.json()).to.include({ running: true, failed: 0 });
  });
});
