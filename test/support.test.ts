import { createRequire } from 'node:module';
import { expect } from 'chai';
import { useCommand } from './support/command.js';
import { createDatabase, Database, startServer, useDatabase } from './support/database.js';
import { refusal } from './support/refusal.js';

describe('the test harness', () => {
  const db = useDatabase();
  const start = useCommand();

  it('works as an ordinary role', async () => {
    expect(await db.sql('SELECT rolsuper, rolcreaterole FROM pg_roles WHERE rolname = current_user')).to.eql([
      { rolsuper: false, rolcreaterole: false },
    ]);
  });

  it('counts missing and extra alerts, duplicates included', async () => {
    await db.sql(`
      CREATE SCHEMA argus;
      CREATE TABLE argus.alerts (profile text, data jsonb, resolved_at timestamptz);
      INSERT INTO argus.alerts VALUES ('p', '{"v": 1}', NULL), ('p', '{"v": 2}', NULL), ('p', '{"v": 3}', now())`);
    expect(await db.difference('p', 'SELECT generate_series(1, 2) AS v;')).to.equal(undefined);
    expect(await db.difference('p', 'SELECT unnest(ARRAY[1, 1, 3]) AS v')).to.equal('2 of 3 missing, 1 extra');
  });

  it('fails each test that has an undeclared incident, and runs the rest', async () => {
    const script = createRequire(import.meta.url).resolve('mocha/bin/mocha.js');
    // It gets a server of its own.
    const env = { ARGUS_TEST_SERVERS: undefined, ARGUS_TEST_LOG: undefined, MOCHA_WORKER_ID: undefined };
    const { stdout } = await start(['--reporter=json', 'test/support/samples/incidents.ts'], { script, env }).finished;
    const { tests, failures } = JSON.parse(stdout) as Record<string, { title: string; err: Error }[]>;
    const messages = Object.fromEntries(failures.map(({ title, err }) => [title, err.message]));
    expect(tests).to.have.length(6);
    expect(messages).to.have.keys(
      'an error that only an earlier test declared',
      'a repair of another cause',
      'a late warning',
    );
    expect(messages['an error that only an earlier test declared'])
      .to.match(/a profile failed \(profile: [a-z]\w*, .*division by zero/)
      .and.contain(`repairs with the cause 'error': 1`);
    expect(messages['a repair of another cause']).to.contain(`repairs with the cause 'schema': 1`);
  });

  it('closes a database that could not be opened', async () => {
    const server = { url: db.urlFor('nobody'), destroy: () => Promise.resolve() };
    const unopened = new Database();
    await unopened.close();
    await refusal(unopened.open(server), /nobody/);
    await unopened.close();
  });

  it('crashes and restarts a private server that has its own settings', async () => {
    const server = await startServer({ work_mem: '5MB' });
    const own = await createDatabase(server);
    await own.sql('CREATE TABLE kept AS SELECT 1 AS v; CREATE UNLOGGED TABLE lost AS SELECT 1 AS v');
    await server.restart();
    expect(
      await own.sql(`SELECT (TABLE kept) AS kept, (TABLE lost) AS lost, current_setting('work_mem') AS memory`),
    ).to.eql([{ kept: 1, lost: null, memory: '5MB' }]);
    await own.close();
    await server.destroy();
  });
});
