import type { Oracle } from '../oracle.js';
import { type Profile, ZONES } from '../population.js';
import { Draft, type Materials } from './draft.js';
import { type Family, filters } from './family.js';
import { joinFamily } from './joins.js';
import { velocityFamily } from './velocity.js';

const MOST_ROWS = 120;
const LONGEST_QUERY = 4000;
const SHARE_OF_EMPTY_KEPT = 0.2;
const SHARE_OF_BROAD_KEPT = 0.1;
const SHARE_IN_FAMILIES = 0.55;
const [SMALLEST_FAMILY, LARGEST_FAMILY] = [8, 30];

/** Writes rules that mostly match a few rows of the tables as they are now. A rule's `shape` names its family. */
export class Author {
  readonly #families: { write: Family; zone: string }[] = [{ write: filters, zone: 'UTC' }];
  #names = 0;

  constructor(
    private readonly materials: Materials,
    private readonly oracle: Oracle,
  ) {}

  /** New families of joins and of velocity rules in turn, and plain filters for the rest. */
  async chapter(size: number) {
    const { random } = this.materials;
    const rules: Profile[] = [];
    for (let room = size * SHARE_IN_FAMILIES; room >= SMALLEST_FAMILY;) {
      const leftForAnother = rules.length === 0 && room >= 2 * SMALLEST_FAMILY ? SMALLEST_FAMILY : 0;
      const members = random.between(SMALLEST_FAMILY, Math.floor(Math.min(LARGEST_FAMILY, room - leftForAnother)));
      const found = this.#families.length % 2 ? velocityFamily : joinFamily;
      const shape = this.#families.push({ write: found(new Draft(this.materials)), zone: random.pick(ZONES) }) - 1;
      for (let n = 0; n < members; n++) rules.push(await this.relative({ shape }));
      room -= members;
    }
    while (rules.length < size) rules.push(await this.relative({ shape: 0 }));
    return random.shuffle(rules);
  }

  /** Another rule of the same family. */
  async relative({ shape }: Pick<Profile, 'shape'>): Promise<Profile> {
    const { random } = this.materials;
    const { write, zone: usualZone } = this.#families[shape];
    const zone = random.chance(0.1) ? random.pick(ZONES) : usualZone;
    for (;;) {
      const draft = new Draft(this.materials);
      const sql = await write(draft, (sql) => this.oracle.numbers({ sql, zone }).catch(rejected(sql)));
      if (sql.length > LONGEST_QUERY) continue;
      const rows = await this.oracle.count({ sql, zone }).catch(rejected(sql));
      if (random.chance(rows === 0 ? SHARE_OF_EMPTY_KEPT : rows > MOST_ROWS ? SHARE_OF_BROAD_KEPT : 1))
        return { name: `r${++this.#names}`, sql, zone, shape, constructs: [...draft.constructs] };
    }
  }
}

const rejected = (sql: string) => (cause: Error) => {
  throw new Error(`PostgreSQL rejects a generated query: ${cause.message}\n${sql}`, { cause });
};
