import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { createDatabase, type Database, type PrivateServer, startServer } from '../support/database.js';
import { LOST_CONNECTION } from '../support/incidents.js';
import { cutConnections } from '../tools/connections.js';
import { Consumer } from '../tools/consumer.js';
import { EngineProcess } from '../tools/engine-process.js';
import { expectAgreement } from '../tools/expectations.js';
import { brokenHistories } from '../tools/history.js';
import { Proxy } from '../tools/proxy.js';
import { Random } from '../tools/random.js';
import { eventually } from '../tools/wait.js';
import { Outputs } from './outputs.js';
import { expectWorkloadToAgree, setUp } from './workload.js';
import { underLoad } from './writers.js';

const FAULTS_BETWEEN_CHECKS = 25;

/** On a table that only grows, every match must be raised exactly once, whenever the engine gets to it. */
const ENTRIES = 'SELECT id FROM ledger WHERE amount > 30';

const NEWEST = {
  alerts: `SELECT max(seq) FROM argus.alert_events WHERE profile = 'entries'`,
  stream: 'SELECT max(seq) FROM argus_streams.totals',
};

/** The seed decides the faults and the writes. Where in a step each fault lands is up to the machine. */
export async function runChaos(seed: number, faults: number, log: (line: string) => void = () => undefined) {
  // Frequent checkpoints keep recovery short.
  const server = await startServer({ max_wal_size: '32MB', min_wal_size: '32MB' });
  const proxy = await Proxy.start(server.url);
  try {
    const db = await createDatabase(server);
    db.expects('crash', LOST_CONNECTION);
    await setUp(db);
    await new Chaos(server, proxy, db, new Random(seed)).run(faults, log);
  } finally {
    proxy.stop();
    await server.destroy();
  }
}

class Chaos {
  #engine = new EngineProcess();
  /** Loaded ahead, so that replacing the engine takes little time. */
  #spare = new EngineProcess();
  readonly #consumer: Consumer;
  readonly #outputs: Outputs;
  readonly #counts: Record<string, number> = {};
  #deck: [string, () => Promise<unknown>][] = [];

  constructor(
    private readonly server: PrivateServer,
    /** Only the engines go through it. */
    private readonly proxy: Proxy,
    private readonly db: Database,
    private readonly random: Random,
  ) {
    this.#consumer = new Consumer(db.url);
    this.#outputs = new Outputs(db);
  }

  async run(faults: number, log: (line: string) => void) {
    try {
      await this.db.add('entries', ENTRIES, {});
      const [{ last }] = await this.db.sql<{ last: string }>('SELECT max(id) AS last FROM ledger');
      await this.#outputs.setUp(last);
      await this.#engine.start(this.proxy.urlFor(this.db.url));
      await this.#awaitEngine();
      for (let done = 0; done < faults;) {
        await underLoad(this.db.url, this.random.seed(), async () => {
          do await this.#strike();
          while (++done < faults && done % FAULTS_BETWEEN_CHECKS !== 0);
        });
        const events = await this.#check(`${ENTRIES} AND id > ${last}`);
        log(`${done} faults, ${events} events, none lost or repeated: ${JSON.stringify(this.#counts)}`);
      }
    } finally {
      this.#outputs.stop();
      await Promise.all([this.#engine.kill(), this.#spare.kill(), this.#consumer.stop()]);
    }
  }

  /** Mostly hits an engine at work; otherwise one that is still recovering from the last fault. */
  async #strike() {
    const { random } = this;
    if (random.chance(0.75)) await this.#awaitProgress(random.chance(0.25) ? 'stream' : 'alerts');
    if (random.chance(0.2)) await this.#editProfile(random.between(0, 200));
    await sleep(random.between(0, 120));
    // Dealt like cards, so that a short run has every kind.
    if (this.#deck.length === 0) this.#deck = random.shuffle(Object.entries(this.#faults()));
    const [name, inflict] = this.#deck.pop()!;
    this.#counts[name] = (this.#counts[name] ?? 0) + 1;
    await inflict();
  }

  #faults() {
    return {
      'engine killed': () => this.#replaceEngine(),
      'server crashed': () => this.server.restart(),
      'all connections cut': () => cutConnections(this.db),
      'some connections cut': () => cutConnections(this.db, 0.4),
      'connections silenced': () => this.proxy.silence(this.random.pick([1, 0.4]), this.random),
    };
  }

  async #replaceEngine() {
    this.#engine.assertAlive();
    await this.#engine.kill();
    this.#engine = await this.#spare.start(this.proxy.urlFor(this.db.url));
    this.#spare = new EngineProcess();
  }

  /** Gives the next fault a build to interrupt. */
  #editProfile(threshold: number) {
    const query = `SELECT a.id, count(*) FROM accounts a JOIN holds h ON h.account = a.id
      WHERE a.balance > ${threshold} GROUP BY a.id`;
    const upsert = `INSERT INTO argus.profiles (name, query, backfill) VALUES ('edited', $1, true)
      ON CONFLICT (name) DO UPDATE SET query = $1`;
    return eventually(() => this.db.sql(upsert, [query]));
  }

  /** Waits for new output and not for a sync, since a stream's thread takes seconds to start and to catch up. */
  async #awaitProgress(output: keyof typeof NEWEST): Promise<void> {
    const newest = (): Promise<unknown> => this.db.sql(NEWEST[output]);
    const before = await eventually(newest);
    await eventually(async () => expect(await newest(), `new ${output}`).not.to.eql(before)).finally(() =>
      this.#engine.assertAlive(),
    );
  }

  async #awaitEngine() {
    await eventually(() => this.db.sync()).finally(() => this.#engine.assertAlive());
  }

  async #check(newEntries: string) {
    const { db } = this;
    await this.#awaitEngine();
    await expectWorkloadToAgree(db);
    if (await db.status('edited')) await expectAgreement(db, 'edited');
    await expectAgreement(db, 'entries', newEntries);
    expect(
      (await db.events('entries')).filter(({ kind }) => kind !== 'raised'),
      'entries raised more than once',
    ).to.eql([]);
    expect(await db.events('unbalanced'), 'halves of transactions').to.eql([]);
    expect(await brokenHistories(db), 'broken histories').to.eql([]);
    await this.#outputs.check();
    expect(await db.takeIncidents(), 'incidents').to.eql([]);
    // The sliding profile may still be adding events. A real discrepancy never goes away.
    await eventually(
      async () => expect(await this.#consumer.discrepancies()).to.eql({ missed: 0, vanished: 0 }),
      10_000,
    );
    const [{ count }] = await db.sql<{ count: string }>('SELECT count(*) FROM argus.alert_events');
    return count;
  }
}
