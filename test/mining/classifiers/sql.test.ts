// The classifiers, clusterers and itemset miners through SQL and a real engine.
// They share one, since starting it is most of the time.
import { expect } from 'chai';
import { useStreams } from '../../streams/support.js';
import { examplesOf } from '../../tools/examples.js';
import { NAMES } from './support.js';

const examples = (page: string) => examplesOf(`docs/${page}.md`, 'sql').flatMap(({ text }) => text.split('\n\n'));

describe('mining through SQL', () => {
  const db = useStreams();
  const follow = async (page: string) => {
    for (const statement of examples(page)) await db.sql(statement);
  };
  const alerts = async (profile: string) => (await db.alerts(profile)).map(({ data }) => data);

  it('classifies as the docs say, and alerts on a surprise', async () => {
    await follow('classifiers');
    await db.sql(`INSERT INTO readings (class, price, demand, region)
      SELECT CASE WHEN (i % 2 = 0) <> (i = 700) THEN 'down' ELSE 'up' END, i % 2 * 50 + i % 7, i % 5, 'r' || i % 3
      FROM generate_series(1, 800) AS i`);
    for (const name of ['scored', 'bagged']) {
      expect(
        (await db.output(name, 'id, class = predicted')).slice(20).filter(([, right]) => right !== 't'),
        name,
      ).to.deep.equal([['700', 'f']]);
    }
    expect((await alerts('surprise')).filter(({ id }) => id > 20)).to.deep.equal([{ id: 700 }]);
  });

  it('clusters as the docs say, and alerts on an outlier', async () => {
    await follow('clusters');
    await db.sql(
      `INSERT INTO flights (delay, distance) SELECT CASE WHEN i = 900 THEN 600 ELSE i % 7 END,
         300 + i % 4 * 2000 + i % 11 FROM generate_series(1, 1000) AS i`,
    );
    expect(new Set((await db.output('kinds', 'id % 4, kind')).slice(100, 800).map(String)).size).to.equal(4);
    expect((await db.column('centres', 'weight')).map(Number).reduce((a, b) => a + b)).to.equal(1000);
    expect((await alerts('odd_flight')).map(({ id }) => id).filter((id) => id > 100)).to.deep.equal([900]);
  });

  it('mines as the docs say, and alerts on a rule', async () => {
    await follow('itemsets');
    await db.sql(
      `INSERT INTO purchases (items) SELECT CASE WHEN i % 10 = 0 THEN '{tonic,gin,NULL,gin}' ELSE '{milk}' END::text[]
       FROM generate_series(1, 2000) AS i`,
    );
    expect(await db.output('together', 'itemset, count')).to.have.deep.members([
      ['{gin}', '200'],
      ['{milk}', '1800'],
      ['{tonic}', '200'],
      ['{gin,tonic}', '200'],
    ]);
    expect(await alerts('strong_rule')).to.have.deep.members([
      { slide: 1, antecedent: ['gin'], consequent: ['tonic'] },
      { slide: 1, antecedent: ['tonic'], consequent: ['gin'] },
    ]);
  });

  it('takes labels and items of other types, and refuses a base that does not classify', async () => {
    await db.sql(`CREATE TYPE size AS ENUM ('small', 'large');
      CREATE TABLE parts AS SELECT i % 2 = 0 AS flag, i % 2 * 10 AS grade, (enum_range(NULL::size))[i % 2 + 1] AS size,
        i % 2 * 9 + i % 3 / 10.0 AS x, nullif(i % 5, 0) AS y, ARRAY[10, 9] AS codes FROM generate_series(1, 40) AS i`);
    const calls = ['flag', 'grade', 'size'].flatMap((label) =>
      NAMES.map((name) => `${name}(${label}, x, y) OVER () = ${label} AS ${name}_${label}`),
    );
    await db.stream('typed', `SELECT ${calls.join()} FROM parts`, { backfill: true });
    await db.stream('coded', 'SELECT frequent_itemsets(codes, 1) OVER (SLIDE 40) FROM parts', { backfill: true });
    await db.stream('unfit', `SELECT weighted_bagging(flag, x, base => 'kmeans') OVER () FROM parts`);
    expect((await db.output('typed')).at(-1)).to.deep.equal(['40', ...calls.map(() => 't')]);
    expect(await db.column('coded', 'itemset')).to.have.members(['{9}', '{10}', '{9,10}']);
    expect(await db.failure('unfit')).to.contain('must be a classifier');
  });
});
