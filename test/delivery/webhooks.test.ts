import { expect } from 'chai';
import { Webhook } from 'standardwebhooks';
import {
  addDestination,
  listAttempts,
  listDestinations,
  removeDestination,
  retryDestination,
  testDestination,
  updateDestination,
} from '../../src/delivery/index.js';
import { LOST_CONNECTION } from '../support/incidents.js';
import { refusal } from '../support/refusal.js';
import { EngineProcess } from '../tools/engine-process.js';
import { eventually } from '../tools/wait.js';
import { accept } from './receiver.js';
import { Stage } from './stage.js';

describe('webhooks', () => {
  const stage = new Stage();
  const { db } = stage;
  // The stage stops these receivers in the middle of a request, and the engine may say so during the next test.
  before(() => db.expects(/destination: hanging.*ECONNRESET/));
  const status = async () => (await listDestinations(db.url)).find(({ name }) => name === 'hook')!;

  it('are signed, follow an alert from raised to resolved, and keep numbers exact', async () => {
    const hook = await stage.destination({ headers: { Authorization: 'Bearer token' } });
    await stage.put(1, '9007199254740993', 'naïve 🦉');
    await stage.put(1, 2);
    await stage.drop(1);
    const requests = await hook.received(3);
    for (const { body, headers } of requests) new Webhook(hook.secret).verify(body, headers as Record<string, string>);
    expect(requests[0].body).to.include('"v": 9007199254740993');
    expect(requests[0].headers).to.include({ authorization: 'Bearer token', 'content-type': 'application/json' });
    expect(new Set(requests.map(({ headers }) => headers['webhook-id'])).size).to.equal(3);
    const [alert] = await db.alerts(stage.profile);
    expect(hook.payloads.map(({ type }) => type)).to.eql(['alert.raised', 'alert.updated', 'alert.resolved']);
    expect(hook.payloads[2].data).to.deep.include({
      id: Number(alert.id),
      profile: stage.profile,
      severity: 'warning',
      data: { id: 1, v: 2, note: null },
    });
    expect(new Date(hook.payloads[2].data.resolved_at)).to.eql(alert.resolved_at);
  });

  it('go by profile, pattern, severity and kind of event, and start when they are added', async () => {
    await stage.put(1);
    const settings = [
      { profiles: ['sc*'] },
      { profiles: ['other', stage.profile], severities: ['WARNING'], events: ['resolved' as const] },
      { profiles: [stage.profile], backfill: true },
      { profiles: ['scene%', 'scen__*', 'scene'] },
      { severities: ['critical'] },
    ];
    const hooks = await Promise.all(
      settings.map((each, i) => stage.destination({ name: `hook ${i}`, concurrency: 1, ...each })),
    );
    await stage.put(2);
    await stage.drop(2);
    await stage.settled();
    expect(hooks.map(({ story }) => story)).to.eql([
      ['raised 2=0', 'resolved 2=0'],
      ['resolved 2=0'],
      ['raised 1=0', 'raised 2=0', 'resolved 2=0'],
      [],
      [],
    ]);
  });

  it('go by the severity of a profile that was deleted before its alerts were routed', async () => {
    const hook = await stage.destination({ severities: ['warning'], enabled: false });
    await stage.put(1);
    await db.sql('DELETE FROM argus.profiles WHERE name = $1', [stage.profile]);
    await db.sync();
    await updateDestination(db.url, 'hook', { enabled: true });
    await stage.settled();
    expect(hook.story).to.eql(['raised 1=0', 'resolved 1=0']);
  });

  it('follow a profile that is renamed', async () => {
    const hook = await stage.destination({ profiles: [stage.profile] });
    await stage.put(1);
    await db.sql(`UPDATE argus.profiles SET name = 'renamed' WHERE name = $1`, [stage.profile]);
    await db.sync();
    await stage.put(1, 2);
    await stage.put(2);
    await stage.settled();
    expect(hook.payloads.map(({ data }) => data.profile)).to.eql([stage.profile, 'renamed', 'renamed']);

    // A new profile with the old name takes its place.
    await db.add(stage.profile, stage.query(), {});
    await stage.put(3);
    await stage.settled();
    expect(hook.payloads.slice(3).map(({ data }) => data.profile)).to.eql([stage.profile]);
  });

  it('are not sent again when the connection that would record them is cut', async () => {
    db.expects(LOST_CONNECTION);
    const [hook, editor] = [await stage.destination(), await db.connect()];
    hook.respond = (response, request) =>
      editor
        .query(`BEGIN; UPDATE argus.destinations SET hold = '0' WHERE name = 'hook'`)
        .then(() => accept(response, request));
    await stage.put(1);
    await eventually(
      async () =>
        expect(
          await db.sql(`
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE datname = current_database() AND wait_event_type = 'Lock' AND query ~ 'record_round'`),
        ).not.to.be.empty,
    );
    await editor.query('COMMIT');
    await stage.settled();
    expect(hook.story).to.eql(['raised 1=0']);
  });

  it('retry a refused message under one id, and hold back only the later ones of its alert', async () => {
    db.expects(/HTTP 500/);
    const hook = await stage.destination();
    hook.respond = (response, { body }) => response.writeHead(JSON.parse(body).data.data.id === 1 ? 500 : 200).end();
    await stage.put(1);
    await stage.drop(1);
    await stage.put(2);
    await stage.settled();
    expect(new Set(hook.story)).to.eql(new Set(['raised 1=0', 'raised 2=0']));
    expect(await status()).to.include({ state: 'failing', pending: 2 });
    expect(await db.sql('SELECT undelivered::int, failing_destinations::int FROM argus.health')).to.eql([
      { undelivered: 2, failing_destinations: 1 },
    ]);
    await refusal(removeDestination(db.url, 'hook'), /yet to be delivered: 2/);

    hook.respond = accept;
    await eventually(async () => expect(await status()).to.include({ state: 'ok', pending: 0 }));
    expect(hook.story.slice(-2)).to.eql(['raised 1=0', 'resolved 1=0']);
    const ids = hook.requests
      .filter((_, i) => hook.story[i] === 'raised 1=0')
      .map(({ headers }) => headers['webhook-id']);
    const attempts = (await listAttempts(db.url)).filter(({ messageId }) => messageId === ids[0]);
    expect(attempts.map(({ error }) => error)).to.eql([
      null,
      ...ids.slice(1).map(() => 'HTTP 500 Internal Server Error'),
    ]);
  });

  it('go on with an alert when its refused message is deleted', async () => {
    db.expects(/HTTP 400/);
    const hook = await stage.destination();
    hook.respond = (response, { body }) => response.writeHead(body.includes('alert.raised') ? 400 : 200).end();
    await stage.put(1);
    await stage.drop(1);
    await stage.settled();
    await db.sql(`DELETE FROM argus.deliveries WHERE kind = 'raised'`);
    await eventually(() => expect(hook.story).to.include('resolved 1=0'));
  });

  for (const [form, value] of [
    ['seconds', () => '3600'],
    ['a date', () => new Date(Date.now() + 3_600_000).toUTCString()],
  ] as const) {
    it(`leave a destination alone for a Retry-After in ${form}`, async () => {
      db.expects(/HTTP 429/);
      const hook = await stage.destination();
      hook.respond = (response) => response.writeHead(429, { 'retry-after': value() }).end();
      await stage.put(1);
      await stage.settled();
      await stage.put(2);
      await eventually(async () => expect((await status()).pending).to.equal(2));
      expect((await status()).pausedUntil!.getTime() - hook.requests[0].at).to.be.within(3_590_000, 3_700_000);
      expect(hook.story).to.eql(['raised 1=0']);
      hook.respond = accept;
      await retryDestination(db.url, 'hook');
      await stage.settled();
      expect(hook.story.slice(1)).to.have.members(['raised 1=0', 'raised 2=0']);
    });
  }

  it('disable a destination that is gone, and lose nothing by it', async () => {
    db.expects(/HTTP 410/);
    const hook = await stage.destination();
    hook.respond = (response) => response.writeHead(410).end();
    await stage.put(1);
    await stage.settled();
    await stage.put(2);
    expect(await status()).to.include({ state: 'disabled', error: 'HTTP 410 Gone', pending: 1, unread: 1 });
    const next = await stage.receiver();
    await updateDestination(db.url, 'hook', { url: next.url, enabled: true });
    await stage.settled();
    expect([hook.story, next.story.sort()]).to.eql([['raised 1=0'], ['raised 1=0', 'raised 2=0']]);
  });

  it('follow no redirect, give up on silence, and read only so much of a reply', async () => {
    const [hook, elsewhere] = [await stage.destination(), await stage.receiver()];
    hook.respond = (response) => response.writeHead(307, { location: elsewhere.url }).end();
    expect((await testDestination(db.url, 'hook')).error).to.match(/HTTP 307.*not followed/);
    expect(elsewhere.requests).to.eql([]);
    hook.respond = (response) => response.writeHead(200).write(Buffer.alloc(1_000_000));
    expect(await testDestination(db.url, 'hook')).to.eql({ status: 200, error: null });
    hook.respond = () => undefined;
    await updateDestination(db.url, 'hook', { timeout: '50 ms' });
    expect(await testDestination(db.url, 'hook')).to.eql({ status: null, error: 'no answer within 0.05 s' });
  });

  it('are not held up by destinations that hang, and nor is sync', async () => {
    const hanging = await Promise.all(
      [1, 2, 3, 4, 5, 6].map((i) => stage.destination({ name: `hanging ${i}`, timeout: '5 minutes' })),
    );
    for (const receiver of hanging) receiver.respond = () => undefined;
    const hook = await stage.destination();
    await stage.put(0);
    await Promise.all(hanging.map((receiver) => receiver.received(1)));
    await stage.putMany(1, 2500);
    await hook.received(2501);
    expect(new Set(hook.story).size).to.equal(2501);
  });

  it('wait out a dead receiver, and show its address to nobody', async () => {
    db.expects(/ECONNREFUSED/);
    const lines: string[] = [];
    await db.stop();
    await db.start({ logger: db.logger(lines) });
    const [hook, ann] = [await stage.destination({ profiles: ['ann', stage.profile] }), await stage.analyst('ann')];
    hook.stop();
    await stage.putMany(1, 50);
    await stage.settled();
    const seen = [
      await listAttempts(ann.url),
      await listDestinations(ann.url),
      await ann.sql('TABLE argus.deliveries'),
    ];
    expect(JSON.stringify(await listAttempts(db.url)) + lines.join()).to.match(/ECONNREFUSED.*ECONNREFUSED/s);
    expect(JSON.stringify([seen, lines, await listAttempts(db.url)])).not.to.match(/s3cret|whsec|127\.0\.0\.1/);
    expect(await ann.sql('SELECT profile, count(*)::int FROM argus.deliveries GROUP BY 1')).to.eql([
      { profile: 'ann', count: 50 },
    ]);
    await refusal(ann.sql('TABLE argus.destinations'), /permission denied/);
    await refusal(addDestination(ann.url, { name: 'mine', url: hook.url }), /permission denied/);
    await refusal(testDestination(ann.url, 'hook'), /permission denied/);

    const back = await stage.receiver(Number(new URL(hook.url).port));
    await back.received(100);
  });

  it('are sent again, with the same id, after the engine is killed', async () => {
    const engine = new EngineProcess();
    try {
      const hook = await stage.destination();
      hook.respond = () => undefined;
      await db.stop();
      await db.sql('INSERT INTO t VALUES ($1, 1, 0)', [stage.profile]);
      await engine.start(db.url);
      await hook.received(1);
      await engine.kill();
      hook.respond = accept;
      await db.start();
      const [first, second] = await hook.received(2);
      expect([second.headers['webhook-id'], second.body]).to.eql([first.headers['webhook-id'], first.body]);
    } finally {
      await engine.kill();
    }
  });

  it('are delivered by an engine that only catches up and stops', async () => {
    const hook = await stage.destination();
    await db.stop();
    await db.sql('INSERT INTO t VALUES ($1, 1, 0)', [stage.profile]);
    await (await db.start()).sync();
    await db.stop();
    expect(hook.story).to.eql(['raised 1=0']);
  });

  it("give Slack users' text as text", async () => {
    const hook = await stage.destination({ kind: 'slack' });
    await stage.put(1, '9007199254740993', '<!channel> & @here\nnext');
    await stage.put(1, 1, 'x'.repeat(10_000));
    await stage.drop(1);
    await stage.settled();
    const [{ id }] = await db.alerts(stage.profile);
    expect(hook.payloads).to.have.length(2);
    expect(hook.payloads[0]).to.include({
      mrkdwn: false,
      text:
        `[warning] ${stage.profile}: alert ${id} raised\nv: 9007199254740993, id: 1, note: ` +
        `&lt;!channel&gt; &amp; ` +
        `@\u200bhere next`,
    });
    expect(hook.payloads[1].text).to.include('resolved').and.have.length.below(4000);
  });

  it('refuse a faulty destination without quoting it', async () => {
    const url = `${(await stage.receiver()).url}/s3cret`;
    const faults: [object, RegExp][] = [
      [{ url: 's3cret' }, /URL must start/],
      [{ secret: 's3cret' }, /secret must be/],
      [{ kind: 'mail' }, /kind must be/],
      [{ name: null }, /name must/],
      [{ headers: { a: 's3cret\r\nb: c' } }, /headers must/],
      [{ headers: { 'Webhook-Id': 'x' } }, /headers must/],
      [{ events: ['opened'] }, /events must/],
      [{ kind: 'alertmanager', labels: { 'a-b': 'c' } }, /labels must/],
      [{ kind: 'alertmanager', storm: 5 }, /no summaries/],
      [{ hold: '-1s' }, /hold and cooldown/],
      [{ timeout: '0' }, /timeout must/],
      [{ profiles: [] }, /empty list/],
    ];
    for (const [fault, message] of faults) {
      const error = await refusal(addDestination(db.url, { name: 'bad', url, ...fault }), message);
      expect(JSON.stringify({ ...error, message: error.message })).not.to.include('s3cret');
    }
  });
});
