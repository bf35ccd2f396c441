import type { Database, PrivateServer } from '../support/database.js';
import { asSuperuser } from '../tools/connections.js';
import { EngineProcess } from '../tools/engine-process.js';
import type { Proxy } from '../tools/proxy.js';
import type { Random } from '../tools/random.js';

/** Lanes still step side by side, and each restart has fewer sessions to warm up. */
const CONNECTIONS = 2;
/** An engine is killed before optimizing its code could pay. */
const SHORT_LIVED = ['--no-opt', '--no-wasm-tier-up', '--no-wasm-dynamic-tiering'];

/** How many of each kind come between two checks. */
const HAND = {
  'server crashed': 1,
  'engine killed': 2,
  'all connections cut': 2,
  'some connections cut': 3,
  'connections silenced': 2,
};

export type Fault = keyof typeof HAND;

/**
 * The faults between two checks. A crash of the server has all state built again, which would hide the harm that an
 * earlier fault did to it. So in most hands the crash comes first.
 */
export function deal(random: Random): Fault[] {
  const hand = random.shuffle(
    Object.entries(HAND).flatMap(([fault, count]) => Array<Fault>(count).fill(fault as Fault)),
  );
  const isCrash = (fault: Fault) => Number(fault === 'server crashed');
  return random.chance(0.6) ? hand.sort((a, b) => isCrash(b) - isCrash(a)) : hand;
}

/** Keeps an engine running, and does things to it. */
export class Faults {
  #engine = new EngineProcess(SHORT_LIVED);
  /** Loaded ahead, so that replacing the engine takes little time. */
  #spare = new EngineProcess(SHORT_LIVED);

  constructor(
    private readonly server: PrivateServer,
    /** Only the engines go through it. */
    private readonly proxy: Proxy,
    private readonly db: Database,
    private readonly random: Random,
  ) {}

  async startEngine(): Promise<void> {
    await this.#engine.start(this.proxy.urlFor(this.db.url), CONNECTIONS);
  }

  assertEngineAlive(): void {
    this.#engine.assertAlive();
  }

  async stop(): Promise<void> {
    await Promise.all([this.#engine.kill(), this.#spare.kill()]);
  }

  /** Returns false if it missed, since none of the engine's connections was among those that it hit. */
  async inflict(fault: Fault): Promise<boolean> {
    switch (fault) {
      case 'server crashed':
        return this.server.restart().then(() => true);
      case 'engine killed':
        return this.#replaceEngine().then(() => true);
      case 'all connections cut':
        return this.#cut(1);
      case 'some connections cut':
        return this.#cut(0.4);
      case 'connections silenced':
        return this.proxy.silence(this.random.pick([1, 0.4]), this.random) > 0;
    }
  }

  async #replaceEngine(): Promise<void> {
    this.assertEngineAlive();
    await this.#engine.kill();
    [this.#engine, this.#spare] = [this.#spare, new EngineProcess(SHORT_LIVED)];
    await this.startEngine();
  }

  async #cut(probability: number): Promise<boolean> {
    const cut = await asSuperuser(
      this.db,
      `SELECT application_name LIKE 'argus %' AS "isEngine", pg_terminate_backend(pid) FROM pg_stat_activity
       WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'
         AND random() < ${probability}`,
    );
    return cut.some(({ isEngine }) => isEngine);
  }
}
