import { expect } from 'chai';
import { eventually } from '../tools/wait.js';
import { chain, useConsole, type Visitor } from './fixture.js';

describe("the console's views", () => {
  const world = useConsole();
  const { db } = world;
  let analyst: Visitor;
  let reader: Visitor;

  before(async () => {
    [analyst, reader] = [await world.visitor('analyst', 'analyst'), await world.visitor('reader', 'reader')];
    await db.add('secret_chain', chain(123456), { backfill: true, severity: 'high' });
    await db.add('secret_large', 'SELECT id, amount, memo FROM wires WHERE amount > 100', {
      backfill: true,
      severity: 'low',
    });
    await db.add(
      'secret_rerun',
      `WITH RECURSIVE r AS (SELECT id FROM wires WHERE id = 1 UNION SELECT w.id FROM wires w JOIN r ON w.sender = r.id)
       SELECT id FROM r WHERE id < 3`,
    );
    await db.sync();
    expect(await analyst.status('profile', { name: 'mine', query: chain(900000), severity: 'high' })).to.equal(204);
    await db.sync();
    // Leaps in the ids spread the alerts over many blocks.
    for (let batch = 0; batch < 4; batch++) {
      await db.sql(`SELECT setval('argus_private.alert_id', ${batch * 130_000 + 49_990});
        INSERT INTO wires SELECT n, n, n + 1, 1000000 + n, 'Memo "' || n % 7 || '" 100%'
        FROM generate_series(${batch * 40 + 1}, ${batch * 40 + 40}) AS n`);
      await db.sync();
    }
    await db.sql('DELETE FROM wires WHERE id % 5 = 0');
    await db.sync();
    await db.sql(
      `SELECT argus.acknowledge(id) FROM argus.alerts WHERE id % 3 = 0;
       SELECT argus.close(id, 'fine'), argus.assign(id, 'desk') FROM argus.alerts WHERE id % 7 = 0`,
    );
  });

  it('pages through exactly the alerts that the role and the filter select', async () => {
    const filters = [
      [{}, 'true'],
      [{ state: 'open' }, 'resolved_at IS NULL'],
      [{ state: 'resolved', profile: 'mine' }, `resolved_at IS NOT NULL AND profile = 'mine'`],
      [{ profile: 'secret_large' }, `profile = 'secret_large'`],
      [{ severity: 'high', triage: 'new' }, `profile IN ('mine', 'secret_chain') AND id % 3 > 0 AND id % 7 > 0`],
      [{ triage: 'acknowledged' }, 'id % 3 = 0 AND id % 7 > 0'],
      [{ assignee: 'desk' }, 'id % 7 = 0'],
      [{ search: 'memo "3" 100%' }, `data ->> 'memo' LIKE 'Memo "3"%'`],
      [{ search: 'T_CHAIN' }, `profile = 'secret_chain'`],
    ] as const;
    for (const visitor of [world.installer, analyst, reader]) {
      const oracle = await db.connect(visitor.role);
      for (const [filter, condition] of filters) {
        const ids = [];
        for (let before = ''; before !== null;) {
          const { alerts, next } = await visitor.get('alerts', { ...filter, before, limit: '70' });
          ids.push(...alerts.map(({ id }) => id));
          before = next;
        }
        expect(ids, condition).to.eql(
          (await oracle.query(`SELECT id FROM argus.alerts WHERE ${condition} ORDER BY id DESC`)).rows.map(
            ({ id }) => id,
          ),
        );
        if (visitor !== analyst) expect(ids, condition).not.to.be.empty;
      }
    }
  });

  it('counts each alert once in the chart', async () => {
    await db.sql(`UPDATE argus.alerts SET raised_at = raised_at - interval '2 days' WHERE id < 50010`);
    const since = String(Math.floor(Date.now() / 1000) - 86_400);
    for (const [visitor, profile, condition] of [
      [world.installer, '', 'true'],
      [world.installer, 'secret_large', `profile = 'secret_large'`],
      [analyst, '', `profile = 'mine'`],
    ] as const) {
      let total = 0;
      for (
        let block = { first: '', counts: [] };
        block;
        block = await visitor.get('activity', { profile, since, seconds: '900', before: block.first })
      ) {
        for (const [, alerts] of block.counts) total += alerts;
      }
      expect(await db.sql(`SELECT count(*)::integer FROM argus.alerts WHERE id >= 50010 AND ${condition}`)).to.eql([
        { count: total },
      ]);
    }
  });

  it('draws the running network for readers, with what is shared, stored and inferred', async () => {
    const { nodes, drawn, isRunning } = await reader.get('network');
    expect({ drawn, isRunning }).to.eql({ drawn: 3, isRunning: true });
    expect(nodes.find(({ role }) => role === 'table')).to.include({ title: 'table public.wires', profiles: 3 });
    expect(
      nodes
        .filter(({ role, profiles }) => role === 'stored' && profiles === 2)
        .flatMap(({ stored }) => stored.map(({ size }) => size.bytes > 0)),
    ).to.eql([true, true]);
    expect(nodes.flatMap(({ inferred }) => inferred).join()).to.include('b.amount >');
    expect((await reader.get('network', { profile: 'secret_large' })).nodes[1].details).to.include('amount > 100');
    expect(await reader.get('network', { profile: 'secret_rerun' }))
      .to.deep.include({ nodes: [] })
      .and.have.property('absence')
      .that.includes('outside the network');
  });

  it("shows an analyst nothing of others', though their profiles share nodes", async () => {
    expect(JSON.stringify(await reader.get('network', { profile: 'mine' }))).to.include('123456');
    const paths = [
      'overview',
      'alerts',
      'profiles',
      'profiles?order=cost',
      'network',
      'network?profile=mine',
      'profile?name=mine',
      'tables',
    ];
    for (const path of paths)
      expect(await (await analyst.request(path)).text(), path).not.to.match(/secret|123456|61728|"low"|"message"/);
    const { nodes } = await analyst.get('network');
    expect(nodes.map(({ profiles }) => profiles)).to.eql([1, 1, 1, 1, 1]);
    expect(nodes.at(-1).inferred).to.eql(['b.amount > 450000']);
    expect((await analyst.get('network', { profile: 'secret_chain' })).absence).to.include('no profile named');

    const [{ id }] = await db.alerts('secret_large');
    expect([
      await analyst.status(`alert?id=${id}`),
      await analyst.status('profile?name=secret_large'),
      await analyst.status('triage', { action: 'note', ids: [id], text: 'x' }),
    ]).to.eql([404, 404, 404]);
    expect(await analyst.status('switch', { action: 'pause', names: ['secret_large'] })).to.equal(404);
    expect(await reader.status('switch', { action: 'pause', names: ['secret_large'] })).to.equal(403);
    expect(
      await (await db.connect(analyst.role)).query('SELECT argus.network(NULL, 10)').then(String, String),
    ).to.include('permission denied');
  });

  it('lists profiles with their open alerts, and shares out all of the time that the lanes took', async () => {
    const { total, profiles } = await world.installer.get('profiles', { order: 'open', search: 'SECRET' });
    expect(total).to.equal(3);
    expect(profiles.map(({ name, openAlerts }) => ({ name, openAlerts }))).to.eql(
      await db.sql(
        `SELECT profile AS name, count(*)::integer AS "openAlerts" FROM argus.alerts
         WHERE resolved_at IS NULL AND profile <> 'mine' GROUP BY 1 ORDER BY 2 DESC`,
      ),
    );
    const [{ count }] = await db.sql(
      `SELECT count(*)::integer FROM argus.alerts
       WHERE profile = 'secret_large' AND raised_at > now() - interval '1 hour'`,
    );
    expect(profiles[0].hours).to.eql([...Array(23).fill(0), count]);

    await eventually(async () => {
      const [{ share }] = await db.sql(`
        SELECT (SELECT date_part('epoch', sum(cost)) * 1000 FROM argus.profile_load WHERE lag IS NOT NULL)
          / sum(argus_private.faded(spent, spent_at)) AS share
        FROM argus_private.costs JOIN argus_private.lanes ON worker = 'lane ' || id`);
      expect(share).to.be.closeTo(1, 0.01);
    });
    await eventually(async () => {
      await db.sql('UPDATE wires SET day = current_date WHERE id = 1');
      await db.sync();
      expect((await world.installer.get('profile', { name: 'secret_rerun' })).cost).to.be.above(0);
    });
  });

  it('gives a row pattern a lag and a cost, and no nodes', async () => {
    const query = `SELECT * FROM wires
       MATCH_RECOGNIZE (ORDER BY id MEASURES a.id AS first PATTERN (a b) DEFINE b AS b.amount < a.amount)`;
    expect(await analyst.status('profile', { name: 'fall', query })).to.equal(204);
    await db.sync();
    await db.sql('INSERT INTO wires (id, amount) VALUES (1000, 1)');
    await db.sync();
    const fall = () => analyst.get('profile', { name: 'fall' });
    expect(await fall()).to.include({ state: 'active', lag: 0, openAlerts: 1 });
    await eventually(async () => expect((await fall()).cost).to.be.above(0));
    for (const visitor of [analyst, reader])
      expect((await visitor.get('network', { profile: 'fall' })).absence).to.include('row pattern');
    expect(await analyst.get('network')).to.include({ drawn: 1, profiles: 1 });
  });

  it('shows lag while no engine runs', async () => {
    expect(await analyst.get('profile', { name: 'mine' })).to.include({ lag: 0 });
    await db.stop();
    await db.sql('DELETE FROM wires WHERE id = 2');
    for (const name of ['mine', 'fall']) expect((await analyst.get('profile', { name })).lag).to.be.above(0);
    await eventually(async () => expect(await analyst.get('overview')).to.include({ running: false }));
  });
});
