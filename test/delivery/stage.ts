import { addDestination, awaitDeliveries, type NewDestination } from '../../src/delivery/index.js';
import { Database } from '../support/database.js';
import { Receiver } from './receiver.js';

/** One database and engine for a `describe` block. Each test has a profile of its own, on its own rows of one table. */
export class Stage {
  readonly db = new Database();
  profile = '';
  readonly #receivers: Receiver[] = [];
  readonly #idle = new Receiver();
  #scenes = 0;

  constructor() {
    before('start an engine', async () => {
      await this.db.open();
      await this.db.sql(
        `CREATE TABLE t (scene text, id bigint, v numeric, note text, PRIMARY KEY (scene, id));
         GRANT SELECT ON t TO PUBLIC`,
      );
      await this.db.install();
      // An engine with no destination at all would take up to a second to notice each test's.
      await addDestination(this.db.url, { name: 'idle', url: (await this.#idle.start()).url, profiles: ['none'] });
    });
    beforeEach('add a profile', async () => {
      if (!this.db.engine) await this.db.start();
      this.profile = `scene_${++this.#scenes}`;
      await this.db.add(this.profile, this.query(), { key: ['id'], severity: 'warning' });
    });
    afterEach('clear the stage', async () => {
      await this.db.sql(
        `DELETE FROM argus.destinations WHERE name <> 'idle'; DELETE FROM argus.silences; DELETE FROM argus.noise_rules;
         DELETE FROM argus.consumers`,
      );
      for (const receiver of this.#receivers.splice(0)) receiver.stop();
    });
    after('drop the database', () => this.db.close().finally(() => this.#idle.stop()));
  }

  query(scene = this.profile) {
    return `SELECT id, v, note FROM t WHERE scene = '${scene}'`;
  }

  async receiver(port?: number) {
    const receiver = await new Receiver().start(port);
    this.#receivers.push(receiver);
    return receiver;
  }

  /** A new receiver, as a destination. */
  async destination(settings: Partial<NewDestination> = {}) {
    const receiver = await this.receiver();
    const { secret } = await addDestination(this.db.url, {
      name: 'hook',
      url: `${receiver.url}/s3cret-path`,
      ...settings,
    });
    return Object.assign(receiver, { secret: secret! });
  }

  async put(id: number | string, v: number | string = 0, note: string | null = null) {
    await this.db.sql('INSERT INTO t VALUES ($1, $2, $3, $4) ON CONFLICT (scene, id) DO UPDATE SET v = $3, note = $4', [
      this.profile,
      id,
      v,
      note,
    ]);
    await this.db.sync();
  }

  async putMany(first: number, last: number) {
    await this.db.sql('INSERT INTO t SELECT $1, id, 0 FROM generate_series($2::int, $3) AS id', [
      this.profile,
      first,
      last,
    ]);
    await this.db.sync();
  }

  async drop(id: number) {
    await this.db.sql('DELETE FROM t WHERE scene = $1 AND id = $2', [this.profile, id]);
    await this.db.sync();
  }

  /** Everything that is due has been tried. */
  settled() {
    return awaitDeliveries(this.db.url);
  }

  /** An analyst with a profile of this test's rows. */
  async analyst(name: string) {
    const role = await this.db.createRole(`${this.db.name}_${name}`);
    await this.db.sql('SELECT argus.grant_analyst($1)', [role]);
    const client = await this.db.connect(role);
    await client.query('INSERT INTO argus.profiles (name, query, key) VALUES ($1, $2, $3)', [
      name,
      this.query(),
      ['id'],
    ]);
    return { role, url: this.db.urlFor(role), sql: async (text: string) => (await client.query(text)).rows };
  }
}
