import { expect } from 'chai';
import { useDatabase } from './support/database.js';
import { expectAgreement, openRows } from './tools/expectations.js';
import { examplesOf } from './tools/examples.js';

const [schema, ...recipes] = examplesOf('docs/recipes.md', 'sql').map(({ section, text }) => ({
  title: section,
  sql: text,
}));

const ROWS = `
  INSERT INTO payments VALUES
    (1, 1, 2, 20000, 'DE', now() - interval '3 days'), (2, 2, 3, 15000, 'DE', now() - interval '2.5 days'),
    (3, 4, 9, 10, 'FR', now() - interval '3 minutes'), (4, 4, 5, 12, 'FR', now() - interval '2 minutes'),
    (5, 4, 5, 900, 'PA', now() - interval '1 minute');
  INSERT INTO reviews VALUES (2, now());
  INSERT INTO watchlist VALUES (9, 'sanctions')`;
const OPEN: Record<string, number> = {
  Threshold: 2,
  Velocity: 1,
  Absence: 1,
  'Spike against a baseline': 1,
  'First-seen value': 4,
  'Watch list': 1,
  Chain: 1,
};

describe('the recipes in the docs', () => {
  const db = useDatabase();

  it('are incremental, and find what they say', async () => {
    await db.sql(schema.sql);
    await db.start();
    for (const { title, sql } of recipes) await db.add(title, sql, {});
    await db.sql(ROWS);
    const found: Record<string, number> = {};
    for (const { title } of recipes) {
      await expectAgreement(db, title);
      expect((await db.status(title)).strategy, title).to.equal('incremental');
      found[title] = (await openRows(db, title)).length;
    }
    expect(found).to.eql(OPEN);
  });
});
