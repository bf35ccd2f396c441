// What the chaos run adds to the steady workload: families of rules, a profile that floods, one that is built in
// pieces, and edits to all of them.
import { expect } from 'chai';
import { explain } from '../../src/inspection/explain.js';
import type { Database } from '../support/database.js';
import type { Random } from '../tools/random.js';
import { eventually } from '../tools/wait.js';
import { expectAllToAgree } from './agreement.js';

const PAYMENTS = 120;
const ARCHIVED = 4000;
const PARCELS = 60;
/** Rows enter and leave the sliding windows only at multiples of this, so a check between two of those is exact. */
const TICK_SECONDS = 4;
const TICK = `date_bin('${TICK_SECONDS} seconds', now(), 'epoch')`;

const SCHEMA = `
  CREATE TABLE payments (id int PRIMARY KEY, account int, amount int, memo text, at timestamptz);
  CREATE TABLE archive (id int PRIMARY KEY, shelf int, weight int);
  CREATE TABLE parcels (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, at timestamptz);
  INSERT INTO payments SELECT i, i % 12, i % 100, 'gift card', ${TICK} FROM generate_series(0, ${PAYMENTS - 1}) i;
  INSERT INTO archive SELECT i, i % 10, i % 97 FROM generate_series(0, ${ARCHIVED - 1}) i;
  ANALYZE;
  UPDATE argus.settings SET max_alerts_per_step = ${PARCELS / 2};
  UPDATE argus_private.engine SET piece_rows = ${ARCHIVED / 4}`;

const MEMOS = ['gift card', 'Wire abroad', 'rent', 'card refund', 'CASH'];

/** Five shapes, which is the least that makes a family. */
const FILTERS: ((n: number) => string)[] = [
  (n) => `p.amount > ${n}`,
  (n) => `p.memo LIKE '%card%' AND p.amount < ${n + 30}`,
  (n) => `(p.memo ILIKE 'wire%' OR p.amount BETWEEN ${n} AND ${n + 20})`,
  (n) => `p.memo IN ('rent', 'CASH') AND p.amount <> ${n}`,
  (n) => `p.memo ~ 'r(ent|efund)' AND p.id > ${n}`,
];

/** By the rule that should serve each. */
const FAMILIES: Record<string, (filter: string, place: number) => string> = {
  'predicate-index': (filter) => `SELECT p.id, p.amount FROM payments p WHERE ${filter}`,
  'share-joins': (filter, place) =>
    `SELECT p.id, a.branch FROM payments p JOIN accounts a ON a.id = p.account
     WHERE ${filter} AND a.balance > ${20 * place}`,
  'share-aggregates': (filter, place) =>
    `SELECT p.account, sum(p.amount) FROM payments p WHERE ${filter} GROUP BY 1 HAVING count(*) > ${1 + (place % 3)}`,
  'share-windows': (filter, place) =>
    `SELECT p.account, count(*) FROM payments p
     WHERE ${filter} AND p.at > now() - interval '${TICK_SECONDS * 2 ** (place + 1)} seconds'
     GROUP BY 1 HAVING count(*) > 1`,
};

const RULES = Object.entries(FAMILIES).flatMap(([family, write]) =>
  FILTERS.map((filter, place) => ({
    family,
    name: `${family} ${place}`,
    query: (n: number) => write(filter(n), place),
  })),
);

const UPSERT = `
  INSERT INTO argus.profiles (name, query, backfill) SELECT *, true FROM unnest($1::text[], $2::text[])
  ON CONFLICT (name) DO UPDATE SET query = excluded.query`;

