import { expect } from 'chai';
import { followBuild } from '../../src/cli/workflow/follow-build.js';
import { overgrownTables } from '../../src/upkeep/overgrowth.js';
import type { Lane } from '../../src/work/lanes/lane.js';
import { expectAgreement, expectFailure, expectOpen } from '../tools/expectations.js';
import { useSharedEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

const HIGHEST = 'SELECT k, max(v) AS top FROM t GROUP BY k';
const WRITES = `
  UPDATE t SET v = -v WHERE id % 7 = 0; UPDATE t SET id = id + 5000 WHERE id % 11 = 0; DELETE FROM t WHERE id > 5900;
  INSERT INTO t VALUES (0, 99, 1); DELETE FROM u WHERE id % 3 = 0`;

const QUERIES = {
  filter: 'SELECT id, v FROM t WHERE v % 5 = 0',
  highest: HIGHEST,
  total: 'SELECT count(*) AS n, sum(v) AS total FROM t',
  floats: 'SELECT k, sum(v::float8) AS total FROM t GROUP BY k',
  join: 'SELECT t.id, u.v FROM t JOIN u ON u.id = t.k WHERE t.v > 500',
  twice: 'SELECT a.id FROM t a JOIN t b ON b.id = a.v + 1 WHERE a.k = 3',
  absence: 'SELECT id FROM t WHERE v < 200 AND NOT EXISTS (SELECT FROM u WHERE u.k = t.k)',
  union: 'SELECT k, count(*) AS n FROM (SELECT k FROM t UNION ALL SELECT k FROM u) AS x GROUP BY k',
  window: 'SELECT id FROM (SELECT id, rank() OVER (PARTITION BY k ORDER BY v) AS r FROM t) AS x WHERE r = 2',
  top: 'SELECT id, v FROM t ORDER BY v DESC LIMIT 3',
};

describe('a build in pieces', () => {
  const db = useSharedEngine();
  beforeEach(() =>
    db.sql(`UPDATE argus_private.engine SET piece_rows = 150;
      UPDATE argus.settings SET max_build_time = DEFAULT, max_state_rows = DEFAULT;
      INSERT INTO t SELECT i, i % 20, i FROM generate_series(1, 1000) i;
      INSERT INTO u SELECT i, i, i FROM generate_series(1, 15) i; ANALYZE t, u`),
  );
  const builds = () => db.sql<{ lane: number; progress: number }>('SELECT lane, progress FROM argus_private.builds');

  /** Holds the build up at its first checkpoint past some progress, until what it returns is called. */
  async function holdAt(progress: number) {
    const holder = await db.connect();
    await holder.query('SELECT pg_advisory_lock(7)');
    await db.sql(`
      CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN NEW; END';
      CREATE OR REPLACE TRIGGER hold BEFORE UPDATE OF checkpoint ON argus_private.builds
        FOR EACH ROW WHEN (OLD.progress > ${progress}) EXECUTE FUNCTION wait()`);
    return {
      reached: () => eventually(async () => expect((await builds())[0]?.progress).to.be.above(progress)),
      release: () => holder.end(),
    };
  }

  it('gives the result as of its start, whatever has been written since', async () => {
    await db.stop();
    for (const [name, query] of Object.entries(QUERIES)) await db.add(name, query);
    const atStart = new Map<string, unknown[]>();
    for (const [name, query] of Object.entries(QUERIES))
      atStart.set(
        name,
        (await db.sql(`SELECT to_jsonb(q) AS data FROM (${query}) q`)).map(({ data }) => data),
      );
    await db.sql(WRITES);
    await db.start();
    for (const [name, query] of Object.entries(QUERIES)) {
      await expectAgreement(db, name, query);
      expect(await db.status(name)).to.include({ strategy: 'incremental', repairs: '0', progress: null });
      const events = await db.events(name);
      const first = events.filter(({ at }) => +at === +events[0].at).map(({ data }) => data);
      expect(first, name).to.have.deep.members(atStart.get(name)!);
    }
  });

  it('cuts by a key of several columns, and takes a table with no key whole', async () => {
    await db.sql(`CREATE TABLE keyed (a text, b date, v int, PRIMARY KEY (a, b)); CREATE TABLE keyless AS TABLE t;
      INSERT INTO keyed SELECT 'it''s ' || k, date '2020-01-01' + id, v FROM t`);
    await db.add('keyed', 'SELECT a, sum(v) AS total FROM keyed GROUP BY a');
    await db.add('keyless', 'SELECT k, min(v) AS least FROM keyless GROUP BY k');
    await db.sql(`UPDATE keyed SET b = b - 2000 WHERE v % 2 = 0; DELETE FROM keyless WHERE v < 10`);
    for (const name of ['keyed', 'keyless']) await expectAgreement(db, name);
  });

  it('shows its progress, and goes on after a restart and writes', async () => {
    const hold = await holdAt(0.1);
    await db.add('resumed', `${HIGHEST} HAVING max(v) > 990`, {});
    await hold.reached();
    const [{ lane, progress }] = await builds();
    expect(await db.status('resumed')).to.include({ state: 'pending', progress });
    await db.stop();
    await db.sql('UPDATE t SET v = 2000 WHERE id IN (1, 990); DELETE FROM t WHERE id = 999');
    await db.start();
    const following = followBuild(await db.connect(), 'resumed');
    await hold.release();
    await following;
    await expectOpen(db, 'resumed', [
      { k: 1, top: 2000 },
      { k: 10, top: 2000 },
    ]);
    expect(await db.sql('SELECT id FROM argus_private.lanes')).to.eql([{ id: lane }]);
  });

  it('gives way to a migration, and begins again on the new table', async () => {
    db.expects('schema', 'gap', /not captured/);
    const hold = await holdAt(0.1);
    await db.add('migrated', HIGHEST);
    await hold.reached();
    await db.sql('ALTER TABLE t ALTER v TYPE bigint USING v + 1');
    await hold.release();
    await expectAgreement(db, 'migrated');
    expect(await db.status('migrated')).to.include({ strategy: 'incremental' });
  });

  it('leaves nothing behind when its profile is deleted', async () => {
    const hold = await holdAt(0.1);
    await db.add('deleted', HIGHEST);
    await hold.reached();
    await db.sql('DELETE FROM argus.profiles');
    await db.sync();
    await hold.release();
    expect(await builds()).to.eql([]);
    expect(await db.sql(`SELECT relname FROM pg_class WHERE relname ~ '^state_\\d'`)).to.eql([]);
  });

  it('is allowed state in proportion to its tables', async () => {
    await db.sql('UPDATE argus_private.engine SET piece_rows = 20; UPDATE argus.settings SET max_state_rows = 300');
    await db.add('large', HIGHEST);
    await expectAgreement(db, 'large');
    const [{ sources, tables }] = await db.sql<{ sources: number[]; tables: string[] }>(
      `SELECT sources, array_agg(body #>> '{}') AS tables
       FROM argus_private.lanes l JOIN argus_private.parts ON lane = l.id AND kind = 'table' GROUP BY 1`,
    );
    const lane = { sources, layout: { parts: { table: new Map(tables.entries()) } } } as unknown as Lane;
    expect(await overgrownTables(await db.connect(), [lane], 300)).to.eql([]);
    expect(await overgrownTables(await db.connect(), [lane], 100)).to.have.length(1);
    await db.add('series', 'SELECT k, max(v + i) AS top FROM t, generate_series(1, 1000) i GROUP BY k');
    await expectFailure(db, 'series', /max_state_rows/);
  });

  it('fails a runaway query at its first piece', async () => {
    await db.sql(`UPDATE argus.settings SET max_build_time = '300 ms'`);
    await db.add('runaway', 'SELECT a.id FROM t a, t b, t c WHERE a.v + b.v + c.v < 0');
    await expectFailure(db, 'runaway', /time limit of 0.3 s.*max_build_time/);
  });
});
