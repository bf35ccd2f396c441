// A pattern whose every step takes seconds must be noticed by nobody else.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { expect } from 'chai';
import { expectFailure } from '../tools/expectations.js';
import { LARGE, useEngine } from '../tools/fixtures.js';
import { eventually } from '../tools/wait.js';
import { append, lettered, spans } from './cases.js';

const COSTLY = `SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY k ORDER BY id MEASURES LAST(id) AS id
  PATTERN (((a?){40} (b?){40}){40} z) DEFINE z AS v < 0)`;
const AB = lettered('(A B)');

describe('a costly pattern', () => {
  const db = useEngine();
  /** Seconds from `since` to the newest alert of each profile, once all have `count`. */
  const waits = (names: string[], count: number, since: Date) =>
    eventually(async () => {
      const rows = await db.sql<{ wait: number }>(
        `SELECT extract(epoch FROM max(raised_at) - $3)::float8 AS wait FROM argus.alerts
         WHERE profile = ANY ($1) GROUP BY profile HAVING count(*) = $2`,
        [names, count, since],
      );
      expect(rows).to.have.length(names.length);
      return rows.map(({ wait }) => wait);
    });
  const now = async () => (await db.sql<{ now: Date }>('SELECT now()'))[0].now;

  it('delays neither the main thread, nor other tables, nor the patterns that share its input', async () => {
    await db.sql('INSERT INTO argus.profiles (name, query, backfill) SELECT *, true FROM json_each_text($1)', [
      {
        costly: COSTLY,
        beside: AB,
        // The pattern on this input is computed whole.
        rerun: COSTLY.replace('FROM t', 'FROM (SELECT id, k, max(v) OVER (PARTITION BY id) AS v FROM t)'),
        elsewhere: AB.replace('FROM t', 'FROM u'),
        plain: LARGE.replace('FROM t', 'FROM u'),
      },
    ]);
    await db.sync();
    const delay = monitorEventLoopDelay();
    delay.enable();
    // From source, a thread takes long to start. These rounds are over once the costly ones each have their own.
    await append(db, `ab${'c'.repeat(2998)}`);
    await waits(['beside'], 1, await now());
    const round = async (n: number) => {
      const since = await now();
      await db.sql('INSERT INTO u VALUES ($1, 1, 1), ($1 + 1, 1, 2), ($1 + 2, 1, 11)', [3 * n]);
      await append(db, 'ab');
      return [...(await waits(['elsewhere', 'plain'], n, since)), ...(await waits(['beside'], n + 1, since))];
    };
    await round(1);
    await round(2);
    expect(Math.max(...(await round(3)), ...(await round(4)))).to.be.below(2);
    delay.disable();
    expect(delay.max / 1e9).to.be.below(2);
    expect(await db.alerts('costly')).to.be.empty;

    const started = Date.now();
    await db.stop();
    expect(Date.now() - started, 'the time to stop').to.be.below(5000);
  });

  it('is stopped at its time limit, in the middle of one row', async () => {
    await append(db, 'c', 3000);
    await db.sql(`UPDATE argus.settings SET max_build_time = '1 s'`);
    await db.sync();
    await db.add('costly', COSTLY.replaceAll('{40}', '{60}'));
    await expectFailure(db, 'costly', /time limit of 1 s/);
    await db.sql(`DELETE FROM argus.profiles; UPDATE argus.settings SET max_build_time = DEFAULT`);
    await append(db, 'ab');
    await db.add('next', AB);
    expect(await spans(db, 'next')).to.equal('3001-3002');
  });
});
