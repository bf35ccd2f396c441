// Partitions long enough for many checkpoints, and inputs of every kind.
// OFFSET 0 makes a twin of each profile that is matched whole every time.
import { expect } from 'chai';
import { createDatabase, type Database } from '../support/database.js';
import { Random } from '../tools/random.js';
import { eventually } from '../tools/wait.js';

const CLAUSES = [
  'MEASURES FIRST(n) AS lo, LAST(n) AS hi PATTERN (a b{2,} c) DEFINE b AS v < PREV(v), c AS v > PREV(v, 3)',
  'MEASURES FIRST(n) AS lo, SUM(v) AS total, MATCH_NUMBER() AS number PATTERN (a+) DEFINE a AS v > 0',
  `MEASURES FIRST(n) AS lo, COUNT(*) AS length PATTERN (a x*? b) WITHIN 3000
   DEFINE a AS v < 5 AND n % 7 = 0, b AS v = 99 AND NEXT(v) > 60`,
  `MEASURES a.n AS lo, COUNT(*) AS length AFTER MATCH SKIP TO LAST b PATTERN (a x* b)
   DEFINE a AS v = 1, x AS v <> a.v, b AS md5(a.n || '' || b.n) < 'c'`,
  'MEASURES FIRST(n) AS lo, COUNT(*) AS length PATTERN (^ a+ $)',
];

const INPUTS: Record<string, [columns: string, input: string, order: string]> = {
  'an integer key': ['id bigserial PRIMARY KEY', 'SELECT * FROM %t', 'n'],
  'no key, in the order of text': [
    'id bigserial',
    "SELECT k::numeric AS k, n, v, to_char(n, '0000000') AS s FROM %t WHERE v <> 50",
    'n, s',
  ],
  'a join': [
    'id uuid PRIMARY KEY DEFAULT gen_random_uuid()',
    'SELECT name AS k, n, v + bonus AS v FROM %t JOIN kinds USING (k)',
    'n',
  ],
};

