import { expect } from 'chai';
import { refusal } from '../support/refusal.js';
import { useCleanup } from '../tools/cleanup.js';
import { openRows } from '../tools/expectations.js';
import { LARGE, useEngine } from '../tools/fixtures.js';
import { startPgBouncer } from '../tools/pgbouncer.js';
import { systemProgram } from '../tools/programs.js';

describe('through PgBouncer', () => {
  const afterwards = useCleanup();
  const db = useEngine();

  async function bouncerIn(context: Mocha.Context, mode: 'session' | 'transaction') {
    const bouncer = await startPgBouncer(systemProgram(context, 'pgbouncer'), db, mode);
    afterwards(() => db.stop().finally(bouncer.stop));
    await bouncer.run('SELECT');
    return bouncer;
  }

  async function expectClientsToWork(bouncer: Awaited<ReturnType<typeof bouncerIn>>) {
    await bouncer.run(
      `INSERT INTO argus.profiles (name, query) VALUES ('large', '${LARGE}')`,
      'INSERT INTO t VALUES (1, 1, 20)',
      'CALL argus.sync()',
    );
    expect(await openRows(db, 'large')).to.eql([{ id: 1, v: 20 }]);
  }

  it('in session mode the engine and its clients work', async function () {
    const bouncer = await bouncerIn(this, 'session');
    await db.stop();
    await db.start({ databaseUrl: bouncer.url });
    await expectClientsToWork(bouncer);
  });

  it('in transaction mode clients work', async function () {
    await expectClientsToWork(await bouncerIn(this, 'transaction'));
  });

  it(
    'in transaction mode the engine refuses with the cause, ' + 'and leaves nothing in the way of another',
    async function () {
      const bouncer = await bouncerIn(this, 'transaction');
      await db.stop();
      await refusal(db.start({ databaseUrl: bouncer.url }), /transaction (mode|pool)/i);
      await db.start();
      await expectClientsToWork(bouncer);
    },
  );
});
