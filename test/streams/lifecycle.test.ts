import { expect } from 'chai';
import { eventually } from '../tools/wait.js';
import { TEST_AGGREGATES, useStreams } from './support.js';

const refusal = (attempt: Promise<unknown>) =>
  attempt.then(
    () => expect.fail('it was accepted'),
    (error: Error) => error.message,
  );

describe('streams', () => {
  const db = useStreams();
  let tables = 0;
  const add = (...values: number[]) => db.sql('INSERT INTO t (v) SELECT unnest($1::int[])', [values]);
  const SUMS = 'SELECT v, sum(v) OVER () AS total FROM t';

  beforeEach(() =>
    db.sql(
      `CREATE SCHEMA s${++tables}; SET search_path = s${tables}; CREATE TABLE t (id serial PRIMARY KEY, k int, v int)`,
    ),
  );

  it('sees each inserted row once, from its own commit on, with or without an engine', async () => {
    await add(3, 1, 2);
    await db.stop();
    await db.stream('sums', SUMS);
    await db.stream('filled', 'SELECT v, sum(v) OVER (ORDER BY v DESC) AS total FROM t', { backfill: true });
    await add(10, 20);
    await db.sql(
      `UPDATE t SET v = v + 100; DELETE FROM t WHERE v IN (101, 110);
       INSERT INTO t (id, v) VALUES (1, 0), (50, 5) ON CONFLICT (id) DO UPDATE SET v = 7`,
    );
    await db.sql('BEGIN; INSERT INTO t (v) VALUES (999); ROLLBACK');
    await db.start({ aggregates: TEST_AGGREGATES });
    expect(await db.column('sums', 'total')).to.deep.equal(['10', '30', '35']);
    expect(await db.column('filled', 'v')).to.deep.equal(['3', '2', '1', '10', '20', '5']);
  });

  it("keeps the order of a statement's rows, even if it is too large for one batch", async () => {
    await db.sql('ALTER TABLE t ADD pad text');
    await db.stream(
      'steps',
      "SELECT v - lag(v) OVER () AS step, string_agg(pad, '') OVER (ROWS 400 PRECEDING) IS NULL AS empty FROM t",
    );
    await db.sql(
      `INSERT INTO t (k, v, pad) SELECT i, i, CASE WHEN i < 50 THEN repeat('x', abs(hashint4(i) % 1900)) END
       FROM generate_series(1, 6000) AS i`,
    );
    expect(new Set(await db.column('steps', 'step'))).to.deep.equal(new Set([null, '1']));
  });

  it('has sync cover streams on streams, and the profiles on those', async () => {
    await db.sql(`INSERT INTO argus.streams (name, query)
      VALUES ('third', 'SELECT *, max(twice) OVER () FROM argus_streams.second'),
      ('second', 'SELECT 2 * total AS twice FROM argus_streams.first'), ('first', '${SUMS}')`);
    await add(1, 2);
    expect(await db.column('third', 'max')).to.deep.equal(['2', '6']);
    await db.add('large', 'SELECT twice FROM argus_streams.third WHERE twice > 10', {});
    await add(3);
    await db.sync();
    expect((await db.alerts('large')).map(({ data }) => data)).to.deep.equal([{ twice: 12 }]);
    expect(
      await refusal(
        db.sql("UPDATE argus.streams SET query = 'SELECT twice FROM argus_streams.third' WHERE name = 'first'"),
      ),
    ).to.contain('its own output');
  });

  it('keeps the rows of a paused stream out of the log, and counts those past the limit', async () => {
    await db.stream('sums', SUMS);
    await add(1);
    await db.sync();
    await db.sql('UPDATE argus.streams SET enabled = false');
    await add(2, 3);
    await db.sync();
    expect(await db.streamStatus('sums')).to.include({ state: 'paused', backlog_rows: '2', lost_rows: '0' });
    await eventually(async () => expect(await db.sql('SELECT FROM argus_private.batches')).to.be.empty);
    await db.sql('UPDATE argus_private.stream_runs SET backlog_bytes = (SELECT max_backlog FROM argus.settings)');
    await add(100);
    await db.sync();
    await db.sql('UPDATE argus.streams SET enabled = true');
    await add(4);
    expect(await db.column('sums', 'total')).to.deep.equal(['1', '3', '6', '10']);
    expect(await db.streamStatus('sums')).to.include({ backlog_rows: '0', lost_rows: '1' });
  });

  it('fails only the stream whose aggregate throws or hangs, and loses no row when it is mended', async () => {
    await db.sql("UPDATE argus.settings SET max_step_time = '1 s'");
    for (const name of ['thrower', 'sleeper', 'tally'])
      await db.stream(name, `SELECT v, ${name}(v) OVER () AS n FROM t`);
    await add(1, -1, 2);
    expect(await db.failure('thrower')).to.contain('a negative value');
    expect(await db.failure('sleeper')).to.contain('max_step_time');
    await db.sql('UPDATE argus.settings SET max_step_time = DEFAULT');
    expect(await db.column('tally', 'n')).to.deep.equal(['1', '2', '3']);
    await db.sql("UPDATE argus.streams SET query = query || ' WHERE v > 0' WHERE name <> 'tally'");
    for (const name of ['thrower', 'sleeper']) expect(await db.column(name, 'v')).to.deep.equal(['1', '2']);
  });

  it('fails an aggregate in SQL that loops', async () => {
    await db.execute(
      `WINDOW AGGREGATE spin(v int): int { ITERATE: { WHILE v < 0 LOOP PERFORM pg_sleep(0.1); END LOOP;
       INSERT INTO RETURN VALUES (v) } }`,
    );
    await db.stream('spinning', 'SELECT spin(v) OVER () FROM t');
    await db.stream('sums', SUMS);
    await db.sync();
    await db.sql("UPDATE argus.settings SET max_step_time = '1 s'");
    await add(-1);
    expect(await db.failure('spinning')).to.contain('max_step_time');
    await db.sql('UPDATE argus.settings SET max_step_time = DEFAULT');
    expect(await db.column('sums', 'total')).to.deep.equal(['-1']);
  });

  it('follows migrations, and catches up once a missing table is back', async () => {
    await db.sql('CREATE TABLE factors AS SELECT 2 AS factor');
    await db.stream('sums', 'SELECT t.*, sum(v * factor) OVER () AS total FROM t, factors');
    await add(1);
    await db.sync();
    await db.sql("ALTER TABLE factors RENAME TO away; ALTER TABLE t ADD note text DEFAULT 'new'");
    expect(await db.failure('sums')).to.contain('factors');
    expect(await db.sql('SELECT active_streams, failed_streams FROM argus.health')).to.deep.equal([
      { active_streams: '0', failed_streams: '1' },
    ]);
    await add(2);
    await db.sql("ALTER TABLE away RENAME TO factors; UPDATE argus.streams SET name = 'Renamed sums'");
    expect(await db.output('Renamed sums', 'total, note')).to.deep.equal([
      ['2', null],
      ['6', 'new'],
    ]);
    await db.sql('DELETE FROM argus.streams');
    await db.sync();
    expect(
      await db.sql(
        "SELECT FROM pg_tables WHERE schemaname = 'argus_streams' UNION ALL SELECT FROM argus_private.stream_states",
      ),
    ).to.be.empty;
    await eventually(async () => expect(await db.sql('SELECT FROM argus_private.sources')).to.be.empty);
  });

  it('loses no row or value when columns are dropped and retyped with no engine running', async () => {
    db.expects('schema', 'gap');
    await db.sql(`
      CREATE TABLE changing (v int, day date, junk text); CREATE TABLE whole (LIKE changing) PARTITION BY LIST (day);
      CREATE TABLE part PARTITION OF whole DEFAULT`);
    // A partition is captured by row, and a plain table by statement.
    for (const table of ['changing', 'part']) await db.stream(table, `SELECT day, sum(v) OVER () FROM ${table}`);
    await db.add('odd', 'SELECT v FROM changing WHERE v IS NULL OR v % 2 = 1');
    await db.sync();
    await db.stop();
    for (const table of ['changing', 'whole']) {
      const insert = async (v: number) =>
        expect(
          await db.sql(
            `SET LOCAL DateStyle = 'SQL, DMY'; INSERT INTO ${table} (v, day) VALUES (${v}, '2025-03-0${v}');
             SHOW DateStyle`,
          ),
        ).to.deep.equal([{ DateStyle: 'SQL, DMY' }]);
      await insert(1).then(() => db.sql(`ALTER TABLE ${table} DROP junk`));
      await insert(2).then(() => db.sql(`ALTER TABLE ${table} ALTER v TYPE bigint`));
      await insert(3);
    }
    await db.start({ aggregates: TEST_AGGREGATES });
    for (const table of ['changing', 'part'])
      expect((await db.output(table, 'day, sum')).join(' ')).to.equal('2025-03-01,1 2025-03-02,3 2025-03-03,6');
    expect(await db.difference('odd', 'SELECT v FROM changing WHERE v IS NULL OR v % 2 = 1')).to.equal(undefined);
  });

  it('keeps the values of waiting rows when their column is renamed', async () => {
    db.expects('gap');
    await db.stream('sums', SUMS, { enabled: false });
    await add(1);
    await db.sync();
    await db.sql('INSERT INTO t (v) VALUES (2); ALTER TABLE t RENAME v TO w; INSERT INTO t (w) VALUES (4)');
    await db.sync();
    await db.sql('ALTER TABLE t RENAME w TO x; INSERT INTO t (x) VALUES (8), (NULL)');
    await db.sql("UPDATE argus.streams SET enabled = true, query = 'SELECT sum(x) OVER () AS total FROM t'");
    expect(await db.column('sums', 'total')).to.deep.equal(['1', '3', '7', '15', '15']);
  });

  it('keeps the waiting rows of a table that is swapped for another, and shows the gap', async () => {
    await db.stream('sums', SUMS);
    await db.sync();
    await db.sql('BEGIN; INSERT INTO t (v) VALUES (1); ALTER TABLE t RENAME TO old; CREATE TABLE t (v int); COMMIT');
    await db.sync();
    await add(2);
    expect(await db.column('sums', 'total')).to.deep.equal(['1', '3']);
    expect((await db.streamStatus('sums')).gaps).to.equal('1');
  });

  it('keeps the order of rows that fill holes in the log', async () => {
    await db.sql('ALTER TABLE t ADD pad text');
    await db.stream('steps', 'SELECT v - lag(v) OVER () AS step FROM t');
    const fill = (from: number) =>
      db
        .sql(
          `INSERT INTO t (v, pad) SELECT i, repeat('x', abs(hashint4(i) % 1900))
           FROM generate_series(${from}, ${from + 999}) AS i`,
        )
        .then(() => db.sync());
    await fill(1);
    await eventually(async () => expect(await db.sql('SELECT FROM argus_private.batches')).to.be.empty);
    await db.sql(
      `VACUUM ${(await db.sql("SELECT 'argus_private.log_' || source AS log FROM argus_private.stream_runs"))[0].log}`,
    );
    await fill(1001);
    expect(new Set(await db.column('steps', 'step'))).to.deep.equal(new Set([null, '1']));
  });

  it(
    'journals small batches of a large state, ' + 'and keeps partitions past the memory limit in the database',
    async () => {
      await db.sql('UPDATE argus.settings SET max_stream_memory = 200000');
      await db.stream('large', 'SELECT k, tally(v, ballast => 10000) OVER (PARTITION BY k) AS n FROM t');
      const snapshots = () =>
        db.sql('SELECT hash, xmin::text FROM argus_private.stream_states WHERE entry = 0 ORDER BY hash');
      const round = () =>
        db.sql('INSERT INTO t (k, v) SELECT i, 1 FROM generate_series(1, 40) AS i').then(() => db.sync());
      await round();
      const first = await snapshots();
      await round().then(round);
      expect(await snapshots())
        .to.have.length(40)
        .and.deep.equal(first);
      expect((await db.column('large', 'n')).slice(80)).to.deep.equal(Array(40).fill('3'));
      await db.stream('huge', 'SELECT tally(v, 100000) OVER () FROM t', { backfill: true });
      expect(await db.failure('huge')).to.contain('max_stream_memory');
      await db.sql('UPDATE argus.settings SET max_stream_memory = DEFAULT');
    },
  );

  it('keeps one row for each key and partition of a keyed result', async () => {
    await db.stream('latest', 'SELECT k, latest(v % 10, nullif(v / 10, 0)) OVER (PARTITION BY k) FROM t');
    await db.sql('INSERT INTO t (k, v) VALUES (1, 11), (2, 21), (1, 12), (1, 31)');
    await db.sync();
    await db.sql('INSERT INTO t (k, v) VALUES (1, 2), (2, 51)');
    expect(await db.output('latest')).to.deep.equal([
      ['4', '1', '1', '3'],
      ['6', '2', '1', '5'],
    ]);
  });

  it('deletes output past its retention, and sheds load only when told to', async () => {
    await db.stream('brief', SUMS, { retention: '10 ms' });
    await db.stream('shedding', SUMS, { shed_after: '1 microsecond' });
    await db.sql('INSERT INTO t (v) SELECT generate_series(1, 2000)');
    const kept = (await db.output('shedding')).length;
    expect(kept).to.be.within(1, 100);
    expect(await db.streamStatus('shedding')).to.include({ shed_rows: String(2000 - kept), sampling: 11 / 1024 });
    expect(await db.streamStatus('brief')).to.include({ shed_rows: '0', sampling: null, rows_out: '2000' });
    await eventually(async () => expect(await db.output('brief')).to.be.empty);
  });

  it("runs with its owner's rights, under row security, and shows its output to no other analyst", async () => {
    const [ann, bob, reader] = await Promise.all(
      ['ann', 'bob', 'reader'].map((name) => db.createRole(`${db.name}_${name}`)),
    );
    await db.sql(`
      SELECT argus.grant_analyst('${ann}'), argus.grant_analyst('${bob}');
      GRANT USAGE, CREATE ON SCHEMA s${tables} TO ${ann}; GRANT SELECT (id, v) ON t TO ${ann};
      ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t TO ${ann} USING (t.k = 1);
      INSERT INTO t (k, v) VALUES (1, 1), (2, 0)`);
    const [asAnn, asBob, asReader] = await Promise.all([ann, bob, reader].map((role) => db.connect(role)));
    await asAnn.query(
      `SET search_path = s${tables};
       CREATE FUNCTION who(bigint) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN current_user; END'`,
    );
    await db.stream(
      'hers',
      'SELECT 10 / v AS tenth, who(v) AS before, who(sum(v) OVER ()) AS after FROM t',
      { backfill: true },
      asAnn,
    );
    await db.stream('secret', 'SELECT sum(k) OVER () FROM t', {}, asAnn);
    expect(await refusal(db.stream('his', `SELECT v FROM s${tables}.t`, {}, asBob))).to.contain('permission denied');
    await db.sql('INSERT INTO t (k, v) VALUES (2, 0), (1, 2)');
    expect(await db.output('hers', 'tenth, before, after')).to.deep.equal([
      ['10', ann, ann],
      ['5', ann, ann],
    ]);
    expect(await db.failure('secret')).to.contain('permission denied');

    await db.sql(`SELECT argus.grant_reader('${reader}')`);
    for (const client of [asAnn, asReader])
      expect((await client.query('TABLE argus_streams.hers')).rowCount).to.equal(2);
    expect(await refusal(asBob.query('TABLE argus_streams.hers'))).to.contain('permission denied');
    expect((await asBob.query('TABLE argus.stream_status')).rows).to.be.empty;
    await db.sql(
      `SELECT argus.revoke_reader('${reader}'); REVOKE SELECT (v) ON t FROM ${ann}; INSERT INTO t (k, v) VALUES (1, 5)`,
    );
    expect(await refusal(asReader.query('TABLE argus_streams.hers'))).to.contain('permission denied');
    expect(await db.failure('hers')).to.contain('permission denied');
    await db.sql(`GRANT SELECT (v) ON t TO ${ann}`);
    expect(await db.column('hers', 'tenth')).to.deep.equal(['10', '5', '2']);
  });

  it('names the cause of a bad query, and where it is', async () => {
    db.expects(/^a stream failed \(stream: bad\d+,/);
    const atOnce = {
      'SELECT v FROM missing': 'does not exist',
      'DELETE FROM t': 'one SELECT',
      'SELECT 1': 'no table',
      'SELECT v FROM argus_streams.none': 'does not exist',
    };
    for (const [query, cause] of Object.entries(atOnce))
      expect(await refusal(db.stream('bad', query)), query).to.contain(cause);
    const later = Object.entries({
      'SELECT v,\n  sum(v) OVER (ROWS 3 PRECEEDING) FROM t': 'syntax error at or near "PRECEEDING" (line 2, column 23)',
      'SELECT nothing(v) OVER () FROM t': 'no aggregate named "nothing"',
      'SELECT sum(w) OVER () FROM t': 'column "w" does not exist',
      'SELECT tally(v) FROM t': 'add OVER ()',
      'SELECT count(*) FROM t': 'add OVER ()',
      'SELECT k FROM t GROUP BY k': 'PARTITION BY',
      'SELECT tally(v, balast => 1) OVER () FROM t': 'its options are ballast (line 1, column 8)',
      'SELECT tally(v, -1) OVER () FROM t': 'at least 0',
      'SELECT tally(v, ballast => k) OVER () FROM t': 'must be a constant',
      'SELECT tally(v::text) OVER () FROM t': 'needs a number',
      'SELECT sum(v) OVER (SLIDE 0) FROM t': 'positive whole number',
      'SELECT sum(v) OVER (ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM t': 'ends at the current row',
      "SELECT sum(v) OVER (RANGE '1 hour' PRECEDING) FROM t": 'needs ORDER BY',
      'SELECT sum(v) OVER (SLIDE 2), avg(v) OVER () FROM t': 'same SLIDE',
      'SELECT sum(v) OVER (), sum(k) OVER () FROM t': 'two columns named "sum"',
      'SELECT array_agg(v) OVER () FROM t': 'bound that',
      'SELECT v + random() FROM t': 'volatile',
      'SELECT v FROM t; DROP TABLE t': 'one SELECT',
      'SELECT n FROM (SELECT max(v) AS n FROM t) q': 'needs a window',
    });
    for (const [i, [query]] of later.entries()) await db.stream(`bad${i}`, query);
    await db.sync();
    for (const [i, [query, cause]] of later.entries())
      expect((await db.streamStatus(`bad${i}`)).error, query).to.contain(cause);
  });
});
