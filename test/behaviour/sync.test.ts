import { expect } from 'chai';
import { refusal } from '../support/refusal.js';
import { expectAgreement, expectRecovery, openRows } from '../tools/expectations.js';
import { LARGE, RECURSIVE, useEngine } from '../tools/fixtures.js';

describe('argus.sync', () => {
  const db = useEngine();
  beforeEach(() => db.add('large', LARGE));

  it('needs no argument', async () => {
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await db.sql('CALL argus.sync()');
    expect(await openRows(db, 'large')).to.eql([{ id: 1, v: 20 }]);
  });

  it('shows each of many callers its own write', async () => {
    await db.add('rerun', RECURSIVE);
    const caller = async (first: number) => {
      const client = await db.connect();
      for (let id = first; id < first + 5; id++) {
        await client.query('INSERT INTO t VALUES ($1, 1, 20)', [id]);
        await client.query('CALL argus.sync()');
        const { rows } = await client.query(`SELECT profile FROM argus.alerts WHERE (data ->> 'id')::int = $1`, [id]);
        expect(rows.map(({ profile }) => profile)).to.have.members(['large', 'rerun']);
      }
    };
    await Promise.all([10, 20, 30, 40].map(caller));
  });

  it('works in a transaction that has only read', async () => {
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await db.sql('BEGIN; SELECT FROM t');
    await expectAgreement(db, 'large');
  });

  const HOPELESS: [title: string, begin: string, cause: RegExp][] = [
    ['has written', 'BEGIN; INSERT INTO t VALUES (1, 1, 20)', /writ|commit/i],
    ['is repeatable read', 'BEGIN ISOLATION LEVEL REPEATABLE READ', /snapshot|isolation/i],
    ['is serializable', 'BEGIN ISOLATION LEVEL SERIALIZABLE', /snapshot|isolation/i],
  ];
  for (const [title, begin, cause] of HOPELESS) {
    it(`refuses a transaction that ${title}`, async () => {
      await db.sql(begin);
      await refusal(db.sync(), cause);
    });
  }

  it('says that no engine is running', async () => {
    await db.stop();
    await refusal(db.sql('CALL argus.sync()'), /no .*engine|engine .*not running/i);
  });

  it('says that its time is up', async () => {
    await db.sync();
    const obstacle = await db.connect();
    await obstacle.query('BEGIN; LOCK argus.alerts IN SHARE MODE');
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await refusal(db.sql(`CALL argus.sync(interval '200 ms')`), /time/i);
    await obstacle.query('COMMIT');
    await expectRecovery(db, 'large');
  });
});
