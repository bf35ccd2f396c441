import type { ManualClock } from '../tools/clock.js';
import type { Random } from '../tools/random.js';
import { generate } from './generator/queries.js';
import type { Oracle } from './oracle.js';

export interface Profile {
  name: string;
  sql: string;
  zone: string;
  shape: number;
  constructs: string[];
}

export const ZONES = ['UTC', 'UTC', 'UTC', 'UTC', 'UTC', 'America/New_York', 'Asia/Kolkata'];
const MOST_ROWS = 150;
const LONGEST_QUERY = 1500;
const SHARE_OF_EMPTY_KEPT = 0.15;

/** Invents profiles that overlap, and that mostly return a few rows from the tables as they are now. */
export class Population {
  readonly #shared: number[];
  #names = 0;

  constructor(
    private readonly random: Random,
    private readonly clock: ManualClock,
    private readonly oracle: Oracle,
  ) {
    this.#shared = random.several(4, 4, () => random.seed());
  }

  /** Up to `most` profiles in one time zone, which differ only in their constants. */
  async family(most: number) {
    const first = await this.original();
    const size = Math.min(most, this.random.pick([1, 1, 1, 2, 3, 5]));
    const others = Array.from({ length: size - 1 }, () => ({ ...this.variant(first), zone: first.zone }));
    return [first, ...others];
  }

  variant({ shape }: Profile) {
    return this.#profile(shape, this.random.seed());
  }

  async original(): Promise<Profile> {
    for (;;) {
      const profile = this.#profile(this.random.seed());
      if (profile.sql.length > LONGEST_QUERY) continue;
      const rows = await this.oracle.count(profile).catch((cause: Error) => {
        throw new Error(`PostgreSQL rejects a generated query: ${cause.message}\n${profile.sql}`, { cause });
      });
      if (rows === 0 ? this.random.chance(SHARE_OF_EMPTY_KEPT) : rows <= MOST_ROWS) return profile;
    }
  }

  #profile(shape: number, variant?: number): Profile {
    const query = generate({ shape, variant, shared: this.#shared }, this.clock.now);
    return { name: `p${++this.#names}`, zone: this.random.pick(ZONES), shape, ...query };
  }
}
