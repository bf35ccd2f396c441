import { expect } from 'chai';
import { expectOpen, openRows } from '../tools/expectations.js';
import { LARGE, RECURSIVE, useEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';

const ROW = { id: 1, v: 20 };
const WRITE = 'INSERT INTO t VALUES (1, 1, 20)';

describe('a profile with `every`', () => {
  const db = useEngine();

  it('does not report on each change, but sync brings it up to date', async () => {
    await db.add('hourly', LARGE, { every: '1 hour' });
    await db.add('prompt', LARGE);
    await db.sync();
    await db.sql(WRITE);
    await eventually(async () => expect(await openRows(db, 'prompt')).to.eql([ROW]));
    expect(await openRows(db, 'hourly')).to.eql([]);
    await expectOpen(db, 'hourly', [ROW]);
  });

  it('reports on its timer', async () => {
    await db.add('often', LARGE, { every: '300 ms' });
    await db.sync();
    await db.sql(WRITE);
    await eventually(async () => expect(await openRows(db, 'often')).to.eql([ROW]));
  });
});

describe('a rerun profile', () => {
  const db = useEngine();

  const CASES = {
    'with a recursive CTE': { given: '', query: RECURSIVE, change: WRITE, reason: /recursive/i },
    'on a materialized view': {
      given: `CREATE MATERIALIZED VIEW m AS ${LARGE}`,
      query: 'SELECT id, v FROM m',
      change: `${WRITE}; REFRESH MATERIALIZED VIEW m`,
      reason: /materialized view/i,
    },
    'that calls a function which reads a table': {
      given: `CREATE FUNCTION lookup() RETURNS TABLE (id int, v int) STABLE
        LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT t.id, t.v FROM public.t; END'`,
      query: 'SELECT id, v FROM lookup()',
      change: WRITE,
      reason: /lookup|function/i,
    },
  };

  for (const [title, { given, query, change, reason }] of Object.entries(CASES)) {
    async function register(rerunInterval: string) {
      await db.sql(`UPDATE argus.settings SET rerun_interval = '${rerunInterval}'; ${given}`);
      await db.add('p', query);
      await expectOpen(db, 'p', []);
    }

    it(`${title} gives its reason, and runs at every sync`, async () => {
      await register('1 hour');
      const status = await db.status('p');
      expect(status.strategy).to.equal('rerun');
      expect(status.reason).to.match(reason);
      await db.sql(change);
      await expectOpen(db, 'p', [ROW]);
    });

    it(`${title} runs by itself`, async () => {
      await register('200 ms');
      await db.sql(change);
      await eventually(async () => expect(await openRows(db, 'p')).to.eql([ROW]));
    });
  }
});
