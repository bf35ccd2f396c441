import { expect } from 'chai';
import { eventually } from '../tools/wait.js';
import { useConsole } from './fixture.js';

describe("the console's streams and models", () => {
  const world = useConsole();
  const { db } = world;
  const NAME = 'Scored "wires"; --';

  before(async () => {
    await db.sql('INSERT INTO argus.streams (name, query) VALUES ($1, $2)', [
      NAME,
      'SELECT id, memo, naive_bayes(memo, amount) OVER (PARTITION BY sender) AS predicted FROM wires',
    ]);
    await db.sql(
      `INSERT INTO wires (id, sender, amount, memo) SELECT 9007199254740000 + n, n % 2, n % 10,
         CASE WHEN n % 10 < 5 THEN 'small' ELSE 'large' END FROM generate_series(1, 999) AS n`,
    );
    await db.sync();
  });

  it('shows a stream with its newest output', async () => {
    expect((await world.installer.get('streams', { search: 'SCORED' })).rows[0]).to.include({
      name: NAME,
      state: 'active',
      rowsIn: 999,
      rowsOut: 999,
      backlogRows: 0,
    });
    const { latest } = await world.installer.get('stream', { name: NAME });
    expect(latest.rows).to.have.length(20);
    expect(Object.fromEntries(latest.rows[0])).to.eql({
      seq: '999',
      id: '9007199254740999',
      memo: 'large',
      predicted: 'large',
    });
  });

  it("shows each partition's model, with its accuracy and content", () =>
    eventually(async () => {
      const { rows } = await world.installer.get('models');
      const models = await db.sql(
        `SELECT rows::integer, accuracy, jsonb_array_length(content) AS parts FROM argus.models
         ORDER BY partition::text`,
      );
      expect(models.map((model) => model.rows)).to.eql([499, 500]);
      const shown = await Promise.all(rows.map(({ id }) => world.installer.get('model', { id })));
      expect(
        shown.map((model) => ({ rows: model.rows, accuracy: model.accuracy, parts: model.content.rows.length })),
      ).to.eql(models);
    }));

  it("shows an analyst none of others'", async () => {
    const analyst = await world.visitor('analyst', 'analyst');
    const [{ id }] = (await world.installer.get('models')).rows;
    for (const path of ['streams', 'models']) expect(await analyst.get(path)).to.eql({ total: 0, rows: [] });
    expect([
      await analyst.status(`stream?name=${encodeURIComponent(NAME)}`),
      await analyst.status(`model?id=${id}`),
    ]).to.eql([404, 404]);
  });
});
