import pg from 'pg';
import type { Database } from '../support/database.js';
import type { Profile } from './population.js';
import type { Report } from './report.js';

const literal = pg.escapeLiteral;

/** Edits `argus.profiles` and remembers what it should hold. Each call is one transaction. */
export class Registry {
  readonly #live = new Map<string, Profile>();
  readonly #paused = new Set<string>();

  constructor(
    private readonly db: Database,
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

  add(profiles: Profile[]) {
    return this.#register(
      profiles,
      (rows) => `INSERT INTO argus.profiles (name, query, backfill) SELECT *, true FROM ${rows}`,
    );
  }

  /** The time zone stays, since an edit that leaves the text as it was need not take a new one. */
  replace(edits: [old: Profile, replacement: Profile][]) {
    return this.#register(
      edits.map(([{ name, zone }, replacement]) => ({ ...replacement, name, zone })),
      (rows) => `UPDATE argus.profiles p SET query = given.query FROM ${rows} WHERE p.name = given.name`,
    );
  }

  async toggle(profiles: Profile[]) {
    const names = profiles.map(({ name }) => name);
    for (const name of names) if (!this.#paused.delete(name)) this.#paused.add(name);
    await this.db.sql('UPDATE argus.profiles SET enabled = NOT enabled WHERE name = ANY ($1)', [names]);
  }

  async remove(profiles: Profile[]) {
    const names = profiles.map(({ name }) => name);
    for (const name of names) this.#live.delete(name);
    await this.db.sql('DELETE FROM argus.profiles WHERE name = ANY ($1)', [names]);
  }

  async #register(profiles: Profile[], statement: (rows: string) => string) {
    if (profiles.length === 0) return;
    for (const profile of profiles) this.report.registered(profile);
    const statements = [...new Set(profiles.map(({ zone }) => zone))].map((zone) => {
      const rows = profiles.filter((p) => p.zone === zone).map((p) => `(${literal(p.name)}, ${literal(p.sql)})`);
      return `SET LOCAL TimeZone = '${zone}'; ${statement(`(VALUES ${rows.join(', ')}) given (name, query)`)}`;
    });
    try {
      await this.db.sql(statements.join(';\n'));
      for (const profile of profiles) this.#live.set(profile.name, profile);
    } catch (error) {
      this.onRefusal(error as Error, profiles[0]);
    }
  }
}
