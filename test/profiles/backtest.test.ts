import { expect } from 'chai';
import { backtest, saveProfile } from '../../src/profiles/index.js';
import { eventually } from '../tools/wait.js';
import { failure, resultOf, rows, useTeam } from './support.js';

const SCHEMA = `
  CREATE TABLE t (id int PRIMARY KEY, k int, v int, ts timestamptz);
  INSERT INTO t SELECT i, i / 2, i % 1000, timestamptz '2024-03-01 00:00Z' + i * interval '20 seconds'
  FROM generate_series(0, 11999) AS i;
  CREATE TABLE u (id int PRIMARY KEY, k int);
  INSERT INTO u VALUES (1, 1), (2, 2);
  CREATE TABLE nothing (id int, ts date);
  CREATE SCHEMA hidden; CREATE TABLE hidden.secret AS SELECT 1 AS id, date '2024-03-01' AS ts;
  CREATE VIEW shown AS TABLE hidden.secret;
  CREATE FUNCTION slow() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(30) FROM u; RETURN 1; END';
  ANALYZE`;

describe('a backtest', () => {
  const team = useTeam(SCHEMA);
  const { db } = team;
  const run = (query: string, options = {}) => resultOf(team.ann, { query, ...options });
  const raised = async (query: string, options = {}) =>
    (await run(query, { time: 'ts', ...options })).days!.map((day) => day.raised);
  beforeEach(() => team.ann.query('RESET ALL; SET TimeZone = UTC'));

  it('leaves nothing behind, sends nothing, and waits for no writer', async () => {
    const state = () =>
      db.sql(`SELECT (SELECT count(*) FROM pg_class) AS classes, (SELECT count(*) FROM pg_trigger) AS triggers, (
        SELECT count(*) FROM pg_namespace WHERE nspname ~ '^argus') AS schemas,
      (SELECT count(*) FROM argus.profile_versions) AS versions, (SELECT count(*) FROM argus_private.edits) AS edits`);
    const settings = () => rows(team.ann, "SELECT name, setting FROM pg_settings WHERE source = 'session'");
    const before = [await state(), await settings()];
    await team.installer.query('BEGIN; UPDATE t SET v = v WHERE id = 1');
    expect(
      await run('SELECT id FROM t WHERE v = 999 ORDER BY id; -- rare', { samples: 2, time: 'ts' }),
    ).to.deep.include({ count: 12, samples: [{ id: 999 }, { id: 1999 }] });
    await team.installer.query('ROLLBACK');
    expect([await state(), await settings()]).to.eql(before);
  });

  it('refuses what registration or the engine would', async () => {
    expect(await failure(run('SELECT id\nFROM t WHERE w > 1'))).to.include({
      name: 'QueryError',
      line: 2,
      column: 14,
      profile: undefined,
    });
    expect((await failure(run('DELETE FROM t RETURNING id'))).name).to.equal('QueryError');
    expect((await failure(run('SELECT id FROM hidden.secret'))).message).to.include('permission denied');
    expect((await failure(run('SELECT id, 1 / (id - 9000) AS x FROM t'))).message).to.include('division by zero');
    expect((await failure(run('SELECT id, k FROM t', { key: ['k'] }))).message).to.include('duplicate key');
  });

  it('explains a replay that it cannot make', async () => {
    const refusal = (options: object) => failure(run('SELECT id FROM t', options));
    expect((await refusal({ time: 'v' })).hint).to.equal('Choose from public.t.ts.');
    expect((await refusal({ time: 'ts', from: '01/02/2024' })).message).to.include('YYYY-MM-DD');
    expect((await refusal({ time: 'ts', from: '2025-01-01' })).message).to.include('after the last');
    expect((await refusal({ time: 'ts', step: '1 second' })).message).to.include('more than 200000 steps');
    expect((await refusal({ from: '2024-03-01' })).message).to.include('time column');
    expect(await raised('SELECT id FROM nothing')).to.eql([]);
  });

  it("follows the user's time zone, and is silent on what matched before the first day", async () => {
    const query = 'SELECT id FROM t WHERE v = 0';
    expect(await raised(query)).to.eql([5, 4, 3]);
    expect((await run(query, { time: 'TS', from: '2024-03-02', to: '2024-03-02' })).days).to.eql([
      { day: '2024-03-02', raised: 4, resolved: 0, open: 9 },
    ]);
    await team.ann.query("SET TimeZone = 'America/New_York'; SET DateStyle = 'SQL, DMY'");
    expect(await raised(query)).to.eql([1, 5, 4, 2]);
  });

  it('sees short-lived matches with a shorter step, and reports days as it goes', async () => {
    const query = "SELECT id FROM t WHERE v = 0 AND ts > now() - interval '2 hours 1 second'";
    expect(await raised(query)).to.eql([1, 0, 0]);
    const events = [];
    for await (const event of backtest(team.ann, { query, time: 'ts', step: '2 hours' })) events.push(event);
    const parts = events.flatMap((event) =>
      event.type === 'partial' && event.result.days ? [event.result.days.map((day) => day.raised)] : [],
    );
    expect(parts.flat()).to.eql([5, 4, 3]);
    expect(parts.length).to.be.above(1);
    expect(events.at(-2)).to.eql({ type: 'progress', stage: 'replaying', done: 37, total: 37 });
  });

  it('replays a view whose tables the user may not read', async () => {
    const { days, caveats } = await run('SELECT id FROM shown', { time: 'ts' });
    expect(days).to.eql([{ day: '2024-03-01', raised: 1, resolved: 0, open: 1 }]);
    expect(caveats!.join()).to.include('views');
  });

  it('suggests an index until it is there', async () => {
    const advised = async (query: string) => (await run(query)).indexes.map(({ statement }) => statement);
    const join = 'SELECT t.id FROM u JOIN t ON t.k = u.k';
    const rerun = 'WITH RECURSIVE r AS (SELECT id FROM t WHERE v = 7 UNION SELECT id FROM r) TABLE r';
    expect([await advised(join), await advised(rerun), await advised('SELECT id FROM t WHERE v > 7')]).to.eql([
      ['CREATE INDEX CONCURRENTLY ON public.t (k);'],
      ['CREATE INDEX CONCURRENTLY ON public.t (v);'],
      [],
    ]);
    for (const statement of [...(await advised(join)), ...(await advised(rerun))]) await db.sql(statement);
    expect([await advised(join), await advised(rerun)]).to.eql([[], []]);
  });

  it("compares an edit by key, with the profile in its own time zone, and never with another's", async () => {
    await team.ann.query("SET TimeZone = 'America/New_York'");
    await saveProfile(team.ann, {
      name: 'first_day',
      query: "SELECT id, v FROM t WHERE v = 0 AND ts::date = '2024-03-01'",
    });
    await team.ann.query('SET TimeZone = UTC');
    const edit = {
      query: "SELECT id, v + 1 AS v FROM t WHERE v = 0 AND ts::date = '2024-03-01'",
      against: 'first_day',
    };
    expect((await resultOf(team.ann, edit)).difference).to.eql({
      against: 'first_day',
      kept: 4,
      gained: { count: 1, samples: [{ id: 0, v: 1 }] },
      lost: { count: 1, samples: [{ id: 5000, v: 0 }] },
    });
    expect((await failure(resultOf(team.bob, edit))).name).to.equal('NotFoundError');
  });

  it('cancels the running statement on a signal, and leaves the connection usable', async () => {
    const controller = new AbortController();
    const ended = failure(run('SELECT slow() AS s FROM u', { signal: controller.signal }));
    const admin = await db.connect('postgres');
    await eventually(async () =>
      expect(
        await rows(admin, "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"),
      ).to.have.length(1),
    );
    controller.abort();
    expect((await ended).name).to.equal('AbortError');
    expect(await rows(team.ann, 'SHOW transaction_read_only')).to.eql([{ transaction_read_only: 'off' }]);
  });
});
