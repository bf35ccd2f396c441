import pg from 'pg';
import { labWithMany } from '../fedwire/workload.js';
import type { Bench } from '../harness/bench.js';
import type { Lab } from '../harness/lab.js';

export const ALERTS = 1_000_000;
const ANALYSTS_PROFILES = 200;

/**
 * A month of history, written straight into the table. One alert in ten is open, half are of one profile,
 * and the analyst has one in a hundred: few enough that a scan under row security would pass many others'.
 */
const FILL = `
  WITH mine AS (SELECT array_agg(id) AS ids FROM argus.profiles WHERE owner <> $2::regrole), theirs AS (
    SELECT array_agg(id) AS ids FROM argus.profiles WHERE owner = $2::regrole),
  drawn AS (
    SELECT n, now() - interval '29 days' * (1 - n / $1::float8) AS at,
           CASE WHEN n % 101 = 0 THEN theirs.ids[1 + n % cardinality(theirs.ids)]
             WHEN n % 2 = 0 THEN mine.ids[1] ELSE mine.ids[1 + n / 2 % cardinality(mine.ids)] END AS profile
    FROM generate_series(1, $1::integer) AS n, mine, theirs)
  INSERT INTO argus.alerts (id, profile, data, raised_at, updated_at, resolved_at, owner, profile_id, version)
  SELECT nextval('argus_private.alert_id'), name, jsonb_build_object('id', n, 'amount', round(n * 1.37, 2), 'memo',
    'invoice ' || n), at, at, CASE WHEN n % 10 > 0 THEN at END, owner, id, 1
  FROM (SELECT * FROM drawn d JOIN argus.profiles p ON p.id = d.profile ORDER BY n) AS ordered`;

/** The usual 10,000 profiles with their engine, an analyst with a few more, and a million alerts. */
export async function crowdedLab(bench: Bench): Promise<{ lab: Lab; analystUrl: string; busiest: string }> {
  const lab = await labWithMany(bench);
  const { password } = new URL(lab.url);
  const analyst = `${lab.name}_analyst`;
  const admin = new pg.Client(lab.adminUrl);
  await admin.connect();
  try {
    await admin.query(`CREATE ROLE ${analyst} LOGIN PASSWORD '${password}'`);
    await lab.sql(`SELECT argus.grant_analyst('${analyst}'); GRANT SELECT ON transfers TO ${analyst}`);
    await admin.query(`SET ROLE ${analyst};
      INSERT INTO argus.profiles (name, query) SELECT 'own_' || name, query
      FROM make_profiles(${ANALYSTS_PROFILES}, ${bench.seed + 1})`);
  } finally {
    await admin.end();
  }
  await lab.sync();
  await lab.sql('TRUNCATE argus.alerts');
  await lab.sql(FILL, [bench.scaled(ALERTS), analyst]);
  await lab.sql(
    `INSERT INTO argus_private.matches SELECT profile_id, id, jsonb_build_array(-id), id, data FROM argus.alerts
     WHERE resolved_at IS NULL`,
  );
  await lab.sql(`SELECT argus.acknowledge(id) FROM argus.alerts WHERE id % 1000 = 0`);
  await lab.sql('VACUUM ANALYZE argus.alerts, argus.triage, argus_private.matches');
  const busiest = await lab.value<string>('SELECT profile FROM argus.alerts GROUP BY 1 ORDER BY count(*) DESC LIMIT 1');
  return { lab, analystUrl: Object.assign(new URL(lab.url), { username: analyst }).href, busiest };
}
