// Tests that must fail, and some that must not. support.test.ts runs them in a Mocha of their own.
import { expect } from 'chai';
import { useSharedEngine } from '../../tools/fixtures.js';
import { eventually } from '../../tools/wait.js';

describe('sample', () => {
  const db = useSharedEngine();
  let profiles = 0;

  async function add(): Promise<string> {
    const name = `p${++profiles}`;
    await db.add(name, 'SELECT id, 1 / v AS ratio FROM t');
    await db.sync();
    return name;
  }

  async function breakStep(): Promise<void> {
    const name = await add();
    await db.sql('INSERT INTO t VALUES (1, 1, 0)');
    await eventually(async () => expect((await db.status(name)).state).to.equal('failed'));
  }

  async function changeSchema(): Promise<void> {
    await add();
    await db.sql('ALTER TABLE t ADD note text');
    await db.sync();
  }

  it('a declared error', async () => {
    db.expects(/division by zero/);
    await breakStep();
  });
  it('an error that only an earlier test declared', breakStep);
  it('a declared repair', async () => {
    db.expects('schema');
    await changeSchema();
  });
  it('a repair of another cause', async () => {
    db.expects('crash');
    await changeSchema();
  });
  describe('with a teardown that warns', () => {
    afterEach(() => db.logger().warn('too late'));
    it('a late warning', () => undefined);
  });
  it('no incident', add);
});
