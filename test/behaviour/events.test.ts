import { expect } from 'chai';
import { Consumer } from '../tools/consumer.js';
import { openRows, story } from '../tools/expectations.js';
import { LARGE, RECURSIVE, useEngine } from '../tools/fixtures.js';
import { brokenHistories } from '../tools/history.js';
import { eventually } from '../tools/wait.js';

describe('alerts and their events', () => {
  const db = useEngine();
  beforeEach(async () => {
    await db.add('large', LARGE);
    await db.sync();
  });

  it('tell the life of a key, which gets a new alert when it comes back', async () => {
    for (const statement of [
      'INSERT INTO t VALUES (1, 1, 101)',
      'UPDATE t SET v = 105',
      'UPDATE t SET v = 0',
      'UPDATE t SET v = 20',
    ]) {
      await db.sql(statement);
      await db.sync();
    }
    expect(await story(db, 'large', 'v')).to.eql(['raised 101', 'updated 105', 'resolved 105', 'raised 20']);
    const [first, second] = await db.alerts('large');
    expect((await db.events('large')).map((event) => event.alert_id)).to.eql([first.id, first.id, first.id, second.id]);
    expect(
      await db.sql(
        'SELECT raised_at < updated_at AND updated_at <= resolved_at AS ordered FROM argus.alerts WHERE id = $1',
        [first.id],
      ),
    ).to.eql([{ ordered: true }]);
    expect(second.resolved_at).to.equal(null);
  });

  it('come with no call to sync', async () => {
    await db.sql('INSERT INTO t VALUES (1, 1, 20)');
    await eventually(async () => expect(await openRows(db, 'large')).to.eql([{ id: 1, v: 20 }]));
  });

  it('are announced on argus_alerts, by the steps that add some', async () => {
    const listener = await db.connect();
    const channels: string[] = [];
    listener.on('notification', ({ channel }) => channels.push(channel));
    await listener.query('LISTEN argus_alerts; LISTEN marker');

    await db.sql('INSERT INTO t VALUES (1, 1, 0)');
    await db.sync();
    await db.sql('NOTIFY marker');
    await db.sql('INSERT INTO t VALUES (2, 1, 20)');
    await eventually(() => expect(channels).to.eql(['marker', 'argus_alerts']));
  });

  it('all reach a consumer that polls by seq, while profiles are built and rerun beside the steps', async () => {
    const consumer = new Consumer(db.url);
    try {
      for (let id = 1; id <= 40; id++) {
        await db.sql('INSERT INTO t VALUES ($1, 1, 20)', [id]);
        if (id % 8 === 0)
          await db.add(`built ${id}`, `SELECT a.id, b.id AS other FROM t a, t b WHERE a.id + b.id > ${id}`);
        if (id % 20 === 0) await db.add(`rerun ${id}`, RECURSIVE);
      }
      await db.sync();
      expect(await consumer.discrepancies()).to.eql({ missed: 0, vanished: 0 });
      expect(await brokenHistories(db)).to.eql([]);
    } finally {
      await consumer.stop();
    }
  });
});
