import pg from 'pg';
import type { RuleName } from '../../rete/rules/names.js';
import { ManualClock } from '../tools/clock.js';
import { createDatabase, type Database, type Status } from '../support/database.js';
import { brokenHistories } from '../tools/history.js';
import { Random } from '../tools/random.js';
import { Changes } from './changes.js';
import { Oracle } from './oracle.js';
import { Population, type Profile } from './population.js';
import type { Failure, Report } from './report.js';
import { SCHEMA } from './schema.js';
import { SPANS } from './values.js';

export interface TrialOptions {
  seed: number;
  /** How many profiles are registered at once. */
  width: number;
  rounds: number;
  disabledRules?: RuleName[];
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

const literal = pg.escapeLiteral;

class Trial {
  readonly #clock = new ManualClock();
  readonly #live = new Map<string, Profile>();
  readonly #paused = new Set<string>();
  readonly #random: Random;
  /** Apart from the rest, so that the tables go through the same states whichever profiles fail. */
  readonly #fates: Random;
  readonly #oracle: Oracle;
  readonly #changes: Changes;
  readonly #population: Population;
  #round = 0;

  constructor(
    private readonly db: Database,
    private readonly options: TrialOptions,
    private readonly report: Report,
  ) {
    this.#random = new Random(options.seed);
    this.#oracle = new Oracle(db, this.#clock);
    this.#fates = new Random(this.#random.seed());
    this.#changes = new Changes(new Random(this.#random.seed()), () => this.#clock.now);
    this.#population = new Population(new Random(this.#random.seed()), this.#clock, this.#oracle);
  }

  async run() {
    try {
      await this.db.sql(SCHEMA + this.#changes.load());
      if (this.#random.chance(0.5)) await this.db.sql('ANALYZE accounts, payments, readings, watchlist, limits');
      await this.#start();
      for (; this.#round < this.options.rounds; this.#round++) await this.#play();
      for (const { profile, id, kinds } of await brokenHistories(this.db)) {
        this.#fail({
          problem: `events do not replay\n  alert ${id} of ${profile}: ${kinds}`,
          profile: this.#live.get(profile),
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
    const random = this.#random;
    const downtime = this.#round > 0 && random.chance(0.2);
    const writes = random.several(this.#round ? 1 : 0, 6, () => () => this.db.sql(this.#changes.transaction()));
    const ticks = random.several(0, 1, () => () => this.#clock.advance(random.pick(SPANS)));
    const edits = this.#round % 2 ? [] : [() => this.#editProfiles()];

    if (downtime) await this.db.stop();
    for (const act of random.shuffle<() => unknown>([...writes, ...ticks, ...edits])) await act();
    if (downtime) await this.#start();
    await this.db.sync();
    await this.#check();
  }

  async #editProfiles() {
    for (const profile of [...this.#live.values()]) {
      const fate = this.#fates.fraction();
      if (this.#paused.has(profile.name) || fate < 0.05) await this.#toggle(profile);
      else if (fate < 0.1) await this.#edit(profile, this.#population.variant(profile));
      else if (fate < 0.13) await this.#edit(profile, await this.#population.original());
      else if (fate < 0.3) await this.#delete(profile);
    }
    for (let wanted = this.options.width - this.#live.size; wanted > 0;) {
      const relative = this.#fates.chance(0.15) && this.#fates.pick([...this.#live.values()]);
      const family = relative ? [this.#population.variant(relative)] : await this.#population.family(wanted);
      const rows = family.map(({ name, sql }) => `(${literal(name)}, ${literal(sql)}, true)`);
      await this.#register(family, `INSERT INTO argus.profiles (name, query, backfill) VALUES ${rows.join(', ')}`);
      wanted -= family.length;
    }
  }

  /** The time zone stays, since an edit that leaves the text as it was need not take a new one. */
  #edit({ name, zone }: Profile, replacement: Profile) {
    const statement = `UPDATE argus.profiles SET query = ${literal(replacement.sql)} WHERE name = ${literal(name)}`;
    return this.#register([{ ...replacement, name, zone }], statement);
  }

  async #register(profiles: Profile[], statement: string) {
    for (const profile of profiles) this.report.registered(profile);
    try {
      await this.db.sql(`SET LOCAL TimeZone = '${profiles[0].zone}'; ${statement}`);
      for (const profile of profiles) this.#live.set(profile.name, profile);
    } catch (error) {
      this.#fail({ problem: `refused: ${(error as Error).message}`, profile: profiles[0] });
    }
  }

  async #toggle({ name }: Profile) {
    if (!this.#paused.delete(name)) this.#paused.add(name);
    await this.db.sql('UPDATE argus.profiles SET enabled = NOT enabled WHERE name = $1', [name]);
  }

  async #delete({ name }: Profile) {
    this.#live.delete(name);
    await this.db.sql('DELETE FROM argus.profiles WHERE name = $1', [name]);
  }

  async #check() {
    const statuses = await this.db.sql<Status>('SELECT * FROM argus.profile_status');
    for (const profile of [...this.#live.values()]) {
      const status = statuses.find(({ name }) => name === profile.name);
      const fault = await this.#fault(profile, status);
      if (!fault) continue;
      this.#fail({ ...fault, profile, status });
      await this.#delete(profile);
    }
  }

  async #fault(profile: Profile, status?: Status) {
    const state = this.#paused.has(profile.name) ? 'paused' : 'active';
    if (status?.state !== state) return { problem: `not ${state}` };
    if (state === 'paused') return undefined;
    const { rows, missing, extra } = await this.#oracle.compare(profile);
    this.report.compared(rows);
    if (missing.length + extra.length > 0) return { problem: 'wrong alerts', missing, extra };
    return status.strategy === 'incremental' ? undefined : { problem: 'not incremental' };
  }

  #fail(failure: Omit<Failure, 'seed' | 'round'>) {
    this.report.failed({ ...failure, seed: this.options.seed, round: this.#round });
  }
}
