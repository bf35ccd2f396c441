// Frees what nobody needs any more: log rows that every reader has passed, tables and triggers that no profile
// uses, and old history.
import { type Client, transaction } from '../database/database.js';
import { diagnose } from '../database/failures.js';
import { call } from '../database/queries.js';
import { Chore } from '../scheduler/chore.js';
import type { Runtime, Service } from '../scheduler/runtime.js';
import type { Demand } from '../scheduler/worker.js';
import {
  dropSource,
  dropsOfUnused,
  foldRepairs,
  forgetDependencies,
  giveUpBuilds,
  unusedSources,
} from './leftovers.js';
import { Trimmer } from './trimmer.js';

const TRIM_MS = 500;
const HISTORY_MS = 10_000;
const SWEEP_RETRY_MS = 5000;
const DROPS_PER_TRANSACTION = 20;

const BRIEFLY = `BEGIN; SET LOCAL lock_timeout = '100ms'`;

export class Cleaner implements Service {
  readonly #trimmer: Trimmer;
  readonly #chores: Readonly<Record<'trim' | 'sweep' | 'history', Chore>>;
  /** When to sweep again, though nothing new is left over. */
  #resweepAt = Infinity;
  /** When to try again with each source whose table could not be locked. */
  readonly #busySources = new Map<number, number>();
  readonly #sweeps = { started: 0, ended: 0 };
  #awaited = { demand: 0, sweep: 0 };
  #profilesSeen = Infinity;

  constructor(readonly runtime: Runtime) {
    this.#trimmer = new Trimmer(runtime);
    this.#chores = { trim: new Chore(runtime), sweep: new Chore(runtime), history: new Chore(runtime) };
  }

  /** A chore that meets a lock is left for its next turn. */
  #start(chore: 'trim' | 'sweep' | 'history', restMs: number, work: (client: Client) => Promise<void>): void {
    const { slow, log } = this.runtime.resources;
    this.#chores[chore].start(async () => {
      await slow.use(work).catch((error: unknown) => {
        const failure = diagnose(error);
        log[failure.kind === 'passing' ? 'info' : 'warn']({ chore, err: failure.error }, 'a chore was put off');
      });
      return restMs;
    });
  }

  pump(): void {
    const { runtime } = this;
    if (runtime.resources.timeline.steps.length > 0)
      this.#start('trim', TRIM_MS, (client) => this.#trimmer.trim(client));
    if (runtime.hasLeftovers || runtime.clock.now() >= this.#resweepAt)
      this.#start('sweep', 0, (client) => this.#sweep(client).finally(() => this.#sweeps.ended++));
    this.#start('history', HISTORY_MS, async (client) => {
      await foldRepairs(client);
      while (!runtime.ended.aborted && (await call(client, 'expire_history'))) runtime.changed();
    });
  }

  /** It is asked once all else has reached the demand, and waits only for what was left over by then. */
  hasReached({ number }: Demand): boolean {
    if (this.#awaited.demand !== number)
      this.#awaited = { demand: number, sweep: this.#sweeps.started + (this.runtime.hasLeftovers ? 1 : 0) };
    return this.#sweeps.ended >= this.#awaited.sweep;
  }

  async #sweep(client: Client): Promise<void> {
    this.runtime.hasLeftovers = false;
    this.#sweeps.started++;
    this.#resweepAt = this.runtime.clock.now() + SWEEP_RETRY_MS;
    const hasStoppedBuilds = await giveUpBuilds(client, [...this.runtime.lanesInPieces]);
    const drops = await dropsOfUnused(client);
    for (let at = 0; at < drops.length; at += DROPS_PER_TRANSACTION) {
      await transaction(client, () => client.query(drops.slice(at, at + DROPS_PER_TRANSACTION).join('; ')), BRIEFLY);
    }
    // The build of a text that has since been edited or deleted still ends in a lane that reads the logs.
    const { roster, clock } = this.runtime;
    for (const source of roster.entries(roster.busy).flatMap(({ sources }) => sources))
      if (!this.#busySources.has(source)) this.#busySources.set(source, clock.now() + SWEEP_RETRY_MS / 2);
    const unused = await unusedSources(client);
    for (const source of this.#busySources.keys()) if (!unused.includes(source)) this.#busySources.delete(source);
    for (const source of unused) await this.#release(client, source);
    // Reading every profile's dependencies is worth it only once many have gone.
    const profiles = this.runtime.roster.size;
    if (profiles <= this.#profilesSeen / 2) {
      await forgetDependencies(client);
      this.#profilesSeen = profiles;
    }
    this.#profilesSeen = Math.max(this.#profilesSeen, profiles);
    if (this.#busySources.size === 0 && !hasStoppedBuilds) this.#resweepAt = Infinity;
  }

  /** The table's writers queue behind each attempt, and nothing is urgent, so there is only one every few seconds. */
  async #release(client: Client, source: number): Promise<void> {
    if (this.runtime.clock.now() < (this.#busySources.get(source) ?? 0)) return;
    this.#busySources.delete(source);
    await transaction(client, () => dropSource(client, source), BRIEFLY).catch((error: unknown) => {
      this.runtime.resources.log.debug({ source, err: diagnose(error).error }, 'capture could not be stopped yet');
      this.#busySources.set(source, this.runtime.clock.now() + SWEEP_RETRY_MS / 2);
    });
  }
}
