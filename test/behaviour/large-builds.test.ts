import { expect } from 'chai';
import { followBuild } from '../../src/cli/workflow/follow-build.js';
import { overgrownTables } from '../../src/upkeep/overgrowth.js';
import type { Lane } from '../../src/work/lanes/lane.js';
import { addBook, bookOf, expectBook, planOf } from '../tools/book.js';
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

/** Each reads a memory by its index. They have NULLs, ties, and partitions both smaller and larger than a piece. */
const PARTITIONED = {
  previous: 'SELECT id, lag(v, 2) OVER (ORDER BY id) AS a, lead(v) OVER (ORDER BY id) AS b FROM t',
  moving:
    'SELECT id, sum(v) OVER (PARTITION BY k % 3 ORDER BY id DESC ROWS BETWEEN 3 PRECEDING AND 2 FOLLOWING) FROM t',
  near: `SELECT id, count(*) OVER (PARTITION BY nullif(k % 3, 1) ORDER BY nullif(v / 9, 5)
           RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING) FROM t`,
  running: 'SELECT id, sum(v) OVER (PARTITION BY least(k, 12) ORDER BY id) FROM t',
  firsts: 'SELECT DISTINCT ON (k % 3) id, v FROM t ORDER BY k % 3, v DESC, id',
  ranked: `SELECT id FROM (SELECT id, rank() OVER (PARTITION BY k::text ORDER BY v / 50) AS r FROM t) AS x
           WHERE r <= 2`,
  listed: `SELECT k, array_agg(id) AS ids FROM t GROUP BY k`,
  means: 'SELECT least(k, 12) AS k, avg(v::float8), count(*), min(v) FROM t GROUP BY 1',
};

const GATED = bookOf(
  'gated',
  ['v <> 1', 'v <> 2 OR k > 0', 'id <> 3', 'v IS NOT NULL', 'v > k'].map(
    (filter, i) => `SELECT id / 7 AS week, count(*) FROM t WHERE ${filter} GROUP BY 1 HAVING count(*) >= ${5 + i / 2}`,
  ),
);

const RISES = `SELECT k, first, last FROM t MATCH_RECOGNIZE (
  PARTITION BY k ORDER BY id MEASURES a.id AS first, b.id AS last AFTER MATCH SKIP TO NEXT ROW
  PATTERN (a b) DEFINE b AS b.v % 3 > a.v % 3)`;
const RISES_IN_SQL = `SELECT k, first, last FROM (
    SELECT k, id AS first, lead(id) OVER w AS last, lead(v) OVER w % 3 > v % 3 AS rises
    FROM t WINDOW w AS (PARTITION BY k ORDER BY id)) AS x
  WHERE rises`;

