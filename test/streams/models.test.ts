import { expect } from 'chai';
import { TEST_AGGREGATES, useStreams } from './support.js';

const TOTAL = `
  WINDOW AGGREGATE total(val REAL): REAL {
    TABLE state (tot real);
    INITIALIZE: { INSERT INTO state VALUES (val); }
    ITERATE: { UPDATE state SET tot = tot + val; }
    EXPIRE: { UPDATE state SET tot = tot - oldest().val; }
    /* No TERMINATE state */
  }`;

describe('aggregates in SQL, and models', () => {
  const db = useStreams();

  before(() =>
    db.sql(`
    CREATE TABLE state (tot text); CREATE TABLE t (id serial PRIMARY KEY, k int, v int);
    CREATE TABLE training (id serial PRIMARY KEY, outlook text, temp int, play text);
    CREATE TABLE days (id serial PRIMARY KEY, temp int, outlook text)`),
  );
  afterEach(() => db.sql('DELETE FROM t; DELETE FROM training; DELETE FROM days'));

  it('runs INITIALIZE, ITERATE, EXPIRE and TERMINATE on state tables', async () => {
    await db.execute(TOTAL);
    await db.execute(`-- No EXPIRE, so each window is fed afresh.
      CREATE AGGREGATE tops(v integer): (place bigint, value integer) {
        TABLE seen (x integer);
        INITIALIZE: ITERATE: { IF v > 0 THEN INSERT INTO seen VALUES (v); END IF }
        TERMINATE: { INSERT INTO RETURN SELECT row_number() OVER (ORDER BY x DESC), x FROM seen ORDER BY x DESC
        LIMIT 2 }
      };`);
    const totals = `SELECT id, total(v) OVER (PARTITION BY k ORDER BY id ROWS 5 PRECEDING) AS recent,
         total(v) OVER (ORDER BY id) AS whole FROM t`;
    await db.stream('totals', totals);
    await db.stream('tops', 'SELECT tops(v) OVER (ROWS 149 PRECEDING SLIDE 100) FROM t');
    for (const [from, to] of [
      [1, 3],
      [4, 250],
      [251, 300],
    ]) {
      await db.sql('INSERT INTO t (k, v) SELECT i % 3, abs(i - 130) FROM generate_series($1::int, $2) AS i', [
        from,
        to,
      ]);
      await db.sync();
    }
    expect(await db.output('totals', 'id, recent, whole')).to.deep.equal(
      await db.printed(`${totals.replaceAll('total(', 'sum(')} ORDER BY id`),
    );
    expect((await db.output('tops', 'slide, place, value')).join(' ')).to.equal(
      '1,1,129 1,2,128 2,1,79 2,2,78 3,1,170 3,2,169',
    );

    await db.execute('DROP AGGREGATE total');
    expect(await db.failure('totals')).to.contain('no aggregate named "total"');
    await db.execute(TOTAL.replace('EXPIRE:', 'EXPIRES:'));
    expect(await db.failure('totals'))
      .to.contain('near "expires"')
      .and.contain('line 5');
  });

  it("gives a built-in's name to a definition only in later queries, and knows SQLCODE", async () => {
    await db.stream('earlier', 'SELECT sum(v) OVER () FROM t');
    await db.sync();
    await db.execute(`WINDOW AGGREGATE sum(val int): int {
      TABLE seen (x int);
      INITIALIZE: ITERATE: { UPDATE seen SET x = x WHERE x = val; INSERT INTO seen SELECT val WHERE SQLCODE > 0;
      INSERT INTO RETURN SELECT sum(x) FROM seen } }`);
    await db.stream('later', 'SELECT sum(v) OVER () FROM t');
    await db.sql('INSERT INTO t (v) VALUES (1), (1), (5)');
    expect([await db.column('earlier', 'sum'), await db.column('later', 'sum')]).to.deep.equal([
      ['1', '2', '7'],
      ['1', '1', '6'],
    ]);
  });

  it('refuses a statement that it does not know, or that names nothing', async () => {
    const causes = {
      'SELECT 1': 'does not understand',
      'DROP MODEL TYPE none': 'no model type',
      'RUN none.learn WITH t': 'no model instance',
      'WINDOW AGGREGATE a(v int)': 'syntax error',
      'CREATE MODEL INSTANCE m': 'syntax error',
    };
    for (const [statement, cause] of Object.entries(causes))
      expect(await db.execute(statement).catch((error: Error) => error.message), statement).to.contain(cause);
    await db.execute('drop model instance if exists none;');
  });

  it('learns on one stream and classifies another, in order of arrival even after downtime', async () => {
    await db.execute(`CREATE MODEL TYPE NaiveBayesianClassifier {
      SHAREDTABLES (DescriptorTbl), Learn (UDA naive_bayes, WINDOW TRUE, PARTABLES(), PARAMETERS()),
        Classify (UDA naive_bayes, WINDOW TRUE, PARTABLES(), PARAMETERS()) }`);
    await db.execute('CREATE MODEL INSTANCE Tennis AS NaiveBayesianClassifier');
    const teach = (play: string, times: number) =>
      db.sql(`INSERT INTO training (outlook, temp, play) SELECT 'sunny', 20, $1 FROM generate_series(1, $2)`, [
        play,
        times,
      ]);
    const ask = () => db.sql("INSERT INTO days (outlook, temp) VALUES ('sunny', 20)");
    await teach('yes', 3);
    await db.execute('RUN Tennis.Classify WITH days');
    await db.sync();
    expect(await db.streamStatus('tennis_classify')).to.include({ state: 'pending' });
    await db.execute('RUN Tennis.Learn WITH training');
    await ask();
    expect(await db.column('tennis_classify', 'predicted')).to.deep.equal(['yes']);

    await db.stop();
    for (const [play, times] of [
      ['no', 10],
      ['yes', 30],
    ] as const)
      await ask().then(() => teach(play, times));
    await ask();
    await db.start({ aggregates: TEST_AGGREGATES });
    expect(await db.column('tennis_classify', 'predicted')).to.deep.equal(['yes', 'yes', 'no', 'yes']);

    const [scores] = await db.sql(
      `SELECT avg((predicted = play)::int)::float8 AS accuracy FROM argus_streams.tennis_learn`,
    );
    const [model] = await db.sql('SELECT * FROM argus.models');
    expect(model).to.include({ name: 'tennis', aggregate: 'naive_bayes', rows: '43', tested: '42', baseline: 40 / 42 });
    expect(model.accuracy).to.be.closeTo(scores.accuracy as number, 1e-12);
    expect(await db.sql('SELECT FROM argus.model_contents')).to.not.be.empty;

    await db.execute('DROP MODEL INSTANCE Tennis');
    expect(await db.sql('SELECT FROM argus.streams UNION ALL SELECT FROM argus.models')).to.be.empty;
  });

  it('shares tables between the tasks of a model written in SQL', async () => {
    await db.execute(`WINDOW AGGREGATE remember(outlook text, play text): integer {
      TABLE votes (sky text, answer text); ITERATE: { INSERT INTO votes VALUES (outlook, play);
      INSERT INTO RETURN SELECT count(*) FROM votes } }`);
    await db.execute(
      `WINDOW AGGREGATE recall(outlook text): text { ITERATE: { INSERT INTO RETURN
       SELECT mode() WITHIN GROUP (ORDER BY answer) FROM votes WHERE sky = outlook } }`,
    );
    await db.execute('CREATE MODEL TYPE voting { SHAREDTABLES (votes), learn (UDA remember), classify (UDA recall) }');
    await db.execute('CREATE MODEL INSTANCE poll AS voting');
    await db.sql(
      "INSERT INTO training (outlook, play) VALUES ('rain', 'yes'), ('rain', 'yes'), ('rain', 'no'), ('sunny', 'yes')",
    );
    await db.execute('RUN poll.learn WITH training (outlook, play) OVER (ROWS 1 PRECEDING)');
    await db.execute('RUN poll.classify WITH days AS answers');
    await db.sql("INSERT INTO days (outlook) VALUES ('rain'), ('snow'), ('sunny')");
    expect(await db.column('answers', 'classify')).to.deep.equal(['no', null, 'yes']);
  });
});
