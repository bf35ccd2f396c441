import { expect } from 'chai';
import { createDatabase, type Database, startServer } from '../support/database.js';
import { LOST_CONNECTION } from '../support/incidents.js';
import { Consumer } from '../tools/consumer.js';
import { brokenHistories } from '../tools/history.js';
import { Proxy } from '../tools/proxy.js';
import { Random } from '../tools/random.js';
import { eventually } from '../tools/wait.js';
import { Entries } from './entries.js';
import { deal, type Fault, Faults } from './faults.js';
import { Moments } from './moments.js';
import { Outputs } from './outputs.js';
import { postMortem } from './post-mortem.js';
import { RuleBook, ruleBookWrites } from './rule-book.js';
import { Tally } from './tally.js';
import { expectWorkloadToAgree, setUp, transfer } from './workload.js';
import { Writers } from './writers.js';

/** Between faults the engine is mostly starting again, and more writes would only make the run slower. */
const TRICKLE_MS = 2500;

/** The seed decides the faults and the writes. Where in a step each fault lands is up to the machine. */
export async function runChaos(seed: number, count: number, tally = new Tally()) {
  // Frequent checkpoints keep recovery short.
  const server = await startServer({ max_wal_size: '32MB', min_wal_size: '32MB', shared_buffers: '32MB' });
  const proxy = await Proxy.start(server.url);
  try {
    const db = await createDatabase(server);
    db.expects('crash', LOST_CONNECTION);
    const random = new Random(seed);
    await new Chaos(db, new Faults(server, proxy, db, random), random, tally).run(count);
  } finally {
    proxy.stop();
    await server.destroy();
  }
}

class Chaos {
  readonly #entries: Entries;
  readonly #outputs: Outputs;
  readonly #ruleBook: RuleBook;
  readonly #writers: Writers;
  readonly #moments: Moments;
  readonly #consumer: Consumer;
  readonly #story: string[] = [];

  constructor(
    private readonly db: Database,
    private readonly faults: Faults,
    private readonly random: Random,
    private readonly tally: Tally,
  ) {
    this.#entries = new Entries(db);
    this.#outputs = new Outputs(db);
    this.#ruleBook = new RuleBook(db, random);
    this.#writers = new Writers(
      db.url,
      random,
      (...args) => [...ruleBookWrites(...args), ...transfer(...args)],
      TRICKLE_MS,
    );
    this.#moments = new Moments(db, random, this.#writers, this.#outputs, this.#ruleBook);
    this.#consumer = new Consumer(db.url);
  }

  async run(count: number) {
    try {
      await this.#setUp();
      for (let left = count; left > 0;) {
        const hand = deal(this.random).slice(0, left);
        await this.#writers.during(async () => {
          for (const [place, fault] of hand.entries()) await this.#strike(fault, place > 0);
        });
        await this.#check();
        left -= hand.length;
      }
      this.tally.events += (await this.db.sql<{ n: number }>('SELECT count(*)::int AS n FROM argus.alert_events'))[0].n;
    } catch (error) {
      this.faults.assertEngineAlive();
      const story = `after ${this.#story.slice(-10).join(', ')}\n${await postMortem(this.db)}`;
      throw new Error(`${(error as Error).message}\n${story}`, { cause: error });
    } finally {
      this.#outputs.stop();
      await Promise.all([this.faults.stop(), this.#consumer.stop()]);
    }
  }

  async #setUp() {
    await setUp(this.db);
    await this.#ruleBook.setUp();
    await this.#outputs.setUp(await this.#entries.setUp());
    await this.faults.startEngine();
    await eventually(() => this.db.sync());
    await this.#ruleBook.expectFamilies();
  }

  async #strike(fault: Fault, followsFault: boolean) {
    if (this.random.chance(0.2)) await this.#ruleBook.edit();
    if (this.random.chance(0.04)) await this.#entries.addLatecomer();
    const moment = await this.#moments.awaitOne(followsFault);
    await eventually(async () => expect(await this.faults.inflict(fault), `${fault}: a hit`).to.equal(true));
    this.#story.push(`${fault} while ${moment}`);
    this.tally.struck(fault, moment);
  }

  async #check() {
    const { db } = this;
    await eventually(() => db.sync());
    await expectWorkloadToAgree(db);
    await this.#ruleBook.check();
    await this.#entries.check();
    await this.#outputs.check();
    expect(await db.events('unbalanced'), 'halves of transactions').to.eql([]);
    expect(await brokenHistories(db), 'broken histories').to.eql([]);
    expect(await db.takeIncidents(), 'incidents').to.eql([]);
    // The sliding windows may still be adding events. A real discrepancy never goes away.
    await eventually(
      async () => expect(await this.#consumer.discrepancies()).to.eql({ missed: 0, vanished: 0 }),
      10_000,
    );
    this.tally.checks++;
  }
}
