import { setTimeout as sleep } from 'node:timers/promises';
import { type Figure, type Scenario, figure } from '../harness/figures.js';
import type { Lab, Profile } from '../harness/lab.js';

const ROWS = 20_000_000;
const POLL_MS = 50;

const tablesOf = (rows: number): string => `
  CREATE TABLE keyless AS
  SELECT i AS id, abs(hashint8(i) % 100000) AS account, abs(hashint8(-i - 1) % 1000000) AS amount
  FROM generate_series(1, ${rows}::bigint) AS i;
  CREATE TABLE payments AS TABLE keyless;
  ALTER TABLE payments ADD PRIMARY KEY (id)`;

const PROFILES: Profile[] = [
  { name: 'filter', query: 'SELECT id, amount FROM payments WHERE amount >= 999900' },
  {
    name: 'max by group',
    query: 'SELECT account, max(amount) AS top FROM payments GROUP BY account HAVING max(amount) >= 999900',
  },
  {
    name: 'window function',
    query: `SELECT id FROM (
        SELECT id, amount - lag(amount) OVER (PARTITION BY account ORDER BY id) AS rise FROM payments) AS p
      WHERE rise > 990000`,
  },
  { name: 'no primary key', query: 'SELECT id, amount FROM keyless WHERE amount >= 999900' },
];

/** In seconds: until the profile is active, and the longest that its progress stood still. */
async function build(lab: Lab, profile: Profile): Promise<{ total: number; longest: number }> {
  const started = performance.now();
  let [longest, movedAt, last] = [0, started, ''];
  await lab.submit([profile]);
  for (let isPending = true; isPending;) {
    await sleep(POLL_MS);
    const [{ state, progress }] = await lab.sql<{ state: string; progress: string }>(
      `SELECT state, coalesce(progress::text, '') AS progress FROM argus.profile_status WHERE name = $1`,
      [profile.name],
    );
    longest = Math.max(longest, performance.now() - movedAt);
    if (progress !== last) [movedAt, last] = [performance.now(), progress];
    isPending = state === 'pending';
  }
  return { total: (performance.now() - started) / 1000, longest: longest / 1000 };
}

export const largeBuild: Scenario = {
  title: 'Building on 20,000,000 rows',
  method:
    'Each profile is added alone, with backfill and default settings, to a table of 100,000 accounts. ' +
    'The longest piece is the longest time for which `progress` stood still. Timed once, not seven times.',
  async run(bench) {
    const lab = await bench.lab();
    await lab.sql(tablesOf(bench.scaled(ROWS)));
    await lab.sql('VACUUM (FREEZE, ANALYZE)');
    await lab.start();
    const figures: Figure[] = [];
    for (const profile of PROFILES) {
      const { total, longest } = await build(lab, profile);
      await lab.sync();
      await lab.check();
      await lab.sql('DELETE FROM argus.profiles');
      await lab.sync();
      figures.push(figure(`${profile.name}: until active`, total, 's'));
      figures.push(figure(`${profile.name}: longest piece`, longest, 's'));
    }
    return figures;
  },
};
