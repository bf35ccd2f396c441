import { expect } from 'chai';
import { install } from '../../src/schema/install.js';
import { verify } from '../../src/inspection/verify.js';
import { useDatabase } from '../support/database.js';
import { asSuperuser } from '../tools/connections.js';
import { expectFailure, expectOpen } from '../tools/expectations.js';
import { letPass, TABLES } from '../tools/fixtures.js';

const LIMITS = {
  statement_timeout: '400ms',
  transaction_timeout: '400ms',
  lock_timeout: '1ms',
  idle_session_timeout: '1s',
  idle_in_transaction_session_timeout: '400ms',
  exit_on_error: 'on',
};

describe('limits that are set on the role or the database', () => {
  const db = useDatabase();

  /** The test's own connection is already open, and so is spared. Limits that this server lacks are passed over. */
  async function limit(target: 'ROLE' | 'DATABASE'): Promise<void> {
    const known = await db.sql<{ name: keyof typeof LIMITS }>('SELECT name FROM pg_settings WHERE name = ANY ($1)', [
      Object.keys(LIMITS),
    ]);
    await asSuperuser(
      db,
      known.map(({ name }) => `ALTER ${target} ${db.name} SET ${name} = '${LIMITS[name]}'`).join(';'),
    );
  }

  it('do not interrupt the engine, or verify', async () => {
    await db.sql(`${TABLES} INSERT INTO t VALUES (1, 0, 20);
      CREATE FUNCTION slow(v int) RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN PERFORM pg_sleep(0.6); RETURN v; END'`);
    await limit('ROLE');
    await db.start();
    await db.add('slow', 'SELECT id, slow(v) FROM t');
    await db.add('broken', 'SELECT v / k AS ratio FROM t');
    await expectOpen(db, 'slow', [{ id: 1, slow: 20 }]);
    await expectFailure(db, 'broken', /division by zero/);
    expect(await verify(db.url, { name: 'slow' })).to.eql([{ name: 'slow', missing: 0, extra: 0 }]);
  });

  it('do not interrupt an installation that waits for another', async () => {
    await db.sql('SELECT pg_advisory_lock(1095911251, 100)');
    await limit('DATABASE');
    await Promise.all([install(db.url), letPass(db, '0.8 s').then(() => db.sql('SELECT pg_advisory_unlock_all()'))]);
  });
});
