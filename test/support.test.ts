import { expect } from 'chai';
import { createDatabase, startServer, useDatabase } from './support/database.js';

describe('the test harness', () => {
  const db = useDatabase();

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
