import { expect } from 'chai';
import Cursor from 'pg-cursor';
import { addDestination, subscribe } from '../../src/delivery/index.js';
import { openClient, transaction, valueOf } from '../../src/database/database.js';
import { Listener } from '../../src/database/listener.js';
import { Pool } from '../../src/database/pool.js';
import { Receiver } from '../delivery/receiver.js';
import { createDatabase, type Database } from '../support/database.js';
import { LOST_CONNECTION } from '../support/incidents.js';
import { refusal } from '../support/refusal.js';
import { useCleanup } from '../tools/cleanup.js';
import { LARGE, TABLES } from '../tools/fixtures.js';
import { startPgBouncer } from '../tools/pgbouncer.js';
import { systemProgram } from '../tools/programs.js';
import { Proxy } from '../tools/proxy.js';
import { eventually } from '../tools/wait.js';

const RECOVERY_MS = 15_000;
const SILENT = /has been silent for \d+ s/;
/** Longer than a connection takes to be given up. */
const SLOW = 'SELECT pg_sleep(5.5)';

// Each case mostly waits, so those of one test run side by side.
describe('connections that stop passing packets', () => {
  const afterwards = useCleanup();

  async function newDatabase(): Promise<Database> {
    const db = await createDatabase();
    afterwards(() => db.close());
    return db;
  }

  async function proxyFor(direct: string): Promise<{ proxy: Proxy; url: string }> {
    const proxy = await Proxy.start(direct);
    afterwards(() => proxy.stop());
    return { proxy, url: proxy.urlFor(direct) };
  }

  async function open(url: string): ReturnType<typeof openClient> {
    const client = await openClient(url, 'test');
    afterwards(() => client.end());
    return client;
  }

  async function startLogging(db: Database, databaseUrl: string): Promise<string[]> {
    db.expects(LOST_CONNECTION);
    const lines: string[] = [];
    const engine = await db.startAnother({ databaseUrl, logger: db.logger(lines) });
    afterwards(() => engine.stop());
    return lines;
  }

  async function leaderAndStandbyRecover(): Promise<void> {
    const db = await newDatabase();
    const { proxy, url } = await proxyFor(db.url);
    const receiver = await new Receiver().start();
    afterwards(() => receiver.stop());
    await db.sql(TABLES);
    const logs = [await startLogging(db, url), await startLogging(db, url)];
    await db.add('large', LARGE);
    await db.sql(`INSERT INTO argus.streams (name, query) VALUES ('counts', 'SELECT count(*) OVER () AS n FROM t')`);
    await addDestination(db.url, { name: 'hook', url: receiver.url });
    const [stop, interruptions, heard] = [new AbortController(), [] as Error[], [] as unknown[]];
    const events = await subscribe(url, { signal: stop.signal, onInterruption: (error) => interruptions.push(error) });
    const listening = (async () => {
      for await (const { data } of events) heard.push(data.id);
    })();
    afterwards(() => (stop.abort(), listening));

    async function expectEverywhere(ids: number[]): Promise<void> {
      expect(heard).to.eql(ids);
      expect([...new Set(receiver.payloads.map(({ data }) => data.data.id))]).to.eql(ids);
      expect(await db.sql('SELECT FROM argus_streams.counts')).to.have.length(ids.length);
    }
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await eventually(() => expectEverywhere([1]));

    for (const lines of logs) lines.length = 0;
    proxy.silence();
    await db.sql('INSERT INTO t VALUES (2, 1, 20)');
    await eventually(async () => {
      await expectEverywhere([1, 2]);
      for (const lines of logs)
        expect(lines.join())
          .to.match(SILENT)
          .and.match(/"leading"|standing by/);
    }, RECOVERY_MS);
    expect(interruptions.map(String).join()).to.match(SILENT);
  }

  async function engineRecoversWithAStreamAtWork(): Promise<void> {
    const db = await newDatabase();
    const { proxy, url } = await proxyFor(db.url);
    await db.sql(`${TABLES} CREATE SEQUENCE calls`);
    const lines = await startLogging(db, url);
    await db.sql(`UPDATE argus.settings SET max_step_time = '5 min'`);
    await db.sql(`INSERT INTO argus.streams (name, query) VALUES ('counts', 'SELECT count(*) OVER () AS n FROM t')`);
    await db.sync();
    await db.sql(`
      CREATE FUNCTION stall_once() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN IF nextval('public.calls') = 1 THEN PERFORM pg_sleep(300); END IF; RETURN NULL; END $$;
      CREATE TRIGGER stall BEFORE INSERT ON argus_streams.counts EXECUTE FUNCTION stall_once();
      INSERT INTO t VALUES (1, 1, 20)`);
    await eventually(async () => expect(await db.sql('SELECT is_called FROM calls')).to.eql([{ is_called: true }]));
    proxy.silence();
    await eventually(async () => expect(await db.sql('TABLE argus_streams.counts')).to.have.length(1), RECOVERY_MS);
    expect(lines.join()).to.match(SILENT);
  }

  it('are replaced by leader, standby, streams, delivery and subscribers, which say why', () =>
    Promise.all([leaderAndStandbyRecover(), engineRecoversWithAStreamAtWork()]));

  it('are noticed in a transaction, in a pool and by a listener, and leave no lock behind', async () => {
    const db = await newDatabase();
    const { proxy, url } = await proxyFor(db.url);
    const client = await open(url);
    const pool = new Pool(url, 'test', { max: 1, idleTimeoutMillis: 60_000 }, () => Promise.resolve());
    afterwards(() => pool.end());
    const pooled = await pool.use((each) => valueOf<number>(each, 'SELECT pg_backend_pid()'));
    const [losses, rings] = [[] as Error[], [] as unknown[]];
    const channels = { news: () => void rings.push(true) };
    const listener = new Listener(url, 'test', { channels, onLoss: (error) => losses.push(error) });
    afterwards(() => listener.close());
    await listener.connection();

    const work = async (): Promise<void> => {
      await client.query('SELECT pg_advisory_xact_lock(1)');
      proxy.silence();
      await client.query('SELECT');
    };
    await refusal(transaction(client, work), SILENT);
    await db.sql('SELECT pg_advisory_xact_lock(1)');
    await eventually(() => expect(rings).to.have.length(2));
    expect(losses).to.have.length(1);
    await db.sql('NOTIFY news');
    await eventually(() => expect(rings).to.have.length(3));
    await eventually(async () => expect(await db.sql(`SELECT FROM pg_stat_activity WHERE pid = ${pooled}`)).to.eql([]));
    await pool.use((each) => each.query('SELECT'));
  });

  it('are not confused with a slow statement, a full server, a slow reader or a busy process', async () => {
    const db = await newDatabase();
    const [limited, switched] = [await db.createRole(`${db.name}_limited`), await db.createRole(`${db.name}_switched`)];
    const admin = await db.connect('postgres');
    await admin.query(`ALTER ROLE ${limited} CONNECTION LIMIT 1;
      GRANT ${db.owner} TO ${switched}; ALTER ROLE ${switched} SET role = ${db.owner}`);
    const clients = await Promise.all([db.owner, limited, switched].map((role) => open(db.urlFor(role))));
    const cursor = (await open(db.url)).query(new Cursor('SELECT generate_series(1, 2)'));
    await cursor.read(1);
    await Promise.all(clients.map((client) => client.query(SLOW)));
    expect(await cursor.read(5)).to.have.length(1);

    // The server has to wait for this process to read the answer.
    const answer = valueOf<string>(clients[0], `SELECT repeat('x', 20000000)`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4500);
    expect(await answer).to.have.length(20_000_000);
  });

  it('are told from slow statements through a pooler in transaction mode', async function () {
    const program = systemProgram(this, 'pgbouncer');
    const bouncer = await startPgBouncer(program, await newDatabase(), 'transaction');
    afterwards(() => bouncer.stop());
    await bouncer.run('SELECT');
    const { proxy, url } = await proxyFor(bouncer.url);
    const [slow, other, cutOff] = [await open(bouncer.url), await open(bouncer.url), await openClient(url, 'cut off')];
    // This takes the backend that first answered them, so that the slow statement runs in another.
    await other.query('BEGIN');
    proxy.silence();
    await Promise.all([slow.query(SLOW), refusal(cutOff.query('SELECT'), SILENT)]);
  });
});
