import { Random } from '../../tools/random.js';
import type { Profile } from '../population.js';
import type { Stage, Workload } from '../workload.js';
import { Author } from './author.js';
import { Changes } from './changes.js';
import { createSchema } from './schema.js';
import { UNITS, Values } from './values.js';
import { Words } from './words.js';

/** Many rules of many shapes over a few tables of some hundred rows, as a team would write them. */
export class RuleBook implements Workload {
  readonly ticks = [...UNITS, ...UNITS.map((unit) => 4 * unit)];
  /** Apart, so that the tables go through the same states whichever rules fail. */
  readonly #forRows: Random;
  readonly #forRules: Random;
  #changes!: Changes;
  #author!: Author;

  constructor(private readonly stage: Stage) {
    this.#forRows = new Random(stage.random.seed());
    this.#forRules = new Random(stage.random.seed());
  }

  async setUp() {
    const { db, clock, oracle, random } = this.stage;
    const { tables, features } = await createSchema(db);
    const words = new Words(random);
    const now = () => clock.now;
    const [written, sought] = [() => words.written(this.#forRows), () => words.sought(this.#forRules)];
    const values = new Values(this.#forRules, sought, now);
    this.#changes = new Changes(this.#forRows, new Values(this.#forRows, written, now), tables);
    this.#author = new Author({ random: this.#forRules, values, tables, features, word: sought }, oracle);
    await db.sql(this.#changes.load());
    if (random.chance(0.3)) await db.sql('CREATE INDEX ON events (account); CREATE INDEX ON events (at)');
    if (random.chance(0.7)) await db.sql(`ANALYZE ${tables.map(({ name }) => name).join(', ')}`);
  }

  async write() {
    const { db } = this.stage;
    const isOneRow = this.#forRows.chance(0.4);
    const isOwnStep = this.#forRows.chance(0.5);
    if (isOneRow || isOwnStep) await this.#settle();
    await db.sql(isOneRow ? this.#changes.oneRow() : this.#changes.transaction());
    if (isOneRow) await this.#settle();
  }

  /** The first call registers nearly the whole book at once. */
  async editProfiles() {
    const { registry } = this.stage;
    if (registry.profiles.length === 0 || this.#forRules.chance(0.6)) await this.#editInBulk();
    for (let left = this.#forRules.between(1, 4); left > 0; left--) {
      await this.#settle();
      await this.#editOne(this.#forRules.pick(registry.profiles));
    }
  }

  async #editInBulk() {
    const { registry, width } = this.stage;
    const random = this.#forRules;
    const some = (share: number) => registry.profiles.filter(() => random.chance(share));
    const retired = random.chance(0.5) ? random.pick(registry.profiles)?.shape : undefined;
    await registry.remove(registry.profiles.filter(({ shape }) => (shape && shape === retired) || random.chance(0.15)));
    await registry.toggle(registry.profiles.filter((rule) => random.chance(registry.isPaused(rule) ? 0.8 : 0.06)));

    const edits: [Profile, Profile][] = [];
    for (const rule of some(0.08)) edits.push([rule, await this.#author.relative(rule)]);
    await registry.replace(edits);

    const added: Profile[] = [];
    for (const rule of some(0.06)) added.push(await this.#author.relative(rule));
    added.push(...(await this.#author.chapter(width - registry.profiles.length - added.length)));
    await registry.add(added);
  }

  async #editOne(rule: Profile) {
    const { registry } = this.stage;
    const fate = this.#forRules.fraction();
    const paused = registry.profiles.find((other) => registry.isPaused(other));
    if (fate < 0.45) await registry.add([await this.#author.relative(rule)]);
    else if (fate < 0.65) await registry.replace([[rule, await this.#author.relative(rule)]]);
    else if (fate < 0.85) await registry.toggle([paused ?? rule]);
    else await registry.remove([rule]);
  }

  /** Keeps what comes next out of the engine's present step. */
  async #settle() {
    if (this.stage.db.engine) await this.stage.db.sync();
  }
}
