// On a table that only grows, every new match must be raised exactly once and no old one at all, whenever the engine
// gets to it. These profiles have no backfill.
import { expect } from 'chai';
import type { Database } from '../support/database.js';
import { eventually } from '../tools/wait.js';
import { expectAllToAgree } from './agreement.js';

const ENTRIES = 'SELECT id FROM ledger WHERE amount > 30';

export class Entries {
  /** For each profile, the last entry that is older than it. */
  readonly #starts = new Map<string, string>();

  constructor(private readonly db: Database) {}

  /** Returns the last old entry. */
  async setUp(): Promise<string> {
    await this.db.sql('CREATE TABLE starts (name text PRIMARY KEY, last bigint)');
    return this.#add('entries');
  }

  /** Registers one more, among the faults. */
  async addLatecomer(): Promise<void> {
    const name = `entries ${this.#starts.size}`;
    await eventually(() => this.#add(name));
  }

  /** Throws unless all are right. Nobody may be writing. */
  async check(): Promise<void> {
    const profiles = [...this.#starts].map(([name, last]) => ({ name, query: `${ENTRIES} AND id > ${last}` }));
    await expectAllToAgree(this.db, profiles);
    const others = `SELECT * FROM argus.alert_events WHERE profile LIKE 'entries%' AND kind <> 'raised'`;
    expect(await this.db.sql(others), 'entries raised more than once').to.eql([]);
  }

  /** The lock keeps writers out, so that each entry is clearly older or newer. It may be tried twice. */
  async #add(name: string): Promise<string> {
    const [{ last }] = await this.db.sql<{ last: string }>(`
      LOCK ledger IN SHARE MODE;
      INSERT INTO starts SELECT '${name}', max(id) FROM ledger ON CONFLICT DO NOTHING;
      INSERT INTO argus.profiles (name, query) VALUES ('${name}', '${ENTRIES}') ON CONFLICT DO NOTHING;
      SELECT last FROM starts WHERE name = '${name}'`);
    this.#starts.set(name, last);
    return last;
  }
}
