import { setTimeout as sleep } from 'node:timers/promises';
import { INSERT_STAGED, LONG_HISTORY, labWithHistory, seven, stage } from '../fedwire/workload.js';
import type { Bench } from '../harness/bench.js';
import { type Figure, type Scenario, milliseconds } from '../harness/figures.js';
import type { Lab, Profile } from '../harness/lab.js';
import { elapsed, median } from '../harness/timing.js';

const SAMPLES = 25;
const PATIENCE_MS = 120_000;

const LIVE: Profile = { name: 'live', query: `SELECT id FROM transfers WHERE country = 'ZZ'` };

const slowRerun = (steps: number): Profile => ({
  name: 'slow_rerun',
  query: `WITH RECURSIVE counter (n) AS (SELECT max(id) FROM transfers UNION ALL SELECT n + 1 FROM counter WHERE n < (SELECT max(id) FROM transfers) + ${steps})
          SELECT max(n) FROM counter`,
});

/**
 * From a matching row's insert until its alert can be read.
 * `sync` will not do, since it also waits for the slow profile.
 */
async function latency(bench: Bench, lab: Lab): Promise<number> {
  await sleep(20);
  await stage(bench, lab, 1);
  const id = await lab.value<string>(`UPDATE staged SET country = 'ZZ' RETURNING id`);
  const deadline = Date.now() + PATIENCE_MS;
  return elapsed(async () => {
    await lab.sql(INSERT_STAGED);
    while (
      !(await lab.value(`SELECT EXISTS (SELECT FROM argus.alerts WHERE profile = 'live' AND data ->> 'id' = $1)`, [id]))
    ) {
      if (Date.now() > deadline) throw new Error(`Row ${id} raised no alert.`);
      await sleep(1);
    }
  });
}

async function sample(
  bench: Bench,
  lab: Lab,
  what: string,
  goOn: (taken: number) => boolean | Promise<boolean>,
): Promise<Figure[]> {
  const latencies: number[] = [];
  do latencies.push(await latency(bench, lab));
  while (await goOn(latencies.length));
  await lab.sync();
  await lab.check();
  return [
    milliseconds(`${what}: median of ${latencies.length}`, median(latencies)),
    milliseconds(`${what}: worst`, Math.max(...latencies)),
  ];
}

export const slowNeighbour: Scenario = {
  title: 'Alerts beside slow work',
  method:
    'From one insert until its alert can be read, on 3,000,000 rows of history. The build is of q5; ' +
    'the rerun profile takes about a second.',
  async run(bench) {
    const lab = await (await labWithHistory(bench, LONG_HISTORY)).watch([LIVE]);
    const alone = await sample(bench, lab, 'alone', (taken) => taken < SAMPLES);

    await lab.submit((await seven(lab)).filter(({ name }) => name.startsWith('q5')));
    const building = await sample(bench, lab, 'while a profile is built', () =>
      lab.value('SELECT pending > 0 FROM argus.health'),
    );

    await lab.watch([slowRerun(bench.scaled(4_000_000))]);
    return [
      ...alone,
      ...building,
      ...(await sample(bench, lab, 'beside a slow rerun profile', (taken) => taken < SAMPLES)),
    ];
  },
};