/** For a transaction of one of `writers`, each of which has rows of its own. */
export function ruleBookWrites(random: Random, writer: number, writers: number): string[] {
  const own = (rows: number) => random.between(0, Math.floor(rows / writers) - 1) * writers + writer;
  const at = `${TICK} + interval '${TICK_SECONDS * random.between(-4, 4)} seconds'`;
  const payment = [own(PAYMENTS), random.between(0, 11), random.between(0, 99), `'${random.pick(MEMOS)}'`, at];
  return [
    `INSERT INTO payments VALUES (${payment.join(', ')}) ON CONFLICT (id) DO UPDATE
     SET (account, amount, memo, at) = (excluded.account, excluded.amount, excluded.memo, excluded.at)`,
    random.chance(0.3)
      ? `DELETE FROM payments WHERE id = ${own(PAYMENTS)}`
      : `UPDATE archive SET weight = ${random.between(0, 99)} WHERE id = ${own(ARCHIVED)}`,
  ];
}

/** Every change may be tried twice, since the last fault may have cut the connection. */
export class RuleBook {
  #leastWeight = 0;

  constructor(
    private readonly db: Database,
    private readonly random: Random,
  ) {}

  async setUp(): Promise<void> {
    await this.db.sql(SCHEMA);
    await this.db.sql(UPSERT, [RULES.map(({ name }) => name), RULES.map(({ query }) => query(40))]);
    await this.db.add('flooded', 'SELECT id FROM parcels');
  }

  /** Throws unless the engine shares each family's work, since the run would otherwise not test that. */
  async expectFamilies(): Promise<void> {
    for (const family of Object.keys(FAMILIES))
      expect(await explain(this.db.url, `${family} 0`, { sql: false })).to.include(`${family}:`);
  }

  /** Changes, pauses, resumes or deletes a rule. One that was deleted comes back with its next change. */
  async edit(): Promise<void> {
    const { name, query } = this.random.pick(RULES);
    const fate = this.random.fraction();
    if (fate < 0.6) await this.#run(UPSERT, [[name], [query(this.random.between(10, 70))]]);
    else if (fate < 0.9) await this.#run('UPDATE argus.profiles SET enabled = NOT enabled WHERE name = $1', [name]);
    else await this.#run('DELETE FROM argus.profiles WHERE name = $1', [name]);
  }

  /** Gives one profile more changes than a transaction may apply. */
  async flood(): Promise<void> {
    await this.#run(`DELETE FROM parcels; INSERT INTO parcels (at) SELECT now() FROM generate_series(1, ${PARCELS})`);
  }

  /** Starts a build on a table of several pieces. */
  async build(): Promise<void> {
    this.#leastWeight = (this.#leastWeight + this.random.between(1, 49)) % 50;
    const query = `SELECT shelf, count(*), sum(weight), max(id + weight) FROM archive
      WHERE weight >= ${this.#leastWeight} GROUP BY shelf`;
    await this.#run(UPSERT, [['shelves'], [query]]);
  }

  /** Throws unless every profile here is right. Nobody may be writing. */
  async check(): Promise<void> {
    const { db } = this;
    const names = [...RULES.map(({ name }) => name), 'flooded', 'shelves'];
    const profiles = await db.sql<{ name: string; query: string }>(
      'SELECT name, query FROM argus.profiles WHERE name = ANY ($1)',
      [names],
    );
    await db.sql('UPDATE argus.profiles SET enabled = true WHERE NOT enabled');
    const isSliding = ({ query }: { query: string }) => query.includes('now()');
    await expectAllToAgree(
      db,
      profiles.filter((profile) => !isSliding(profile)),
    );
    await this.#withinOneTick(() => expectAllToAgree(db, profiles.filter(isSliding)));
    const repeated = `SELECT data FROM argus.alerts WHERE profile = 'flooded' GROUP BY data HAVING count(*) > 1`;
    expect(await db.sql(repeated), 'parcels raised more than once').to.eql([]);
  }

  /** A failure is forgiven only if a window may have moved while `check` ran. */
  async #withinOneTick(check: () => Promise<void>): Promise<void> {
    const tick = async () => (await this.db.sql<{ tick: string }>(`SELECT ${TICK}::text AS tick`))[0].tick;
    for (let tries = 1; ; tries++) {
      const before = await tick();
      try {
        return await check();
      } catch (error) {
        if (tries === 10 || (await tick()) === before) throw error;
      }
    }
  }

  #run(text: string, values?: unknown[]) {
    return eventually(() => this.db.sql(text, values));
  }
}
