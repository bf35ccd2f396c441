import { expect } from 'chai';
import { addDestination } from '../../src/delivery/index.js';
import { accept, Receiver } from '../delivery/receiver.js';
import type { Database } from '../support/database.js';
import { expectAgreement } from '../tools/expectations.js';
import { eventually } from '../tools/wait.js';

const ANSWER_MS = 30;

/** Entries commit out of order, so rows keep arriving in the middle of a partition. */
const RISES = `
  SELECT id FROM ledger MATCH_RECOGNIZE (
    PARTITION BY account ORDER BY id MEASURES LAST(id) AS id AFTER MATCH SKIP TO NEXT ROW
    PATTERN (start rise{2}) DEFINE rise AS amount > PREV(amount))`;
const RISES_IN_PLAIN_SQL = `
  SELECT id FROM (
    SELECT id, amount > lag(amount) OVER w AND lag(amount) OVER w > lag(amount, 2) OVER w AS rises
    FROM ledger WINDOW w AS (PARTITION BY account ORDER BY id)) AS entries
  WHERE rises`;
const RUNNING_TOTALS = `
  SELECT id, account, amount, sum(amount) OVER (PARTITION BY account ROWS UNBOUNDED PRECEDING) AS total FROM ledger`;

/** A row pattern, a stream and a webhook on the workload's ledger. The webhook is sent the profile `entries`. */
export class Outputs {
  readonly #receiver = new Receiver();
  #lastOldEntry = '0';

  constructor(private readonly db: Database) {}

  async setUp(lastOldEntry: string): Promise<void> {
    this.#lastOldEntry = lastOldEntry;
    await this.db.add('rises', RISES);
    await this.db.sql(`INSERT INTO argus.streams (name, query) VALUES ('totals', $1)`, [RUNNING_TOTALS]);
    // A slow answer leaves time for a fault to come between a message and the record of it.
    this.#receiver.respond = (response, request) => setTimeout(() => accept(response, request), ANSWER_MS);
    const { url } = await this.#receiver.start();
    await addDestination(this.db.url, { name: 'hook', url, profiles: ['entries'] });
  }

  /** Throws unless all three are right. Nobody may be writing. */
  async check(): Promise<void> {
    await expectAgreement(this.db, 'rises', RISES_IN_PLAIN_SQL);
    await this.#checkStream();
    await this.#checkDeliveries();
  }

  /** How many messages have come so far. */
  get deliveries(): number {
    return this.#receiver.requests.length;
  }

  stop(): void {
    this.#receiver.stop();
  }

  async #checkStream(): Promise<void> {
    const unequal = await this.db.sql(
      `SELECT id FROM (SELECT id FROM ledger WHERE id > $1) AS l FULL JOIN argus_streams.totals s USING (id)
       GROUP BY id HAVING count(l.id) <> 1 OR count(s.id) <> 1`,
      [this.#lastOldEntry],
    );
    expect(unequal, 'rows that the stream lost, repeated or made up').to.eql([]);
    const wrong = await this.db.sql(`
      SELECT * FROM (SELECT *, sum(amount) OVER (PARTITION BY account ORDER BY seq) AS due FROM argus_streams.totals) s
      WHERE total IS DISTINCT FROM due`);
    expect(wrong, 'wrong totals in the stream').to.eql([]);
  }

  /** A message may come twice, but then under the same id. */
  async #checkDeliveries(): Promise<void> {
    const raised = (await this.db.events('entries')).map(({ data }) => Number(data.id)).sort((a, b) => a - b);
    await eventually(() => {
      const messages = new Map(this.#receiver.requests.map(({ headers, body }) => [headers['webhook-id'], body]));
      const delivered = [...messages.values()].map((body) => Number(JSON.parse(body).data.data.id));
      expect(
        delivered.sort((a, b) => a - b),
        'entries delivered',
      ).to.eql(raised);
    });
  }
}