describe('feeds', () => {
  let db: Database;
  const count = async (from: string) =>
    (await db.sql<{ n: number }>(`SELECT count(*)::integer AS n FROM ${from}`))[0].n;
  const open = async (name: string) =>
    (
      await db.sql(`SELECT data FROM argus.alerts WHERE profile = $1 AND resolved_at IS NULL ORDER BY data`, [name])
    ).map(({ data }) => data);
  after(() => db.close());
  before(async () => {
    db = await createDatabase();
    await db.sql(
      `CREATE TABLE kinds (k int PRIMARY KEY, name text, bonus int);
       INSERT INTO kinds VALUES (0, 'even', 0), (1, 'odd', 0)`,
    );
    await db.start();
  });
  afterEach(() => db.sql('DELETE FROM argus.profiles').then(() => db.sync()));

  for (const [t, [title, [key, input, order]]] of Object.entries(INPUTS).entries()) {
    it(`repairs long partitions of ${title}`, async () => {
      const [random, table] = [new Random(t), `t${t}`];
      const rows = (from: number, to: number, step: number) =>
        `INSERT INTO ${table} (k, n, v) SELECT n / 10 % 2, n, abs(hashint4(n)) % 100
         FROM generate_series(${from}, ${to}, ${step}) n`;
      await db.sql(`CREATE TABLE ${table} (${key}, k int, n int, v int); ${rows(10, 50_000, 10)}`);
      for (const [i, clause] of CLAUSES.entries()) {
        for (const [name, limit] of [
          ['kept', ''],
          ['whole', 'OFFSET 0'],
        ]) {
          await db.add(
            `${name}${i}`,
            `SELECT * FROM (${input.replace('%t', table)} ${limit}) r
             MATCH_RECOGNIZE (PARTITION BY k ORDER BY ${order} ${clause})`,
          );
        }
      }
      for (let round = 1, last = 50_000; round <= 6; round++) {
        const at = () => random.between(0, last / 10) * 10;
        await db.sql(
          [
            rows(last + 10, (last += random.pick([10, 900, 3000])), 10),
            [at()].map((n) => rows(n + round, n + round + random.pick([0, 9000]), 10))[0],
            `UPDATE ${table} SET v = ${random.pick([0, 1, 99])} WHERE n IN (${at()}, ${at()})`,
            [at()].map(
              (n) => `DELETE FROM ${table} WHERE n BETWEEN ${round === 3 ? 0 : n} AND ${round === 3 ? 20_000 : n + 10}`,
            )[0],
            ...(round === 4 ? ['UPDATE kinds SET bonus = 1 - bonus WHERE k = 1'] : []),
          ].join('; '),
        );
        if (round === 5) await db.stop().then(() => db.start());
        await db.sync();
        for (const i of CLAUSES.keys()) {
          expect(
            [await db.status(`kept${i}`), await db.status(`whole${i}`)].map(({ error, strategy }) => error ?? strategy),
          ).to.eql(['incremental', 'rerun']);
          expect(await open(`kept${i}`), `round ${round}, clause ${i}`).to.eql(await open(`whole${i}`)).and.not.be
            .empty;
        }
      }
    });
  }

  it('come to share one read when patterns are added one by one, with no alert disturbed', async () => {
    await db.sql('CREATE TABLE s (id int PRIMARY KEY, v int, w int); INSERT INTO s VALUES (1, 1, 1), (2, 2, 2)');
    for (const [i, column] of ['v', 'w', 'v', 'w'].entries()) {
      await db.add(
        `s${i}`,
        `SELECT * FROM s
         MATCH_RECOGNIZE (ORDER BY id MEASURES a.id AS id PATTERN (a) DEFINE a AS ${column} > ${i % 2})`,
        { backfill: i < 2 },
      );
      await db.sync();
    }
    await eventually(async () => expect(await count('argus_private.feeds')).to.equal(1));
    await db.sql('INSERT INTO s VALUES (3, 3, 3)');
    await db.sync();
    for (const [i, events] of [3, 2, 1, 1].entries()) expect(await db.events(`s${i}`)).to.have.length(events);
  });

  it('keep no matcher state for keys that have finished, and nothing once their profiles are gone', async () => {
    await db.sql('CREATE TABLE f (id serial PRIMARY KEY, k int, v int)');
    await db.add(
      'f',
      'SELECT * FROM f MATCH_RECOGNIZE (PARTITION BY k ORDER BY id PATTERN (a b) DEFINE a AS v = 1, b AS v = 2)',
    );
    const waiting = async (v: number) => {
      await db.sql('INSERT INTO f (k, v) SELECT k, $1 FROM generate_series(1, 2000) k', [v]);
      await db.sync();
      return count(`argus_private.feed_chunks WHERE checkpoint <> '[]'`);
    };
    expect([await waiting(1), await waiting(2), (await open('f')).length]).to.eql([2000, 0, 2000]);
    await db.sql('DELETE FROM argus.profiles');
    await db.sync();
    await eventually(async () => {
      for (const table of ['feeds', 'feed_members', 'feed_chunks', 'translations', 'sources'])
        expect(await count(`argus_private.${table}`), table).to.equal(0);
    });
  });

  it('take linear time where matches overlap, or a sum never ends one', async () => {
    await db.sql(
      `CREATE TABLE o (id int PRIMARY KEY, v int);
       INSERT INTO o SELECT n, 1 + (n > 11000)::int FROM generate_series(1, 12000) n`,
    );
    await db.add(
      'overlap',
      `SELECT * FROM o
       MATCH_RECOGNIZE (ORDER BY id MEASURES FIRST(id) AS lo, LAST(a.id) AS turn, COUNT(*) AS n, SUM(b.v) AS total
      AFTER MATCH SKIP TO NEXT ROW PATTERN (a+ b+) DEFINE a AS v = 1, b AS v = 2)`,
    );
    await db.add(
      'endless',
      'SELECT * FROM o MATCH_RECOGNIZE (ORDER BY id PATTERN (a+ b) DEFINE b AS v = 3 AND SUM(a.v) > 100)',
    );
    await db.sync();
    expect(
      await db.difference(
        'overlap',
        'SELECT id AS lo, 11000 AS turn, 12001 - id AS n, 2000 AS total FROM o WHERE v = 1',
      ),
    ).to.equal(undefined);
    expect((await db.status('endless')).error).to.equal(null);
  });

  it('take linear time where a count or a sum decides a long match', async () => {
    await db.sql(
      `CREATE TABLE l (id int PRIMARY KEY, v int);
       INSERT INTO l SELECT n, (n = 30000)::int + 1 FROM generate_series(1, 30000) n`,
    );
    const pattern = (test: string) =>
      `SELECT * FROM l
       MATCH_RECOGNIZE (ORDER BY id MEASURES COUNT(*) AS n PATTERN (a+ b) DEFINE a AS v = 1, b AS ${test})`;
    await db.add('count', pattern('v = 3 AND COUNT(a.*) >= 5'));
    await db.add('sum', pattern('v = 2 AND SUM(a.v) > 100'));
    await db.sync();
    expect([(await db.status('count')).error, await open('count'), await open('sum')]).to.eql([
      null,
      [],
      [{ n: 30000 }],
    ]);
  });
});
