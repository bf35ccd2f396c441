import { Random } from '../tools/random.js';
import { Changes } from './changes.js';
import { Population } from './population.js';
import { SCHEMA } from './schema.js';
import { SPANS } from './values.js';
import type { Stage, Workload } from './workload.js';

/** Deeply nested queries of every kind, over tables of about ten rows. */
export class AnyQuery implements Workload {
  readonly ticks = SPANS;
  /** Apart from the rest, so that the tables go through the same states whichever profiles fail. */
  readonly #fates: Random;
  readonly #changes: Changes;
  readonly #population: Population;

  constructor(private readonly stage: Stage) {
    const { random, clock, oracle } = stage;
    this.#fates = new Random(random.seed());
    this.#changes = new Changes(new Random(random.seed()), () => clock.now);
    this.#population = new Population(new Random(random.seed()), clock, oracle);
  }

  async setUp() {
    const { db, random } = this.stage;
    await db.sql(SCHEMA + this.#changes.load());
    if (random.chance(0.5)) await db.sql('ANALYZE accounts, payments, readings, watchlist, limits');
  }

  async write() {
    await this.stage.db.sql(this.#changes.transaction());
  }

  async editProfiles() {
    const { registry, width } = this.stage;
    for (const profile of registry.profiles) {
      const fate = this.#fates.fraction();
      if (registry.isPaused(profile) || fate < 0.05) await registry.toggle([profile]);
      else if (fate < 0.1) await registry.replace([[profile, this.#population.variant(profile)]]);
      else if (fate < 0.13) await registry.replace([[profile, await this.#population.original()]]);
      else if (fate < 0.3) await registry.remove([profile]);
    }
    for (let wanted = width - registry.profiles.length; wanted > 0;) {
      const relative = this.#fates.chance(0.15) && this.#fates.pick(registry.profiles);
      const family = relative ? [this.#population.variant(relative)] : await this.#population.family(wanted);
      await registry.add(family);
      wanted -= family.length;
    }
  }
}
