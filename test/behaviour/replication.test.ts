import { expect } from 'chai';
import { createDatabase, startServer } from '../support/database.js';
import { useCleanup } from '../tools/cleanup.js';
import { asSuperuser } from '../tools/connections.js';
import { expectAgreement } from '../tools/expectations.js';
import { LARGE, prepare, TABLES, TOTALS } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

describe('a logical replication subscriber', () => {
  const afterwards = useCleanup();

  it('alerts on the first copy and on every kind of change', async () => {
    const server = await startServer({ wal_level: 'logical', wal_retrieve_retry_interval: '100ms' });
    afterwards(() => server.destroy());
    const publisher = await createDatabase(server);
    await publisher.sql(`${TABLES} INSERT INTO t VALUES (1, 1, 20); CREATE PUBLICATION everything FOR TABLE t`);
    const db = await prepare(await createDatabase(server));
    afterwards(() => db.stop());
    await db.add('large', LARGE);
    await db.add('totals', TOTALS);
    await db.sync();

    // Within one cluster, a subscription that made its own slot would wait for itself.
    await asSuperuser(publisher, `SELECT pg_create_logical_replication_slot('feed', 'pgoutput')`);
    await asSuperuser(
      db,
      `CREATE SUBSCRIPTION feed CONNECTION '${publisher.adminUrl}' PUBLICATION everything WITH (create_slot = false)`,
    );

    const CONTENTS = 'SELECT * FROM t ORDER BY id';
    for (const change of [
      'SELECT',
      'INSERT INTO t VALUES (2, 1, 5), (3, 2, 30)',
      'UPDATE t SET v = v + 10',
      'DELETE FROM t WHERE id = 1',
      'TRUNCATE t',
    ]) {
      await publisher.sql(change);
      await eventually(async () => expect(await db.sql(CONTENTS)).to.eql(await publisher.sql(CONTENTS)));
      await expectAgreement(db, 'large');
      await expectAgreement(db, 'totals');
    }
  });
});
