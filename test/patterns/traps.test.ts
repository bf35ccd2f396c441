import { expect } from 'chai';
import { createDatabase } from '../support/database.js';
import { EngineProcess } from '../tools/engine-process.js';
import { expectOpen, story } from '../tools/expectations.js';
import { TABLES, useSharedEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';
import { append, lettered, register, spans } from './cases.js';

describe('what other pattern engines got wrong', () => {
  const db = useSharedEngine();

  for (const [pattern, letters, times, wanted] of [
    ['((A?){2,} B)', 'abb', 1, '1-2 3-3'],
    ['(A{2})', 'a', 5, '1-2 3-4'],
    ['(A{2000})', 'a', 2000, '1-2000'],
    ['(A+ B)', 'a', 100_000, ''],
    ['(A+ B+ C+ D)', 'abc', 30_000, ''],
  ] as const) {
    it(`${pattern} on ${times} each of ${letters}`, async () => {
      const name = await register(db, lettered(pattern));
      await append(db, letters, times);
      expect(await spans(db, name)).to.equal(wanted);
    });
  }

  it('a reluctant gap within six hours, on 200,000 rows that each start it', async () => {
    await db.sql('CREATE TABLE e (id int, ts timestamptz, v int)');
    const name = await register(
      db,
      `SELECT * FROM e MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS lo, B.id AS hi
      PATTERN (A X*? B) WITHIN INTERVAL '6 hours' DEFINE A AS v = 1, B AS v = 2)`,
    );
    const add = (from: number, to: number, v: number) =>
      db.sql(
        `INSERT INTO e SELECT n, timestamptz '2026-01-01' + n * interval '1 s', ${v}
         FROM generate_series(${from}, ${to}) AS n`,
      );
    await add(1, 200_000, 1);
    expect(await spans(db, name)).to.equal('');
    await add(200_001, 200_001, 2);
    expect(await spans(db, name)).to.equal(`${200_001 - 6 * 3600}-200001`);
  });

  it('100,000 keys that pass WITHIN still take new rows and late ones', async () => {
    await db.sql('CREATE TABLE e (k int, ts int, v int)');
    const name = await register(
      db,
      `SELECT * FROM e MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES A.ts AS lo, B.ts AS hi
      PATTERN (A X*? B) WITHIN 10 DEFINE A AS v = 1, B AS v = 2)`,
    );
    await db.sql(
      'INSERT INTO e SELECT k, ts, v FROM generate_series(1, 100000) AS k, (VALUES (0, 1), (11, 2)) AS r (ts, v)',
    );
    expect(await spans(db, name)).to.equal('');
    await db.sql('INSERT INTO e VALUES (7, 12, 1), (7, 13, 2), (8, 10, 2)');
    expect(await spans(db, name, 'k', 'lo', 'hi')).to.equal('7-12-13 8-0-10');
  });

  it('a running FIRST with an offset sees no later row', async () => {
    await db.sql('INSERT INTO t VALUES (1, 1, 5), (2, 1, 6), (3, 1, 7)');
    const name = await register(
      db,
      `SELECT * FROM t MATCH_RECOGNIZE (ORDER BY id MEASURES FIRST(v, 1) AS second ALL ROWS PER MATCH PATTERN (A+)
                                        DEFINE A AS true)`,
    );
    expect(await spans(db, name, 'id', 'second')).to.equal('1-null 2-6 3-6');
  });

  it('a search too large to finish fails visibly, or finds its match', async () => {
    db.expects(/^a profile failed.*the search needs more than/);
    // Each subset of the 30 powers of two has its own sum, so no two attempts are alike.
    await db.sql(
      'INSERT INTO t SELECT n, 1, 1 << (n - 1) FROM generate_series(1, 30) AS n; INSERT INTO t VALUES (31, 1, -1)',
    );
    const name = await register(
      db,
      `SELECT * FROM t MATCH_RECOGNIZE (ORDER BY id MEASURES FIRST(id) AS lo, LAST(id) AS hi
      PATTERN ((A | B)+ C) DEFINE A AS v > 0, B AS v > 0, C AS v < 0 AND SUM(A.v) = 2)`,
    );
    await db.sync();
    const { state, error } = await db.status(name);
    if (state === 'failed') expect(error).to.match(/limit|too many|bound/i);
    else expect(await spans(db, name)).to.equal('1-31');
  });

  it('an engine killed after each row raises one alert', async () => {
    const own = await createDatabase();
    const engines = Array.from({ length: 4 }, () => new EngineProcess());
    try {
      await own.sql(TABLES);
      await own.install();
      const name = await register(own, lettered('(A B C)'));
      for (const [i, engine] of engines.entries()) {
        await engine.start(own.url);
        await eventually(() => own.sync());
        if (i === 3) break;
        await append(own, 'abc'[i]);
        await engine.kill();
      }
      await expectOpen(own, name, [{ k: 1, lo: 1, hi: 3 }]);
      expect(await story(own, name)).to.eql(['raised']);
    } finally {
      await Promise.all(engines.map((engine) => engine.kill()));
      await own.close();
    }
  });
});
