import { expect } from 'chai';
import fc from 'fast-check';
import { parseExactly } from '../../src/profiles/core/rows.js';
import {
  type AlertEvent,
  listConsumers,
  removeConsumer,
  subscribe,
  type SubscribeOptions,
} from '../../src/delivery/index.js';
import { refusal } from '../support/refusal.js';
import { Stage } from './stage.js';

describe('consumers', () => {
  const stage = new Stage();
  const { db } = stage;

  async function drain(options: SubscribeOptions, url = db.url) {
    const events: AlertEvent[] = [];
    for await (const event of await subscribe(url, { ...options, follow: false })) events.push(event);
    return events;
  }

  it('get every event in order from the moment that they subscribe, through a lost connection', async () => {
    await stage.put(0);
    const [stop, interruptions] = [new AbortController(), [] as Error[]];
    const events = await subscribe(db.url, {
      signal: stop.signal,
      onInterruption: (error) => interruptions.push(error),
    });
    await stage.putMany(1, 2100);
    const seen: number[] = [];
    for await (const { seq, kind } of events) {
      if (seen.push(seq) === 10)
        await db.sql(
          `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
           WHERE application_name = 'argus subscriber' AND datname = current_database()`,
        );
      if (seen.length === 2100) void stage.drop(1);
      if (kind === 'resolved') setImmediate(() => stop.abort());
    }
    expect(seen).to.eql((await db.events(stage.profile)).slice(1).map(({ seq }) => Number(seq)));
    expect(interruptions).not.to.be.empty;
  });

  it('get numbers exactly', async () => {
    await stage.put('9007199254740993', '0.10000000000000000001', 'a \\" 12345678901234567890');
    await stage.put('9007199254740991', '12.5000000000000000000');
    const events = await drain({ after: 0, profiles: [stage.profile] });
    expect(events.map(({ data }) => data)).to.eql([
      { id: '9007199254740993', v: '0.10000000000000000001', note: 'a \\" 12345678901234567890' },
      { id: 9007199254740991, v: 12.5, note: null },
    ]);
    expect(events[0]).to.deep.include({
      severity: 'warning',
      kind: 'raised',
      at: (await db.events(stage.profile))[0].at,
    });
  });

  it('get any number in a form that PostgreSQL finds equal', async () => {
    const texts = fc.sample(fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.0{0,12}\d{1,22})?$/), { seed: 7, numRuns: 2000 });
    const parsed = texts.map((text) => parseExactly(text));
    expect(new Set(parsed.map((value) => typeof value))).to.eql(new Set(['number', 'string']));
    expect(
      await db.sql('SELECT * FROM unnest($1::numeric[], $2::numeric[]) AS n (a, b) WHERE a <> b', [
        texts,
        parsed.map(String),
      ]),
    ).to.eql([]);
  });

  it('go on where they were, and get again the event that they failed on', async () => {
    await drain({ consumer: 'c', profiles: ['scene_*'], severities: ['Warning'] });
    await db.add('other', stage.query(), { severity: 'warning' });
    await db.add('scene_mild', stage.query(), { severity: 'info' });
    for (const id of [1, 2, 3]) await stage.put(id);
    await refusal(
      (async () => {
        for await (const { data } of await subscribe(db.url, { consumer: 'c' }))
          if (data.id === 2) throw new Error('failed');
      })(),
      /failed/,
    );
    expect((await drain({ consumer: 'c' })).map(({ data }) => data.id)).to.eql([2, 3]);
    expect(await drain({ consumer: 'c' })).to.eql([]);
    expect((await listConsumers(db.url))[0]).to.include({ name: 'c', unread: 0 });
    await refusal(subscribe(db.url, { consumer: 'c', profiles: ['other'] }), /another filter/);
  });

  it("move with the caller's transaction in SQL", async () => {
    await db.sql(`SELECT argus.subscribe('c')`);
    for (const id of [1, 2, 3]) await stage.put(id);
    const ids = async (call: string) =>
      (await db.sql(`SELECT data -> 'id' AS id FROM argus.${call}`)).map(({ id }) => id);
    await db.sql(`BEGIN; SELECT argus.consume('c'); ROLLBACK`);
    expect([
      await ids(`peek('c', 2)`),
      await ids(`consume('c', 1)`),
      await ids(`consume('c')`),
      await ids(`consume('c')`),
    ]).to.eql([[1, 2], [1], [2, 3], []]);
    await refusal(db.sql(`SELECT argus.advance('c', 999999)`), /no event 999999 yet/);
    await refusal(ids(`consume('missing')`), /no consumer named/);
  });

  it('see only what their role may, and are its own', async () => {
    const [ann, bob] = [await stage.analyst('ann'), await stage.analyst('bob')];
    await drain({ consumer: 'anns' }, ann.url);
    await stage.put(1);
    expect(await ann.sql(`SELECT profile FROM argus.peek('anns')`)).to.eql([{ profile: 'ann' }]);
    expect((await drain({ after: 0, profiles: ['ann', 'bob'] }, bob.url)).map(({ profile }) => profile)).to.eql([
      'bob',
    ]);
    await refusal(subscribe(bob.url, { consumer: 'anns' }), /another role/);
    await refusal(bob.sql(`SELECT argus.consume('anns')`), /no consumer/);
    await refusal(removeConsumer(bob.url, 'anns'), /no consumer/);
    await db.sql('SELECT argus.revoke_analyst($1)', [bob.role]);
    await refusal(subscribe(bob.url), /permission denied/);
  });

  it('hear the end of an alert whose profile has had its name and severity changed', async () => {
    await drain({ consumer: 'c', profiles: [stage.profile], severities: ['warning'] });
    await stage.put(1);
    await db.sql(`UPDATE argus.profiles SET severity = 'info', name = 'demoted' WHERE name = $1`, [stage.profile]);
    await stage.put(2);
    await stage.drop(1);
    expect((await drain({ consumer: 'c' })).map(({ kind, data }) => `${kind} ${data.id}`)).to.eql([
      'raised 1',
      'resolved 1',
    ]);
  });

  it('keep from retention, as destinations do, what they have yet to read', async () => {
    const kept = async () =>
      (
        await db.sql(`
      SELECT argus_private.expire_history();
      SELECT (SELECT count(*)::int FROM argus.alert_events) AS events, slowest_reader, unread_lag > '0' AS lags
      FROM argus.health`)
      )[0];
    await stage.destination({ enabled: false });
    await stage.put(1);
    await db.sql(`SELECT argus.subscribe('c')`);
    await stage.put(2);
    await stage.settled();
    await db.sql(`UPDATE argus.settings SET retention = '0'`);
    expect(await kept()).to.eql({ events: 2, slowest_reader: 'destination hook', lags: true });
    await db.sql(`DELETE FROM argus.destinations WHERE name = 'hook'`);
    expect(await kept()).to.eql({ events: 1, slowest_reader: 'consumer c', lags: true });
    expect(await drain({ consumer: 'c' })).to.have.length(1);
    expect(await kept()).to.eql({ events: 0, slowest_reader: null, lags: false });
  });
});
