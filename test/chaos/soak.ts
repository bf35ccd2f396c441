// Whether logs and intermediate tables stay bounded under a steady load: npx tsx test/chaos/soak.ts --minutes 20
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { createDatabase, type Database } from '../support/database.js';
import { MINUTE } from '../tools/clock.js';
import { expectRecovery } from '../tools/expectations.js';
import { longRun } from '../tools/long-run.js';
import { footprint, health } from '../tools/footprint.js';
import { Random } from '../tools/random.js';
import { expectWorkloadToAgree, setUp, transfer } from './workload.js';
import { Writers } from './writers.js';

const SAMPLES = 60;
const PAUSE_MS = 20;
const SLIDING = `
  SELECT account, count(*) FROM ledger WHERE at > now() - interval '2 seconds' GROUP BY account HAVING count(*) > 1`;

/** What each measure may gain on top of GROWTH: a few steps' rows, or the pages that wait for a vacuum. */
const SLACK = { tables: 0, rows: 500, backlog_rows: 500, bytes: 2 ** 20, log_bytes: 2 ** 19, state_bytes: 2 ** 19 };

/** From the second quarter of the run to the last, steady growth doubles a peak. */
const GROWTH = 1.4;

type Sample = Record<keyof typeof SLACK, number>;
const MEASURES = Object.keys(SLACK) as (keyof Sample)[];

async function sample(db: Database) {
  const all = { ...(await health(db)), ...(await footprint(db)) } as Record<string, unknown>;
  return Object.fromEntries(MEASURES.map((measure) => [measure, Number(all[measure])])) as Sample;
}

function verdicts(samples: Sample[]) {
  return MEASURES.map((measure) => {
    const peakOf = (quarter: number) =>
      Math.max(...samples.slice((quarter * SAMPLES) / 4, ((quarter + 1) * SAMPLES) / 4).map((each) => each[measure]));
    const [early, late] = [peakOf(1), peakOf(3)];
    return { measure, 'second quarter': early, 'last quarter': late, bounded: late <= early * GROWTH + SLACK[measure] };
  });
}

const { values } = parseArgs({
  options: { seed: { type: 'string', default: '1' }, minutes: { type: 'string', default: '20' } },
});

await longRun(async () => {
  const db = await createDatabase();
  try {
    await setUp(db);
    await db.add('sliding', SLIDING);
    await db.start();
    const samples: Sample[] = [];
    await new Writers(db.url, new Random(values.seed), transfer, PAUSE_MS).during(async () => {
      while (samples.length < SAMPLES) {
        await sleep((Number(values.minutes) * MINUTE) / SAMPLES);
        samples.push(await sample(db));
        console.log(`${samples.length}/${SAMPLES} ${JSON.stringify(samples.at(-1))}`);
      }
    });
    await expectWorkloadToAgree(db);
    // The clock moves between the sync and the query, so this one may need a few tries.
    await expectRecovery(db, 'sliding');
    const peaks = verdicts(samples);
    console.table(peaks);
    return peaks.every(({ bounded }) => bounded);
  } finally {
    await db.close();
  }
});
