import pg from 'pg';
import { POLLING_INDEXES, batches, batchesThen, labWithHistory, q4 } from '../fedwire/workload.js';
import type { Bench } from '../harness/bench.js';
import { type Scenario, charted } from '../harness/figures.js';
import type { Lab, Timing } from '../harness/lab.js';
import { interleave } from '../harness/timing.js';

/**
 * What an expert would write: the implied filters worked out by hand, partial indexes, and a WHEN clause.
 * It handles only inserts.
 */
const rowTrigger = (query: string): string => `
  CREATE VIEW chains AS ${query} AND r2.amount > 500000 AND r3.amount > 500000;
  CREATE INDEX ON transfers (orig_account) WHERE amount > 500000;
  CREATE INDEX ON transfers (benef_account) WHERE amount > 500000;
  CREATE TABLE result AS TABLE chains;
  CREATE UNIQUE INDEX ON result (first_hop, second_hop, third_hop);
  CREATE FUNCTION find_chains() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO result
    SELECT * FROM chains WHERE first_hop = NEW.id
    UNION ALL SELECT * FROM chains WHERE second_hop = NEW.id
    UNION ALL SELECT * FROM chains WHERE third_hop = NEW.id
    ON CONFLICT DO NOTHING;
    RETURN NULL;
  END $$;
  CREATE TRIGGER find_chains AFTER INSERT ON transfers FOR EACH ROW
  WHEN (NEW.type_code = 1000 AND NEW.amount > 500000) EXECUTE FUNCTION find_chains()`;

/** A contender that keeps the query's rows in a relation named `result`, which is checked after each turn. */
async function keeper(
  bench: Bench,
  lab: Lab,
  query: string,
  setUp: string,
  refresh?: string,
): Promise<() => Promise<Timing>> {
  await lab.sql(setUp);
  const turn = refresh === undefined ? batches(bench, lab) : batchesThen(bench, lab, () => lab.sql(refresh));
  return async () => {
    const timing = await turn();
    const differs = await lab.value(`
      WITH wanted AS (${query}), kept AS (SELECT first_hop, second_hop, third_hop, amount FROM result)
      SELECT EXISTS ((TABLE wanted EXCEPT ALL TABLE kept) UNION ALL (TABLE kept EXCEPT ALL TABLE wanted))`);
    if (differs) throw new Error("A rival's result is wrong.");
    return timing;
  };
}

async function pgIvm(bench: Bench, query: string): Promise<Record<string, () => Promise<Timing>>> {
  const lab = await labWithHistory(bench);
  if (!(await lab.value(`SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_ivm')`))) return {};
  const admin = new pg.Client(lab.adminUrl);
  await admin.connect();
  await admin.query('CREATE EXTENSION pg_ivm').finally(() => admin.end());
  // The function moved from pg_catalog to a schema of its own in version 1.10.
  const setUp = `${POLLING_INDEXES}
    SET search_path = public, pgivm; SELECT create_immv('result', ${pg.escapeLiteral(query)})`;
  return { 'pg_ivm, indexed': await keeper(bench, lab, query, setUp) };
}

export const rivals: Scenario = {
  title: 'One profile, q4: the other ways to do it',
  method: 'From the start of the insert until the result is current. pg_ivm appears only if the server offers it.',
  async run(bench) {
    const fresh = (): Promise<Lab> => labWithHistory(bench);
    const [watched, plain, indexed] = [await fresh(), await fresh(), await fresh()];
    const [profile] = await q4(watched);
    const { query } = profile;
    await indexed.sql(POLLING_INDEXES);

    const timings = await interleave({
      'bare insert': batches(bench, await fresh()),
      Argus: batches(bench, await watched.watch([profile])),
      'hand-written row trigger, inserts only': await keeper(bench, await fresh(), query, rowTrigger(query)),
      'run it again': batchesThen(bench, plain, () => plain.sql(query)),
      'run it again, indexed': batchesThen(bench, indexed, () => indexed.sql(query)),
      'REFRESH MATERIALIZED VIEW': await keeper(
        bench,
        await fresh(),
        query,
        `CREATE MATERIALIZED VIEW result AS ${query}`,
        'REFRESH MATERIALIZED VIEW result',
      ),
      ...(await pgIvm(bench, query)),
    });
    return Object.entries(timings).map(([label, { total }]) => charted(label, total));
  },
};
