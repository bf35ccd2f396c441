import type { Random } from '../../tools/random.js';
import type { Domain, Features, Table } from './schema.js';
import { quote, type Values } from './values.js';

/** A table under its alias. */
export interface Source {
  alias: string;
  table: Table;
}

export interface Column {
  sql: string;
  domain: Domain;
  source: Source;
}

/** Ways to write something, by the names under which the report counts them. `false` stands for one that cannot be. */
export type Options<T = string> = Record<string, false | (() => T)>;

/** What the rules of one trial are written from. */
export interface Materials {
  random: Random;
  values: Values;
  tables: Table[];
  features: Features;
  word(): string;
}

/** One rule being written. */
export class Draft {
  readonly constructs = new Set<string>();
  readonly random: Random;
  readonly values: Values;
  readonly features: Features;

  constructor(private readonly materials: Materials) {
    ({ random: this.random, values: this.values, features: this.features } = materials);
  }

  choose<T>(topic: string, options: Options<T>): T {
    const possible = Object.entries(options).filter((entry): entry is [string, () => T] => entry[1] !== false);
    const [name, write] = this.random.pick(possible);
    this.constructs.add(`${topic}: ${name}`);
    return write();
  }

  source(name: string, alias: string): Source {
    return { alias, table: this.materials.tables.find((table) => table.name === name)! };
  }

  column(sources: Source[], domains: readonly Domain[]): Column | undefined {
    const columns = sources.flatMap((source) =>
      Object.entries(source.table.columns).map(([name, domain]) => ({
        sql: `${source.alias}.${name}`,
        domain,
        source,
      })),
    );
    return this.random.pick(columns.filter(({ domain }) => domains.includes(domain)));
  }

  word() {
    return this.materials.word();
  }

  /** A word, or part of one, which may be a single letter or nothing. */
  fragment() {
    const letters = [...this.word()];
    if (this.random.chance(0.7)) return letters.join('');
    const start = this.random.pick([0, 0, 1, 2]);
    return letters.slice(start, start + this.random.pick([0, 1, 2, 3, 4, 4, 5, 5, 6, 6])).join('');
  }

  /** A constant whose type PostgreSQL has to infer. */
  untyped(domain: Domain) {
    return quote(this.values.text(domain));
  }

  /** One to four items, and now and then a NULL or many more. */
  list(item: () => string) {
    const items = this.random.several(1, this.random.chance(0.05) ? 20 : 4, item);
    return (this.random.chance(0.12) ? this.random.shuffle([...items, 'NULL']) : items).join(', ');
  }

  not() {
    return this.random.chance(0.15) ? 'NOT ' : '';
  }

  comparison() {
    return this.random.pick(['=', '=', '<', '<=', '>', '>=', '>', '<>']);
  }
}
