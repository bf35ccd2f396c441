import pg from 'pg';
import type { Database } from '../support/database.js';
import type { Random } from '../tools/random.js';
import type { Oracle } from './oracle.js';
import type { Profile } from './population.js';
import type { Report } from './report.js';
import { Silence } from './silence.js';

const literal = pg.escapeLiteral;
const SHARE_WITHOUT_BACKFILL = 0.35;
const SHARE_BACKFILLED_LATER = 0.05;

/** Edits `argus.profiles` and remembers what it should hold. Each call is one transaction. */
export class Registry {
  readonly #live = new Map<string, Profile>();
  readonly #paused = new Set<string>();
  /** Of the profiles without backfill. */
  readonly #silences = new Map<string, Silence>();

  constructor(
    private readonly db: Database,
    private readonly oracle: Oracle,
    /** Decides which profiles have backfill. */
    private readonly random: Random,
    private readonly report: Report,
    private readonly onRefusal: (error: Error, profile: Profile) => void,
  ) {}

  get profiles() {
    return [...this.#live.values()];
  }

  find(name: string) {
    return this.#live.get(name);
  }

  isPaused({ name }: Profile) {
    return this.#paused.has(name);
  }

  silenceOf({ name }: Profile) {
    return this.#silences.get(name);
  }

  /** Call after each transaction, and before the clock moves. */
  async followSilences() {
    for (const [name, silence] of this.#silences) silence.follow(await this.oracle.answers(this.#live.get(name)!));
  }

  /** Sets backfill on a few profiles, which must then raise their silent rows. */
  async backfillSome() {
    const names = [...this.#silences.keys()].filter(() => this.random.chance(SHARE_BACKFILLED_LATER));
    for (const name of names) this.#silences.delete(name);
    if (names.length > 0) await this.db.sql('UPDATE argus.profiles SET backfill = true WHERE name = ANY ($1)', [names]);
  }

  add(profiles: Profile[]) {
    const silent = profiles.filter(() => this.random.chance(SHARE_WITHOUT_BACKFILL)).map(({ name }) => name);
    const backfill = `name <> ALL (${literal(`{${silent.join()}}`)})`;
    return this.#register(
      profiles,
      silent,
      (rows) => `INSERT INTO argus.profiles (name, query, backfill) SELECT *, ${backfill} FROM ${rows}`,
    );
  }

  /** The time zone stays, since an edit that leaves the text as it was need not take a new one. */
  replace(edits: [old: Profile, replacement: Profile][]) {
    return this.#register(
      edits.map(([{ name, zone }, replacement]) => ({ ...replacement, name, zone })),
      [...this.#silences.keys()],
      (rows) => `UPDATE argus.profiles p SET query = given.query FROM ${rows} WHERE p.name = given.name`,
    );
  }

  async toggle(profiles: Profile[]) {
    const names = profiles.map(({ name }) => name);
    for (const name of names) if (!this.#paused.delete(name)) this.#paused.add(name);
    for (const name of names) this.#silences.get(name)?.notePause();
    await this.db.sql('UPDATE argus.profiles SET enabled = NOT enabled WHERE name = ANY ($1)', [names]);
  }

  async remove(profiles: Profile[]) {
    const names = profiles.map(({ name }) => name);
    for (const name of names) this.#live.delete(name);
    for (const name of names) this.#silences.delete(name);
    await this.db.sql('DELETE FROM argus.profiles WHERE name = ANY ($1)', [names]);
  }

  async #register(profiles: Profile[], silent: string[], statement: (rows: string) => string) {
    if (profiles.length === 0) return;
    for (const profile of profiles) this.report.registered(profile);
    const statements = [...new Set(profiles.map(({ zone }) => zone))].map((zone) => {
      const rows = profiles.filter((p) => p.zone === zone).map((p) => `(${literal(p.name)}, ${literal(p.sql)})`);
      return `SET LOCAL TimeZone = '${zone}'; ${statement(`(VALUES ${rows.join(', ')}) given (name, query)`)}`;
    });
    try {
      await this.db.sql(statements.join(';\n'));
    } catch (error) {
      return this.onRefusal(error as Error, profiles[0]);
    }
    for (const profile of profiles) {
      const { name, sql } = profile;
      const isNewText = this.#live.get(name)?.sql !== sql;
      this.#live.set(name, profile);
      if (!isNewText || !silent.includes(name)) continue;
      const silence = new Silence(await this.oracle.answers(profile), this.#silences.get(name));
      if (this.#paused.has(name)) silence.notePause();
      this.#silences.set(name, silence);
    }
  }
}
