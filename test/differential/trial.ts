import type { RuleName } from '../../rete/core/rules.js';
import { ManualClock } from '../tools/clock.js';
import { createDatabase, type Database, type Status } from '../support/database.js';
import { brokenHistories } from '../tools/history.js';
import { Random } from '../tools/random.js';
import { AnyQuery } from './any-query.js';
import { Oracle } from './oracle.js';
import type { Profile } from './population.js';
import { Registry } from './registry.js';
import type { Failure, Report } from './report.js';
import { RuleBook } from './rulebook/workload.js';
import { watchForWarnings } from './warnings.js';
import type { Workload } from './workload.js';

export interface TrialOptions {
  seed: number;
  /** How many profiles are registered at once. */
  width: number;
  rounds: number;
  disabledRules?: RuleName[];
  /** Generates a rule book, in place of queries of any kind. */
  rulebook?: boolean;
}

/** Compares random profiles with PostgreSQL in a new database. A profile that fails is reported and deleted. */
export async function runTrial(options: TrialOptions, report: Report) {
  const db = await createDatabase();
  try {
    await new Trial(db, options, report).run();
  } finally {
    await db.close();
  }
}

class Trial {
  readonly #clock = new ManualClock();
  readonly #random: Random;
  readonly #oracle: Oracle;
  readonly #registry: Registry;
  readonly #workload: Workload;
  #round = 0;

  constructor(
    private readonly db: Database,
    private readonly options: TrialOptions,
    private readonly report: Report,
  ) {
    this.#random = new Random(options.seed);
    this.#oracle = new Oracle(db, this.#clock);
    this.#registry = new Registry(db, report, ({ message }, profile) =>
      this.#fail({ problem: `refused: ${message}`, profile }),
    );
    this.#workload = new (options.rulebook ? RuleBook : AnyQuery)({
      db,
      clock: this.#clock,
      oracle: this.#oracle,
      registry: this.#registry,
      random: this.#random,
      width: options.width,
    });
  }

  async run() {
    try {
      await this.#workload.setUp();
      await this.#start();
      for (; this.#round < this.options.rounds; this.#round++) await this.#play();
      for (const { profile, id, kinds } of await brokenHistories(this.db)) {
        this.#fail({
          problem: `events do not replay\n  alert ${id} of ${profile}: ${kinds}`,
          profile: this.#registry.find(profile),
        });
      }
    } catch (error) {
      this.#fail({ problem: `trial abandoned: ${(error as Error).message}` });
    }
  }

  /** A warning counts as a failure because the repair that follows it hides a broken delta. */
  #start() {
    const logger = watchForWarnings((message, line) => {
      if (this.#workload.forbidsWarnings) this.#fail({ problem: `the engine warned: ${message}\n  ${line}` });
    });
    return this.db.start({ disabledRules: this.options.disabledRules, clock: this.#clock.read, logger });
  }

  /** Some rounds leave the profiles alone, since an edit may rebuild state and so hide a wrong delta. */
  async #play() {
    const [random, workload] = [this.#random, this.#workload];
    const downtime = this.#round > 0 && random.chance(0.2);
    const writes = random.several(this.#round ? 1 : 0, 6, () => () => workload.write());
    const ticks = random.several(0, 1, () => () => this.#clock.advance(random.pick(workload.ticks)));
    const edits = this.#round % 2 ? [] : [() => workload.editProfiles()];

    if (downtime) await this.db.stop();
    for (const act of random.shuffle<() => unknown>([...writes, ...ticks, ...edits])) await act();
    if (downtime) await this.#start();
    await this.db.sync();
    await this.#check();
  }

  async #check() {
    const statuses = await this.db.sql<Status>('SELECT * FROM argus.profile_status');
    for (const profile of this.#registry.profiles) {
      const status = statuses.find(({ name }) => name === profile.name);
      const fault = await this.#fault(profile, status);
      if (!fault) continue;
      this.#fail({ ...fault, profile, status });
      await this.#registry.remove([profile]);
    }
  }

  async #fault(profile: Profile, status?: Status) {
    const state = this.#registry.isPaused(profile) ? 'paused' : 'active';
    if (status?.state !== state) return { problem: `not ${state}` };
    if (state === 'paused') return undefined;
    const { rows, missing, extra } = await this.#oracle.compare(profile);
    this.report.compared(profile, rows);
    if (missing.length + extra.length > 0) return { problem: 'wrong alerts', missing, extra };
    return status.strategy === 'incremental' ? undefined : { problem: 'not incremental' };
  }

  #fail(failure: Omit<Failure, 'seed' | 'round'>) {
    this.report.failed({ ...failure, seed: this.options.seed, round: this.#round });
  }
}
