import { expect } from 'chai';
import {
  acknowledge,
  assign,
  close,
  listAlerts,
  note,
  reopen,
  saveProfile,
  showAlert,
  triageHistory,
} from '../../src/profiles/index.js';
import { failure, rows, useTeam } from './support.js';

const QUERY = 'SELECT id, v FROM t WHERE v > 10';

describe('triage', () => {
  const team = useTeam('CREATE TABLE t (id bigint PRIMARY KEY, v int)');
  const { db } = team;
  let added = 0;
  before(async () => {
    await db.start();
    await saveProfile(team.ann, { name: 'large', query: QUERY, severity: 'high' });
  });

  async function raise(row: string | number = ++added) {
    await db.sql('INSERT INTO t VALUES ($1, 50)', [row]);
    await db.sync();
    return (await listAlerts(team.ann, { limit: 1 }))[0].id;
  }
  const listed = async (filter = {}) => (await listAlerts(team.ann, filter)).map(({ id }) => id);

  it('keeps the state and the history, and drops what changes nothing', async () => {
    const id = await raise();
    await reopen(team.ann, id);
    expect(await rows(team.ann, 'TABLE argus.triage')).to.eql([]);
    await acknowledge(team.ann, id);
    await acknowledge(team.ann, [id, id]);
    await assign(team.installer, id, 'desk');
    await note(team.ann, id, "it's odd");
    await close(team.ann, id, 'known');
    expect(await showAlert(team.ann, id)).to.include({
      state: 'closed',
      assignee: 'desk',
      reason: 'known',
      notes: 1,
      severity: 'high',
    });
    expect([
      await listed(),
      await listed({ state: 'closed' }),
      await listed({ all: true, assignee: 'desk', severity: 'HIGH' }),
    ]).to.eql([[], [id], [id]]);
    expect((await failure(acknowledge(team.ann, id))).message).to.include('is closed');
    await reopen(team.ann, id);
    await assign(team.ann, id, null);
    expect(await showAlert(team.ann, id)).to.include({ state: 'new', assignee: null, reason: null });
    const ann = `${db.name}_ann`;
    expect((await triageHistory(team.reader, id)).map(({ action, detail, actor }) => [action, detail, actor])).to.eql([
      ['acknowledged', null, ann],
      ['assigned', 'desk', db.name],
      ['noted', "it's odd", ann],
      ['closed', 'known', ann],
      ['reopened', null, ann],
      ['assigned', null, ann],
    ]);
  });

  it('leaves a closed alert to follow its row, even while the closing is uncommitted', async () => {
    const id = await raise();
    await team.ann.query(`BEGIN; SELECT argus.close(${id}, 'known')`);
    await db.sql('UPDATE t SET v = 60 WHERE id = $1', [added]);
    await db.sync();
    await team.ann.query('COMMIT');
    expect(await db.difference('large', QUERY)).to.equal(undefined);
    expect(await showAlert(team.ann, id)).to.nested.include({ state: 'closed', resolvedAt: null, 'data.v': 60 });
  });

  it('refuses empty text, and changes several alerts together or not at all', async () => {
    const id = await raise();
    expect((await failure(close(team.ann, id, ' '))).message).to.equal('the reason is empty');
    expect((await failure(note(team.ann, id, 'x'.repeat(100_001)))).code).to.equal('54000');
    expect((await failure(acknowledge(team.ann, [id, 999]))).message).to.include('no alert 999');
    expect(await triageHistory(team.ann, id)).to.eql([]);
  });

  it("is for the profile's owner alone, and records who really acted", async () => {
    const id = await raise();
    await team.ann.query(
      `INSERT INTO argus.triage_events (seq, alert_id, action, actor, login, at)
       VALUES (0, ${id}, 'acknowledged', 'x', 'x', '2000-01-01')`,
    );
    expect(
      await rows(
        team.ann,
        `SELECT actor, login, seq > 0 AND at > '2001-01-01' AS stamped FROM argus.triage_events WHERE alert_id = ${id}`,
      ),
    ).to.eql([{ actor: `${db.name}_ann`, login: `${db.name}_ann`, stamped: true }]);
    expect((await failure(note(team.bob, id, 'x'))).message).to.include('no alert');
    expect(await rows(team.bob, 'SELECT 1 FROM argus.triage UNION ALL SELECT 1 FROM argus.triage_events')).to.eql([]);
    expect((await failure(note(team.reader, id, 'x'))).code).to.equal('42501');
    await db.sql(`SELECT argus.grant_analyst('${db.name}_reader')`);
    expect((await failure(note(team.reader, id, 'x'))).message).to.include('belongs to');
    for (const write of ['DELETE FROM argus.triage_events', "UPDATE argus.triage SET state = 'new'"])
      expect((await failure(team.ann.query(write))).code).to.equal('42501');
  });

  it('shows the version that raised an alert, and ids past 2^53 exactly', async () => {
    const old = await raise();
    await saveProfile(team.ann, { name: 'large', query: QUERY.replace('10', '20') });
    const fresh = await raise('9007199254740993');
    expect((await showAlert(team.ann, old)).version).to.equal(1);
    expect(await showAlert(team.ann, fresh)).to.deep.include({ version: 2, data: { id: '9007199254740993', v: 50 } });
  });

  it('expires with its alert, but not from under someone who is working on it', async () => {
    const [done, busy] = [await raise(), await raise()];
    await acknowledge(team.ann, [done, busy]);
    await db.sql('DELETE FROM t');
    await db.sync();
    await db.stop();
    await team.ann.query(`BEGIN; SELECT argus.note(${busy}, 'late')`);
    await db.sql(`UPDATE argus.settings SET retention = '0'; SET lock_timeout = '1s'`);
    await db.sql('SELECT argus_private.expire_history()');
    await team.ann.query('COMMIT');
    expect(
      await db.sql(
        `SELECT id FROM argus.alerts UNION SELECT alert_id FROM argus.triage
         UNION SELECT alert_id FROM argus.triage_events`,
      ),
    ).to.eql([{ id: busy }]);
  });
});
