import { expect } from 'chai';
import {
  addSilence,
  endSilence,
  listSilences,
  listWithheld,
  removeNoiseRule,
  setNoiseRule,
  updateDestination,
} from '../../src/delivery/index.js';
import { refusal } from '../support/refusal.js';
import { eventually } from '../tools/wait.js';
import { Stage } from './stage.js';

describe('keeping the noise down', () => {
  const stage = new Stage();
  const { db } = stage;

  async function withheld() {
    await stage.settled();
    return (await listWithheld(db.url))
      .map(({ kind, reason, until }) => `${kind} ${until ? 'waits for' : 'lost to'} ${reason}`)
      .sort();
  }

  it('sends nothing of an alert that resolves in its hold, and the latest data of one that outlasts it', async () => {
    const hook = await stage.destination({ hold: '1 hour' });
    await stage.put(1);
    await stage.put(2);
    await stage.drop(1);
    await stage.put(2, 5);
    expect(await withheld()).to.eql(['raised lost to hold', 'raised waits for hold']);
    expect([hook.story, (await db.alerts(stage.profile)).length]).to.eql([[], 2]);
    await updateDestination(db.url, 'hook', { hold: '200 ms' });
    await hook.received(1);
    await stage.put(3);
    await hook.received(2);
    expect(hook.story).to.eql(['raised 2=5', 'raised 3=0']);
    expect(hook.requests[1].at - Date.parse(hook.payloads[1].data.raised_at)).to.be.at.least(200);
  });

  for (const backlog of [false, true]) {
    it(
      `sends a key that flaps once in its cooldown, ` +
        `and at its end if it is open${backlog ? ', from a backlog' : ''}`,
      async () => {
        const hook = await stage.destination({ cooldown: '1 hour', concurrency: 1, enabled: !backlog });
        for (const v of [1, 2, 3]) {
          await stage.put(1, v);
          await stage.drop(1);
        }
        await stage.put(1, 4);
        await stage.put(2);
        await updateDestination(db.url, 'hook', { enabled: true });
        expect(await withheld()).to.eql([
          'raised lost to cooldown',
          'raised lost to cooldown',
          'raised waits for cooldown',
        ]);
        expect(hook.story).to.have.members(['raised 1=1', 'resolved 1=1', 'raised 2=0']);
        await updateDestination(db.url, 'hook', { cooldown: '100 ms' });
        await hook.received(4);
        expect(hook.story[3]).to.equal('raised 1=4');
      },
    );
  }

  it('sends what is still open when the last silence ends', async () => {
    const hook = await stage.destination({ concurrency: 1 });
    await stage.put(1);
    await stage.put(2);
    const first = await addSilence(db.url, { profile: stage.profile, duration: '1 hour' });
    await stage.put(1, 7);
    await stage.drop(2);
    await stage.put(3);
    await stage.put(4);
    await stage.drop(4);
    expect(await withheld()).to.eql([
      'raised lost to silence',
      'raised waits for silence',
      'updated waits for silence',
    ]);

    const second = await addSilence(db.url, { profile: 'scene_*', duration: '1 hour' });
    await db.sql('DELETE FROM argus.silences WHERE id = $1', [first.id]);
    await eventually(async () =>
      expect((await listWithheld(db.url)).filter(({ until }) => until).map(({ silenceId }) => silenceId)).to.eql([
        second.id,
        second.id,
      ]),
    );
    expect(hook.story).to.eql(['raised 1=0', 'raised 2=0', 'resolved 2=0']);
    await db.sql(`UPDATE argus.silences SET ends_at = now() + '100 ms'`);
    await hook.received(5);
    expect(hook.story.slice(3)).to.eql(['updated 1=7', 'raised 3=0']);
    expect(await listSilences(db.url)).to.eql([]);
  });

  it('silences only the rows that match, and only from its start', async () => {
    const hook = await stage.destination({ concurrency: 1 });
    await addSilence(db.url, { profile: stage.profile, duration: '1 hour', match: '{"v": 9007199254740993}' });
    await addSilence(db.url, {
      profile: stage.profile,
      duration: '1 hour',
      startsAt: new Date(Date.now() + 3_600_000),
    });
    await stage.put(1, '9007199254740993');
    await stage.put(2, '9007199254740992');
    expect(await withheld()).to.eql(['raised waits for silence']);
    expect(hook.payloads.map(({ data }) => data.data.id)).to.eql([2]);
  });

  it('keeps a profile quiet through a rename, by its old name or its new one', async () => {
    const hook = await stage.destination();
    await setNoiseRule(db.url, stage.profile, { hold: '1 hour' });
    await stage.put(1);
    await db.sql(`UPDATE argus.profiles SET name = 'moved' WHERE name = $1`, [stage.profile]);
    await stage.put(2);
    expect(await withheld()).to.eql(['raised waits for hold', 'raised waits for hold']);
    await addSilence(db.url, { profile: 'moved', duration: '1 hour' });
    await removeNoiseRule(db.url, stage.profile);
    await eventually(async () =>
      expect(await withheld()).to.eql(['raised waits for silence', 'raised waits for silence']),
    );
    expect(hook.story).to.eql([]);
  });

  it("lets analysts quieten their own profiles, and nobody else's", async () => {
    const [hook, ann, bob] = [await stage.destination(), await stage.analyst('ann'), await stage.analyst('bob')];
    await refusal(addSilence(ann.url, { profile: 'bob', duration: '1h' }), /no profile named "bob"/);
    await refusal(setNoiseRule(ann.url, 'bob', { hold: '1h' }), /no profile named "bob"/);
    await refusal(
      ann.sql(`INSERT INTO argus.silences (profile, ends_at, owner) VALUES ('*', now(), '${bob.role}')`),
      /row-level security/,
    );
    await refusal(ann.sql(`INSERT INTO argus.silences (profile, ends_at) VALUES ('*', 'infinity')`), /silence_expires/);
    const { id } = await addSilence(ann.url, { profile: '*', duration: '1h' });
    await setNoiseRule(bob.url, '*', { hold: '1h' });
    expect(await setNoiseRule(bob.url, '*', { cooldown: '1m' })).to.include({ hold: '01:00:00', cooldown: '00:01:00' });
    await refusal(endSilence(bob.url, id), /no silence/);
    await setNoiseRule(db.url, '*', { storm: 5 });
    await removeNoiseRule(db.url, '*');
    await stage.put(1);
    await stage.settled();
    const heard = () => hook.payloads.map(({ data }) => data.profile);
    expect(heard()).to.eql([stage.profile]);
    expect(await ann.sql('SELECT profile, reason FROM argus.withheld')).to.eql([{ profile: 'ann', reason: 'silence' }]);
    await endSilence(ann.url, id);
    await hook.received(2);
    await removeNoiseRule(bob.url, '*');
    await hook.received(3);
    expect(heard()).to.eql([stage.profile, 'ann', 'bob']);
  });

  it('sends one summary for a backfill, and gathers the rest of a storm into the next', async () => {
    await db.sql(`INSERT INTO t SELECT 'old', id, 0 FROM generate_series(1, 4500) AS id`);
    const [hook, slack] = [
      await stage.destination({ storm: 3 }),
      await stage.destination({ name: 'chat', kind: 'slack' }),
    ];
    await stage.destination({ name: 'all', kind: 'slack', storm: 0, enabled: false });
    expect(await db.sql(`SELECT storm FROM argus.destinations WHERE kind = 'slack' ORDER BY name`)).to.eql([
      { storm: null },
      { storm: 20 },
    ]);
    await db.add('backfilled', stage.query('old'));
    await stage.putMany(1, 3);
    await stage.settled();
    const summaries = () => hook.payloads.filter(({ type }) => type === 'alert.summary').map(({ data }) => data);
    expect(hook.requests).to.have.length(4);
    expect(summaries()[0])
      .to.include({ profile: 'backfilled', raised: 4500, resolved: 0 })
      .and.have.property('sample')
      .of.length(5);
    expect(slack.payloads.map(({ text }) => text.split('\n')[0]))
      .to.have.length(4)
      .and.include('backfilled: 4,500 raised');
    expect(
      await db.sql('SELECT count(*)::int FROM argus.withheld WHERE summary_id = $1', [summaries()[0].delivery_id]),
    ).to.eql([{ count: 4500 }]);

    await db.sql(`DELETE FROM t WHERE scene = 'old' AND id <= 10`);
    await db.sync();
    await stage.settled();
    await db.sql(`INSERT INTO t VALUES ('old', 0, 0)`);
    await db.sync();
    await stage.settled();
    expect(hook.requests).to.have.length(4);
    await db.sql(`UPDATE argus.deliveries SET due_at = now() WHERE due_at IS NOT NULL; NOTIFY argus_delivery`);
    await hook.received(5);
    expect(summaries()[1]).to.include({ raised: 1, resolved: 10 });
  });
});
