import pg from 'pg';
import { backtest } from '../../src/profiles/index.js';
import { install } from '../harness/engine.js';
import { type Figure, milliseconds, ratio, type Scenario } from '../harness/figures.js';
import { elapsed, interleave } from '../harness/timing.js';

const DAYS = 365;
const QUERIES = {
  'a filter': 'SELECT id FROM t WHERE v > 990',
  'a total': 'SELECT k, sum(v) FROM t GROUP BY k HAVING sum(v) > 150000',
  'a sliding window': "SELECT k, count(*) FROM t WHERE ts > now() - interval '1 day' GROUP BY k HAVING sum(v) > 1500",
};

export const replay: Scenario = {
  title: 'Backtesting a year of history',
  method:
    `300,000 rows over ${DAYS} days, with an index on the time. ` +
    `The first two queries are replayed in one pass, and the third once a day.`,
  async run(bench) {
    const lab = await bench.lab();
    const rows = bench.scaled(300_000);
    await lab.sql(`
      SELECT setseed(0); CREATE TABLE t (id int PRIMARY KEY, k int, v int, ts timestamptz); CREATE INDEX ON t (ts);
      INSERT INTO t
      SELECT i, random() * 1000, random() * 1000, current_date - ${DAYS} + interval '${DAYS} days' * i / ${rows}
      FROM generate_series(0, ${rows} - 1) AS i; ANALYZE t`);
    await install(lab.url);
    const client = new pg.Client(lab.url);
    await client.connect();
    const timed = (work: () => Promise<unknown>) => async (): Promise<{ total: number }> => ({
      total: await elapsed(work),
    });
    const figures: Figure[] = [];
    try {
      for (const [what, query] of Object.entries(QUERIES)) {
        const { replayed, bare } = await interleave({
          bare: timed(() => client.query(query)),
          replayed: timed(async () => {
            for await (const event of backtest(client, { query, time: 'ts' })) {
              if (event.type === 'final' && event.result.days?.length !== DAYS)
                throw new Error(`The replay of ${what} has the wrong days.`);
            }
          }),
        });
        figures.push(
          milliseconds(what, replayed.total),
          ratio(`${what}: against one run of the query`, replayed.total, bare.total),
        );
      }
    } finally {
      await client.end();
    }
    return figures;
  },
};
