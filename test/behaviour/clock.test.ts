import { expect } from 'chai';
import { DAY, HOUR, ManualClock, MINUTE } from '../tools/clock.js';
import { expectAgreement, expectOpen, openRows, story } from '../tools/expectations.js';
import { useEngine } from '../tools/fixtures.js';
import { footprint } from '../tools/footprint.js';
import { eventually } from '../tools/wait.js';

const TIMED = 'ALTER TABLE t ADD ts timestamptz; ALTER TABLE u ADD ts timestamptz';

describe("the server's clock", () => {
  const db = useEngine();
  beforeEach(() => db.sql(TIMED));

  it('raises an alert when nobody writes or syncs, and not before its time', async () => {
    await db.add('overdue', `SELECT id FROM t WHERE ts < now() - interval '1 second'`);
    await db.sync();
    await db.sql('INSERT INTO t VALUES (1, 1, 1, now())');
    await eventually(async () => expect(await openRows(db, 'overdue')).to.eql([{ id: 1 }]));
    expect(await db.sql(`SELECT raised_at >= ts + interval '1 second' AS due FROM argus.alerts, t`)).to.eql([
      { due: true },
    ]);
  });

  it('has reached the time of a sync when that returns', async () => {
    await db.add('past', 'SELECT id FROM t WHERE ts < now()');
    await db.sql(`INSERT INTO t VALUES (1, 1, 1, now() + interval '100 ms')`);
    await db.sql('SELECT pg_sleep_until(ts) FROM t');
    await expectOpen(db, 'past', [{ id: 1 }]);
  });
});

describe('as time passes', () => {
  let clock: ManualClock;
  const db = useEngine(() => ({ clock: (clock = new ManualClock()).read }));
  beforeEach(() => db.sql(TIMED));
  const write = (statement: string) => db.sql(clock.freeze(statement));

  async function pass(milliseconds: number) {
    await db.sync();
    clock.advance(milliseconds);
    await db.sync();
  }

  it('a sliding total falls, at the very instant', async () => {
    await db.add('p', `SELECT k, sum(v) FROM t WHERE ts > now() - interval '10 minutes' GROUP BY k HAVING sum(v) > 10`);
    await write(`INSERT INTO t VALUES (1, 1, 5, now() - interval '5 minutes'), (2, 1, 20, now())`);
    await pass(5 * MINUTE - 1);
    expect(await story(db, 'p', 'sum')).to.eql(['raised 25']);
    await pass(1);
    await pass(5 * MINUTE);
    expect(await story(db, 'p', 'sum')).to.eql(['raised 25', 'updated 20', 'resolved 20']);
  });

  it('a missing follow-up fires, and a late one resolves it', async () => {
    await db.add('p', `SELECT id FROM t WHERE now() - ts > '48 hours' AND NOT EXISTS (SELECT FROM u WHERE u.k = t.k)`);
    await write('INSERT INTO t VALUES (1, 1, 0, now()), (2, 2, 0, now()); INSERT INTO u VALUES (1, 1, 0, now())');
    await pass(3 * DAY);
    await write('INSERT INTO u VALUES (2, 2, 0, now())');
    expect(await story(db, 'p', 'id')).to.eql(['raised 2', 'resolved 2']);
  });

  it('a column that depends on the clock is no part of the key', async () => {
    await db.add('p', 'SELECT k, now() - ts AS waited FROM t');
    await write('INSERT INTO t VALUES (1, 1, 0, now())');
    await pass(HOUR);
    expect(await story(db, 'p', 'waited')).to.eql(['raised 00:00:00', 'updated 01:00:00']);
  });

  const recent = (table: string) => `${table}.ts > now() - interval '90 minutes'`;
  const WINDOWS = {
    filter: `SELECT id FROM t WHERE ${recent('t')} AND v = 1`,
    total: `SELECT k, count(*), max(v) FROM t WHERE ${recent('t')} GROUP BY k HAVING max(v) = 1`,
    join: `SELECT t.id FROM t JOIN u USING (k) WHERE ${recent('t')} AND ${recent('u')} AND t.v + u.v = 2`,
    'join whose other side is bounded by inference': `
      SELECT t.id FROM t JOIN u ON u.k = t.k AND u.ts >= t.ts WHERE ${recent('t')} AND t.v + u.v = 2`,
    absence: `SELECT id FROM t WHERE ${recent('t')} AND NOT EXISTS (
      SELECT FROM u WHERE u.k = t.k AND u.v > 1 AND ${recent('u')})`,
  };
  const BATCH = 200;

  for (const [title, query] of Object.entries(WINDOWS)) {
    it(`the state of a sliding ${title} stays bounded`, async () => {
      await db.add('p', query);
      async function live(firstHour: number, lastHour: number) {
        for (let hour = firstHour; hour <= lastHour; hour++) {
          const rows = `SELECT ${hour * BATCH} + i, ${hour * BATCH} + i, i, now() FROM generate_series(1, ${BATCH}) i`;
          await write(`INSERT INTO t ${rows}; INSERT INTO u ${rows}`);
          await pass(HOUR);
        }
        await expectAgreement(db, 'p', clock.freeze(query));
      }
      await live(1, 3);
      const { rows } = await footprint(db);
      await live(4, 12);
      await eventually(async () => expect((await footprint(db)).rows).to.be.below(rows + BATCH));
    });
  }
});
