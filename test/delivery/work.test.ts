import { expect } from 'chai';
import { SESSION } from '../../src/database/database.js';
import { useDatabase } from '../support/database.js';

const FEW = 20;
const MANY = 3000;

/** The pages and rows of each of Argus's tables and indexes that this connection has read. */
const READ = `
  SELECT jsonb_object_agg(relname,
    pg_stat_get_xact_blocks_fetched(oid) + pg_stat_get_xact_tuples_returned(oid)) AS counts FROM pg_class
  WHERE relnamespace IN ('argus'::regnamespace, 'argus_private'::regnamespace) AND relkind IN ('r', 'i')`;

function rows(profile: number, first: number, count: number, v: number, weight: number) {
  return `ARRAY(
    SELECT (${profile}, jsonb_build_array(i), jsonb_build_object('id', i, 'v', ${v}), ${weight})::argus_private.match
                FROM generate_series(${first}, ${first + count - 1}) AS i)`;
}

const ROUND = `
  SELECT argus_private.record_round('hook', '',
    coalesce(json_agg(json_build_object('delivery', m -> 'delivery', 'at', 0, 'ms', 1, 'status', 204)), '[]'), NULL,
    NULL, false)
  FROM json_array_elements(argus_private.next_round('hook', 500) -> 'messages') AS m`;

function triage(profile: string) {
  return `INSERT INTO argus.triage (alert_id, updated_at, updated_by, owner) SELECT id, now(), '', owner
    FROM argus.alerts WHERE profile = '${profile}'`;
}

/** Some alerts, from raised to expired. */
function life(first: number, count: number) {
  const some = (v: number, weight: number) => rows(1, first, count, v, weight);
  return Object.entries({
    raise: `SELECT argus_private.settle(${some(0, 1)}, NULL, true)`,
    'deliver the raised': ROUND,
    triage: triage('p1'),
    update: `SELECT argus_private.settle(${some(0, -1)} || ${some(1, 1)}, NULL, true)`,
    resolve: `SELECT argus_private.replace_matches('{1}', '{}', NULL)`,
    'deliver the updated': ROUND,
    'deliver the resolved': ROUND,
    expire: 'SELECT argus_private.expire_history()',
  });
}

describe('the work on some alerts', () => {
  const db = useDatabase({ installed: true });
  let keys = 0;

  async function live(times: number) {
    for (let i = 0; i < times; i++) for (const [, statement] of life(++keys, 1)) await db.sql(statement);
  }

  async function measure(first: number, count: number) {
    const work = new Map<string, number>();
    const read = async () => (await db.sql<{ counts: Record<string, number> }>(READ))[0].counts;
    for (const [name, statement] of life(first, count)) {
      await db.sql('BEGIN');
      const before = await read();
      await db.sql(statement);
      for (const [relation, after] of Object.entries(await read()))
        work.set(`${name}: ${relation}`, after - before[relation]);
      await db.sql('COMMIT');
    }
    return work;
  }

  it('does not grow with the others, though its plans were made when every table was empty', async () => {
    await db.sql(`${SESSION}; UPDATE argus.settings SET retention = '0';
      INSERT INTO argus_private.runs (id, name, owner, version, backfill, unique_key)
      SELECT id, 'p' || id, current_user::regrole, 1, true, true FROM generate_series(1, 2) AS id;
      INSERT INTO argus.destinations (name, url, cooldown, storm)
      VALUES ('hook', 'http://127.0.0.1', '1 hour', 1000000)`);
    await db.sql('VACUUM ANALYZE');
    // PostgreSQL keeps a plan from its sixth use.
    await live(6);
    const alone = await measure(100, FEW);

    await db.sql(`SELECT argus_private.settle(${rows(2, 0, MANY, 0, 1)}, NULL, true)`);
    await db.sql(`SELECT argus_private.next_round('hook', 1) FROM generate_series(1, 2);
      UPDATE argus.deliveries SET due_at = now() + '1 day' WHERE state = 'pending';
      ${triage('p2')}`);
    // An index is rid of deleted rows as it is next read.
    await live(2);
    const crowded = await measure(200, FEW);

    expect(alone.get('update: alerts_pkey')).to.be.at.least(FEW);
    expect(
      [...crowded].filter(([what, work]) => !what.startsWith('triage') && work > 3 * alone.get(what)! + 5 * FEW),
    ).to.eql([]);
  });
});
