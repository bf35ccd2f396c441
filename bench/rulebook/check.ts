import { ManualClock, SECOND } from '../../test/tools/clock.js';
import type { Lab, Profile } from '../harness/lab.js';

const SAMPLE = 40;
const TIME = 'SELECT clock_timestamp()';

/**
 * Throws unless every rule is incremental, and a sample has the alerts that PostgreSQL answers.
 * Windows slide meanwhile, so the alerts are read in one snapshot, and may be those of any second since `sync` began.
 * That is exact because the rows that windows hold are stamped in whole seconds.
 */
export async function checkRules(lab: Lab): Promise<void> {
  const from = await lab.value<Date>(TIME);
  await lab.sync();
  await lab.sql('BEGIN ISOLATION LEVEL REPEATABLE READ');
  try {
    const clocks = clocksBetween(from, await lab.value<Date>(TIME));
    const others = await lab.sql(
      `SELECT * FROM argus.profile_status WHERE state <> 'active' OR strategy <> 'incremental' LIMIT 3`,
    );
    if (others.length > 0) throw new Error(`Not every rule is active and incremental: ${JSON.stringify(others)}`);
    for (const rule of await sample(lab, from.toISOString())) await checkRule(lab, rule, clocks);
  } finally {
    await lab.sql('ROLLBACK');
  }
}

/** One in the middle of each second, the latest first. */
function clocksBetween(from: Date, to: Date): ManualClock[] {
  const [first, last] = [from, to].map((time) => Math.floor(time.getTime() / SECOND));
  return Array.from({ length: last - first + 1 }, (_, back) => new ManualClock((last - back + 0.5) * SECOND));
}

/** Half of it has alerted, since most rules never do. */
function sample(lab: Lab, salt: string): Promise<Profile[]> {
  return lab.sql<Profile>(
    `WITH drawn AS (SELECT profile FROM argus.alerts GROUP BY profile ORDER BY md5(profile || $1) LIMIT $2 / 2)
     SELECT name, query FROM argus.profiles ORDER BY name IN (TABLE drawn) DESC, md5($1 || name) LIMIT $2`,
    [salt, SAMPLE],
  );
}

async function checkRule(lab: Lab, { name, query }: Profile, clocks: ManualClock[]): Promise<void> {
  let found: string | undefined;
  for (const frozen of new Set(clocks.map((clock) => clock.freeze(query)))) {
    found = await lab.difference(name, frozen);
    if (found === undefined) return;
  }
  throw new Error(`The alerts of ${name} are wrong: ${found}.`);
}