describe('a build in pieces', () => {
  const db = useSharedEngine();
  beforeEach(() =>
    db.sql(`UPDATE argus_private.engine SET piece_rows = 150;
      UPDATE argus.settings SET max_build_time = DEFAULT, max_state_rows = DEFAULT;
      CREATE TABLE bounds (profiles bigint[], after jsonb);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
        AS $$ BEGIN INSERT INTO bounds VALUES (NEW.profiles, NEW.checkpoint #> '{position, after}'); RETURN NEW; END $$;
      CREATE OR REPLACE TRIGGER note AFTER UPDATE OF checkpoint ON argus_private.builds
        FOR EACH ROW EXECUTE FUNCTION note();
      INSERT INTO t SELECT i, i % 20, i FROM generate_series(1, 1000) i;
      INSERT INTO u SELECT i, i, i FROM generate_series(1, 15) i; ANALYZE t, u`),
  );
  const builds = () => db.sql<{ lane: number; progress: number }>('SELECT lane, progress FROM argus_private.builds');

  /** Where a profile's slices ended, among the bounds of some length. One in a memory's index has two values. */
  async function boundsOf(name: string, length: number) {
    const rows = await db.sql<{ after: string[] }>(
      `SELECT after FROM bounds, argus.profiles p
       WHERE p.name = $1 AND p.id = ANY (profiles) AND jsonb_array_length(after) = $2`,
      [name, length],
    );
    return rows.map(({ after }) => after.join());
  }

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

  it('reads its bounds back as they were, in any date style', async () => {
    await db.sql(`CREATE TABLE readings (at timestamptz PRIMARY KEY);
      INSERT INTO readings SELECT timestamptz '2026-07-01Z' + i * interval '1 s' FROM generate_series(1, 500) i;
      ANALYZE readings`);
    await db.sql(`BEGIN; SET LOCAL TimeZone = 'Europe/Dublin'; SET LOCAL DateStyle = 'SQL, DMY';
      INSERT INTO argus.profiles (name, query, backfill) VALUES ('dublin', 'SELECT count(*) AS n FROM readings', true);
      COMMIT`);
    await expectOpen(db, 'dublin', [{ n: 500 }]);
    expect(await boundsOf('dublin', 1)).to.have.length.above(1);
  });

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

  it('cuts windows, limits and aggregates of floats along their partitions', async () => {
    for (const [name, query] of Object.entries(PARTITIONED)) await db.add(name, query);
    for (const name of Object.keys(PARTITIONED)) {
      await expectAgreement(db, name);
      expect(await boundsOf(name, 2), name).to.have.length.above(3);
    }
  });

  it('cuts a gate', async () => {
    await addBook(db, GATED);
    await expectBook(db, GATED);
    expect(await planOf(db, 'gated_1')).to.match(/n\d+ gate/);
    expect(await boundsOf('gated_1', 2)).to.have.length.above(3);
  });

  it('cuts by a key of several columns', async () => {
    await db.sql(`CREATE TABLE keyed (a text, b date, v int, PRIMARY KEY (a, b));
      INSERT INTO keyed SELECT 'it''s ' || k, date '2020-01-01' + id, v FROM t`);
    await db.add('keyed', 'SELECT a, sum(v) AS total FROM keyed GROUP BY a');
    await db.sql(`UPDATE keyed SET b = b - 2000 WHERE v % 2 = 0`);
    await expectAgreement(db, 'keyed');
  });

  const RESUMED = {
    keyless: { query: 'SELECT k, v FROM bag WHERE v % 5 = 0', oracle: undefined },
    pattern: { query: RISES, oracle: RISES_IN_SQL },
    unnumbered: { query: RISES.replace('FROM t', 'FROM bag'), oracle: RISES_IN_SQL.replace('FROM t', 'FROM bag') },
  };
  for (const [name, { query, oracle = query }] of Object.entries(RESUMED))
    it(`cuts by hashes, and takes no piece twice through a restart and writes: ${name}`, async () => {
      await db.sql('CREATE TABLE bag AS SELECT id, k, v, to_json(v) AS doc FROM t; ANALYZE bag');
      const hold = await holdAt(0.2);
      await db.add(name, query);
      const atStart = await db.sql(`SELECT to_jsonb(q) AS data FROM (${oracle}) q`);
      await hold.reached();
      await db.stop();
      await db.sql(`${WRITES}; ${WRITES.replaceAll(/\bt\b/g, 'bag')}`);
      await db.sql('VACUUM FULL bag');
      await hold.release();
      await db.start();
      await expectAgreement(db, name, oracle);
      const events = await db.events(name);
      const first = events.filter(({ at }) => +at === +events[0].at).map(({ data }) => JSON.stringify(data));
      expect(first).to.have.members(atStart.map(({ data }) => JSON.stringify(data)));
      const bounds = await boundsOf(name, 1);
      expect(bounds).to.have.length.above(4);
      expect(bounds).to.eql([...new Set(bounds)]);
      await db.sql('INSERT INTO t VALUES (7000, 1, 5); INSERT INTO bag VALUES (7000, 1, 5)');
      await expectAgreement(db, name, oracle);
    });

  /** Changes rows in a step with a gap, so that the profiles on `t` are rebuilt from the present. */
  async function makeGap() {
    db.expects('gap', /not captured/);
    await db.sql(`UPDATE t SET v = v + 10;
      SELECT argus_private.log_gap(id) FROM argus_private.sources WHERE relation = 't'::regclass`);
  }

  it('takes up a repair after a restart', async () => {
    await db.add('repaired', HIGHEST);
    await db.sync();
    const hold = await holdAt(0.1);
    await makeGap();
    await hold.reached();
    const [{ lane }] = await builds();
    await db.stop();
    await db.sql('UPDATE t SET v = 2000 WHERE id = 1');
    await hold.release();
    await db.start();
    await expectAgreement(db, 'repaired');
    expect(await db.sql('SELECT id FROM argus_private.lanes')).to.eql([{ id: lane }]);
  });

  it('still raises what a repair owes if its profile is edited meanwhile', async () => {
    await db.add('edited', 'SELECT id FROM t WHERE v > 1008', {});
    await db.sync();
    const hold = await holdAt(0.1);
    await makeGap();
    await hold.reached();
    await db.sql(`UPDATE argus.profiles SET query = 'SELECT id FROM t WHERE v > 1005'`);
    await hold.release();
    await expectOpen(db, 'edited', [{ id: 999 }, { id: 1000 }]);
  });

  it('does not alert on old rows if a gap cuts a first build short', async () => {
    db.expects('schema', /not captured/, /old rows cannot be told from new/);
    const hold = await holdAt(0.1);
    await db.add('cut_short', HIGHEST, {});
    await hold.reached();
    await db.sql('ALTER TABLE t ALTER v TYPE bigint USING v + 1');
    const gaps = `SELECT FROM argus_private.batches JOIN argus_private.sources s ON s.id = source
      WHERE gap = 'g' AND relation = 't'::regclass`;
    await eventually(async () => expect(await db.sql(gaps)).not.to.be.empty);
    await db.sql('INSERT INTO t VALUES (0, 99, 1)');
    await hold.release();
    await expectOpen(db, 'cut_short', [{ k: 99, top: 1 }]);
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

  for (const [kind, query] of Object.entries({ lane: HIGHEST, feed: RISES }))
    it(`leaves nothing of a ${kind} behind when its profile is deleted`, async () => {
      const hold = await holdAt(0.2);
      await db.add(`deleted_${kind}`, query);
      await hold.reached();
      await db.sql('DELETE FROM argus.profiles');
      await db.sync();
      await hold.release();
      expect(await builds()).to.eql([]);
      expect(await db.sql(`SELECT relname FROM pg_class WHERE relname ~ '^state_\\d'`)).to.eql([]);
      expect(await db.sql('SELECT DISTINCT feed FROM argus_private.feed_chunks')).to.eql([]);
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
