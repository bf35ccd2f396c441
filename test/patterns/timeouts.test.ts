import { expect } from 'chai';
import { Database } from '../support/database.js';
import { ManualClock, MINUTE } from '../tools/clock.js';
import { openRows, story } from '../tools/expectations.js';
import { useEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';
import { register, spans } from './cases.js';

const TICKETS = 'CREATE TABLE tickets (id int PRIMARY KEY, ticket int, ts timestamptz, kind text)';

const UNCLOSED = `SELECT * FROM tickets MATCH_RECOGNIZE (
  PARTITION BY ticket ORDER BY ts
  MEASURES FIRST(id) AS lo, LAST(id) AS hi
  PATTERN (Opened Noted* Closed) WITHIN INTERVAL '10 minutes' TIMED OUT
  DEFINE Opened AS kind = 'open', Noted AS kind = 'note', Closed AS kind = 'close')`;

describe('a pattern that times out', () => {
  const db = new Database();
  const clock = new ManualClock();
  let name: string;
  let start: Date;
  before(async () => {
    await db.open();
    await db.sql(TICKETS);
    await db.start({ clock: clock.read });
  });
  beforeEach(async () => {
    await db.sql('DELETE FROM argus.profiles; DELETE FROM tickets');
    name = await register(db, UNCLOSED);
    start = clock.read();
  });
  after(() => db.close());

  const write = (id: number, minute: number, kind: string, ticket = 1) =>
    db.sql('INSERT INTO tickets VALUES ($1, $2, $3, $4)', [id, ticket, new Date(+start + minute * MINUTE), kind]);
  async function at(minute: number) {
    clock.now = +start + minute * MINUTE;
    return spans(db, name);
  }

  it('alerts once when nothing follows, across restarts', async () => {
    const restart = () => db.stop().then(() => db.start({ clock: clock.read }));
    await write(1, 0, 'open');
    expect(await at(9)).to.equal('');
    await restart();
    expect([await at(10), await at(11)]).to.eql(['', '1-1']);
    await restart();
    await at(60);
    expect(await story(db, name, 'ticket')).to.eql(['raised 1']);
  });

  it('alerts where PostgreSQL must work out the deadline', async () => {
    const days = await register(db, UNCLOSED.replace('10 minutes', '1 day'));
    const local = await register(
      db,
      UNCLOSED.replace('FROM tickets', 'FROM (SELECT id, ticket, ts::timestamp, kind FROM tickets)'),
    );
    await write(1, 0, 'open');
    await at(1);
    await at(26 * 60);
    expect([await spans(db, days), await spans(db, local)]).to.eql(['1-1', '1-1']);
  });

  it('measures the longest part, and leaves out what finished or could not go on', async () => {
    const kinds = [['open', 'note', 'note'], ['open', 'note', 'close'], ['open', 'spam'], ['note']];
    for (const [ticket, rows] of kinds.entries())
      for (const [i, kind] of rows.entries()) await write(10 * ticket + i, 5 * i, kind, ticket);
    expect([await at(10), await at(30)]).to.eql(['', '0-2']);
  });

  it('is timed out by a later row of its own partition, before the clock', async () => {
    await write(1, 0, 'open');
    await write(2, 0, 'open', 2);
    await write(3, 11, 'close');
    expect(await at(0)).to.equal('1-1');
  });

  it('is resolved by a late row that finishes it in time, and raised again if that goes', async () => {
    await write(1, 0, 'open');
    expect(await at(20)).to.equal('1-1');
    await write(2, 5, 'close');
    expect(await at(20)).to.equal('');
    await db.sql('DELETE FROM tickets WHERE id = 2');
    expect(await story(db, name)).to.eql(['raised', 'resolved', 'raised']);
  });
});

describe("a pattern that times out by the server's clock", () => {
  const db = useEngine();

  it('alerts when nobody writes or syncs, and not before its time', async () => {
    await db.sql(TICKETS);
    const name = await register(db, UNCLOSED.replace('10 minutes', '1 second'));
    await db.sync();
    await db.sql(`INSERT INTO tickets VALUES (1, 1, now(), 'open')`);
    await eventually(async () => expect(await openRows(db, name)).to.eql([{ ticket: 1, lo: 1, hi: 1 }]), 15_000);
    expect(await db.sql(`SELECT raised_at >= ts + interval '1 second' AS due FROM argus.alerts, tickets`)).to.eql([
      { due: true },
    ]);
  });
});
