// What befalls a pattern between its registration and its deletion.
import { expect } from 'chai';
import { expectFailure, story } from '../tools/expectations.js';
import { useSharedEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';
import { append, lettered, register, spans } from './cases.js';

const AB = lettered('(A B+)');
const GROUPED = `${AB.replace('*', 'lo, max(hi) AS hi')} GROUP BY lo`;
const WINDOWED = AB.replace('FROM t', 'FROM (SELECT id, k, max(v) OVER (PARTITION BY id) AS v FROM t)');

describe("a pattern's life", () => {
  const db = useSharedEngine();
  const becomes = (name: string, wanted: string) =>
    eventually(async () => expect(await spans(db, name)).to.equal(wanted));
  const edit = (name: string, column: string, value: unknown) =>
    db.sql(`UPDATE argus.profiles SET ${column} = $2 WHERE name = $1`, [name, value]);
  const feedOf = async (name: string) =>
    (
      await db.sql('SELECT feed FROM argus_private.feed_members JOIN argus.profiles ON id = profile WHERE name = $1', [
        name,
      ])
    )[0].feed;
  const together = (queries: Record<string, string>) =>
    db.sql('INSERT INTO argus.profiles (name, query, backfill) SELECT *, true FROM json_each_text($1)', [queries]);

  it('starts at its own commit with no engine running, and raises the silent rows once backfill is set', async () => {
    await append(db, 'ab');
    await db.stop();
    const names = ['late0', 'late1', 'late2'];
    for (const [i, query] of [AB, GROUPED, WINDOWED].entries()) await db.add(names[i], query, {});
    await append(db, 'bab');
    await db.start();
    for (const name of names) expect(await spans(db, name), name).to.equal('4-5');
    await db.sql('UPDATE argus.profiles SET backfill = true');
    for (const name of names) expect(await spans(db, name), name).to.equal('1-3 4-5');
  });

  it('keeps its alerts through a rename and edits to plain SQL and back, if they have one key', async () => {
    await append(db, 'ab');
    await db.add('before', AB, { backfill: true, key: ['lo'] });
    await db.sync();
    await edit('before', 'name', 'after');
    for (const query of ['SELECT k, id AS lo, 7 AS hi FROM t WHERE v = 1', AB, GROUPED, WINDOWED, AB])
      await edit('after', 'query', query).then(() => db.sync());
    await append(db, 'b');
    await db.sync();
    expect(
      await db.sql("SELECT data -> 'hi' AS hi, resolved_at FROM argus.alerts WHERE profile IN ('before', 'after')"),
    ).to.eql([{ hi: 3, resolved_at: null }]);
    await db.sql('DELETE FROM argus.profiles');
    expect((await story(db, 'after')).at(-1)).to.equal('resolved');
  });

  it('is brought up to date by a sync when it has a timer, and fails on a duplicate key', async () => {
    await db.add('timed', AB, { backfill: true, every: '1 hour' });
    await db.add('keyed', AB, { backfill: true, key: ['k'] });
    await append(db, 'ab');
    expect([await spans(db, 'timed'), await spans(db, 'keyed')]).to.eql(['1-2', '1-2']);
    await append(db, 'ab');
    await expectFailure(db, 'keyed', /key/);
    expect(await spans(db, 'timed')).to.equal('1-2 3-4');
  });

  it('follows DDL and TRUNCATE, and fails alone when a column that only it reads is dropped', async () => {
    db.expects('schema', 'gap');
    await db.sql('ALTER TABLE t ADD w int DEFAULT 1');
    await together({ wide: AB.replace('v = 1', 'v = w'), narrow: AB });
    await append(db, 'ab');
    expect([await spans(db, 'wide'), await spans(db, 'narrow')]).to.eql(['1-2', '1-2']);
    await db.sql('ALTER TABLE t DROP w; INSERT INTO t VALUES (3, 1, 2)');
    await expectFailure(db, 'wide', /"w" does not exist/);
    await becomes('narrow', '1-3');
    await db.sql(
      'ALTER TABLE t ADD w int DEFAULT 1, ALTER v TYPE numeric, DROP CONSTRAINT t_pkey; INSERT INTO t VALUES (4, 1, 2)',
    );
    for (const name of ['wide', 'narrow']) await becomes(name, '1-4');
    await db.sql('TRUNCATE t; INSERT INTO t VALUES (7, 1, 1), (8, 1, 2)');
    for (const name of ['wide', 'narrow']) expect(await spans(db, name)).to.equal('7-8');
    await db.sql('ALTER TABLE t RENAME TO gone');
    db.expectsFailure('wide', /"t" does not exist/);
    await expectFailure(db, 'narrow', /does not exist/);
  });

  it('follows an enum whose label is renamed', async () => {
    db.expects('schema');
    await db.sql(`CREATE TYPE mood AS ENUM ('calm', 'cross'); ALTER TABLE t ADD m mood DEFAULT 'calm'`);
    await append(db, 'ab');
    const name = await register(db, AB.replace('PARTITION BY k', 'PARTITION BY m'));
    await db.sync();
    await db.sql(`ALTER TYPE mood RENAME VALUE 'calm' TO 'still'; INSERT INTO t VALUES (3, 1, 2)`);
    await becomes(name, '1-3');
  });

  it('reads the history of alerts', async () => {
    await db.add('large', 'SELECT id FROM t WHERE v > 10');
    await db.add(
      'flapping',
      `SELECT * FROM (SELECT * FROM argus.alert_events WHERE profile = 'large') MATCH_RECOGNIZE (
      ORDER BY seq MEASURES COUNT(up.*) AS times PATTERN ((up down){2,})
      DEFINE up AS kind = 'raised', down AS kind = 'resolved')`,
    );
    for (const v of [11, 1, 12, 2])
      await db.sql('INSERT INTO t VALUES (1, 1, $1) ON CONFLICT (id) DO UPDATE SET v = $1', [v]).then(() => db.sync());
    await eventually(async () => expect(await spans(db, 'flapping', 'times')).to.equal('2'));
  });

  it('is given a feed of its own once it holds up the others', async () => {
    await db.sql(
      `CREATE SEQUENCE calls; CREATE FUNCTION dawdle(v int) RETURNS boolean IMMUTABLE
       LANGUAGE sql RETURN pg_sleep(2.1 * (nextval('calls') = 1)::int) IS NULL`,
    );
    const costly = lettered('(C)').replace('v = 3', 'v = 3 AND dawdle(v)');
    await together({ costly, cheap: AB });
    await db.sync();
    expect(await feedOf('costly')).to.equal(await feedOf('cheap'));
    await append(db, 'abc');
    expect([await spans(db, 'cheap'), await spans(db, 'costly')]).to.eql(['1-2', '']);
    expect(await feedOf('costly')).to.not.equal(await feedOf('cheap'));
  });

  it('lets go of a table that only a deleted neighbour read', async () => {
    const watched = async () =>
      (await db.sql("SELECT FROM argus_private.sources WHERE relation = 'u'::regclass")).length;
    await together({ joined: `${AB.replace('*', 'lo, hi')} m JOIN u ON u.k = m.k`, grouped: GROUPED });
    await db.sync();
    expect(await watched()).to.equal(1);
    await db.sql("INSERT INTO u VALUES (1, 1, 1); DELETE FROM argus.profiles WHERE name = 'joined'");
    await append(db, 'ab');
    await eventually(async () => expect(await watched()).to.equal(0));
    await append(db, 'b');
    expect(await spans(db, 'grouped')).to.equal('1-3');
  });
});
