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
import type { Silence } from './silence.js';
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
  const db = await createDatabase(undefined, { installed: true });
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
    this.#registry = new Registry(
      db,
      this.#oracle,
      new Random(options.seed + 1_000_000),
      report,
      ({ message }, profile) => this.#fail({ problem: `refused: ${message}`, profile }),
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

  #start() {
    return this.db.start({ disabledRules: this.options.disabledRules, clock: this.#clock.read });
  }

  /** Some rounds leave the profiles alone, since an edit may rebuild state and so hide a wrong delta. */
  async #play() {
    const [random, workload] = [this.#random, this.#workload];
    const downtime = this.#round > 0 && random.chance(0.2);
    const writes = random.several(this.#round ? 1 : 0, 6, () => () => this.#write());
    const spans = random.several(0, 1, () => random.pick(workload.ticks));
    const ticks = spans.map((span) => () => this.#clock.advance(span));
    const edits = this.#round % 2 ? [] : [() => workload.editProfiles(), () => this.#registry.backfillSome()];

    // The engine reads the clock when it takes a step, so any of this round's commits may meet either time.
    this.#oracle.times = [0, ...spans].map((span) => this.#clock.now + span);
    if (ticks.length > 0) await this.#registry.followSilences();
    if (downtime) await this.db.stop();
    for (const act of random.shuffle<() => unknown>([...writes, ...ticks, ...edits])) await act();
    if (downtime) await this.#start();
    await this.db.sync();
    await this.#check();
  }

  async #write() {
    await this.#workload.write();
    await this.#registry.followSilences();
  }

  async #check() {
    // A repair gives the right alerts, and so hides a broken delta.
    for (const incident of await this.db.takeIncidents()) this.#fail({ problem: `an incident\n  ${incident}` });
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
    const silence = this.#registry.silenceOf(profile);
    const silent = silence ? missing.length : 0;
    this.report.compared(profile, rows, silent);
    if (missing.length + extra.length > silent) return { problem: 'wrong alerts', missing, extra };
    if (status.strategy !== 'incremental') return { problem: 'not incremental' };
    if (Number(status.suppressed) !== silent)
      return { problem: `wrong count of silent rows\n  ${status.suppressed} for ${silent}` };
    return silence && this.#silenceFault(profile, silence, status.key!);
  }

  async #silenceFault(profile: Profile, silence: Silence, key: string[]) {
    const { rows, quiet } = await this.#oracle.quietRows(profile);
    const { missing, extra } = silence.check(key, rows, quiet);
    if (missing.length + extra.length === 0) return undefined;
    return { problem: `wrong silent rows\n  by the key (${key.join(', ')})`, missing, extra };
  }

  #fail(failure: Omit<Failure, 'seed' | 'round'>) {
    this.report.failed({ ...failure, seed: this.options.seed, round: this.#round });
  }
}
