// Batches are bounded by bytes. ARGUS_TEST_ROW_MB=50 takes these rows past Node's limit for one string.
import { expect } from 'chai';
import { BATCH_BYTES } from '../../values/size.js';
import { useStreams } from '../streams/support.js';
import { expectActive } from '../tools/expectations.js';

const ROW_BYTES = Number(process.env.ARGUS_TEST_ROW_MB ?? 6.2) * 1e6;
/** A pattern's pages and pieces of output are half a batch. */
const PATTERN_ROW_BYTES = process.env.ARGUS_TEST_ROW_MB ? ROW_BYTES : 3.5e6;

describe('eleven long rows', function () {
  this.timeout(Math.max(60_000, ROW_BYTES / 100));
  const db = useStreams();
  const sync = () => db.sql(`CALL argus.sync('8 minutes')`);
  const insert = (table: string, from: number, to: number, bytes = ROW_BYTES) =>
    db.sql(`INSERT INTO ${table} SELECT n, repeat(chr(97 + n % 26), $3) FROM generate_series($1::int, $2) AS n`, [
      from,
      to,
      bytes,
    ]);
  before(async () => {
    expect(11 * ROW_BYTES).to.be.above(BATCH_BYTES);
    await db.sql(`UPDATE argus.settings SET max_step_time = '5 minutes'`);
  });

  for (const [table, where] of [
    ['plain', ''],
    ['owned', 'WHERE is_wanted(id)'],
  ]) {
    it(`pass through a stream in several batches, in order${where && ', if it runs as its owner'}`, async () => {
      await db.sql(`
        CREATE TABLE ${table} (id int PRIMARY KEY, body text);
        CREATE OR REPLACE FUNCTION is_wanted(int) RETURNS boolean STABLE LANGUAGE plpgsql AS 'BEGIN RETURN true; END'`);
      const query = (order: string) =>
        `SELECT id, body, count(*) OVER (${order} ROWS 2 PRECEDING) AS n FROM ${table} ${where}`;
      await db.stream(table, query(''));
      await insert(table, 1, 11).then(sync);
      await insert(table, 12, 2000, 1).then(sync);
      expect((await db.streamStatus(table)).error).to.equal(null);
      expect(await db.output(table, 'id, md5(body), n')).to.eql(
        await db.printed(`SELECT id, md5(body), n FROM (${query('ORDER BY id')}) AS q ORDER BY id`),
      );
      // The rows that one transaction wrote are one batch.
      const batches = await db.sql<{ bytes: number }>(
        `SELECT sum(octet_length(body))::float8 AS bytes FROM argus_streams.${table} GROUP BY xmin::text`,
      );
      expect(Math.max(...batches.map(({ bytes }) => bytes))).to.be.at.most(BATCH_BYTES);
      expect(batches.length).to.be.at.most(13);
    });
  }

  it('are matched by a pattern, in a step and in a build, and can be changed and reported', async () => {
    await db.sql('CREATE TABLE matched (id int PRIMARY KEY, body text)');
    const query = `SELECT * FROM matched MATCH_RECOGNIZE (ORDER BY id MEASURES b.id AS id, b.body AS body
      PATTERN (b) DEFINE b AS body <> PREV(body))`;
    const check = async (name: string) => {
      await sync();
      await expectActive(db, name);
      expect(
        await db.printed(`SELECT (data -> 'id')::int, md5(data ->> 'body') FROM argus.alerts
          WHERE profile = '${name}' AND resolved_at IS NULL ORDER BY 1`),
      ).to.eql(
        await db.printed(`SELECT b.id, md5(b.body) FROM matched b
          WHERE body <> (SELECT body FROM matched a WHERE a.id < b.id ORDER BY id DESC LIMIT 1) ORDER BY 1`),
      );
    };
    const feeds = () => db.sql('SELECT id FROM argus_private.feeds');
    await db.add('stepped', query).then(sync);
    const first = await feeds();
    // With so many short rows beside them, the step first tries to take all in one piece.
    await db.sql('BEGIN');
    await insert('matched', 1, 11, PATTERN_ROW_BYTES);
    await insert('matched', 12, 600, 1);
    await db.sql('COMMIT');
    await check('stepped');
    await db.sql(`UPDATE matched SET body = 'short' WHERE id = 4`);
    await check('stepped');
    expect(await feeds(), 'it was not rebuilt').to.eql(first);
    const [sizes] = await db.sql(`
      SELECT max(octet_length(rows)) AS chunk, max(octet_length(first)) AS heading FROM argus_private.feed_chunks`);
    expect(sizes.chunk).to.be.below(2 * PATTERN_ROW_BYTES);
    expect(sizes.heading).to.be.below(100);

    await db.sql('DELETE FROM argus.profiles');
    await db.add('built', query);
    await check('built');
  });
});
