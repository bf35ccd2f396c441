import type { Random } from '../tools/random.js';
import { type Relation, TABLES } from './schema.js';
import { literal } from './values.js';

/** Writes random statements. None can fail, and together they keep each table at about ten rows. */
export class Changes {
  constructor(
    private readonly random: Random,
    private readonly now: () => number,
  ) {}

  load() {
    return TABLES.map((table) => this.#insert(table, 12)).join(';\n');
  }

  transaction() {
    const { random } = this;
    const statements = random.several(1, 4, () => this.#statement(random.pick(TABLES)));
    return ['BEGIN', ...statements, random.chance(0.05) ? 'ROLLBACK' : 'COMMIT'].join(';\n');
  }

  #statement(table: Relation): string {
    const { random } = this;
    const { name, key } = table;
    const column = random.pick(this.#plainColumns(table));
    const kinds: [weight: number, write: () => string][] = [
      [30, () => this.#insert(table, random.between(1, 4))],
      [25, () => `UPDATE ${name} SET ${column} = ${this.#cell(table, column)} WHERE ${this.#someRows(table)}`],
      [20, () => `DELETE FROM ${name} WHERE ${this.#someRows(table)}`],
      [2, () => `UPDATE ${name} SET ${column} = ${column}`],
      [2, () => `SAVEPOINT s; DELETE FROM ${name}; ROLLBACK TO s`],
      [1, () => `TRUNCATE ${name}; ${this.#insert(table, random.pick([1, 10, 10]))}`],
      [
        1,
        () =>
          `WITH gone AS (DELETE FROM ${name} WHERE ${this.#someRows(table)}
                         RETURNING *) INSERT INTO ${name} TABLE gone`,
      ],
    ];
    if (key) {
      kinds.push(
        [
          12,
          () =>
            `INSERT INTO ${name} VALUES ${this.#row(table)}
             ON CONFLICT (${key}) DO UPDATE SET ${column} = excluded.${column}`,
        ],
        [4, () => this.#changeKey(table, key[0])],
      );
    } else {
      const oneRow = `ctid = (SELECT ctid FROM ${name} r WHERE ${this.#someRows(table)} ORDER BY r::text LIMIT 1)`;
      kinds.push(
        [8, () => `INSERT INTO ${name} SELECT * FROM ${name} WHERE ${oneRow}`],
        [20, () => `DELETE FROM ${name} WHERE ${oneRow}`],
      );
    }
    return random.weighted(kinds, ([weight]) => weight)[1]();
  }

  #insert(table: Relation, count: number) {
    const rows = Array.from({ length: count }, () => this.#row(table));
    return `INSERT INTO ${table.name} VALUES ${rows.join(', ')} ON CONFLICT DO NOTHING`;
  }

  #changeKey(table: Relation, column: string) {
    const [from, to] = [this.#cell(table, column), this.#cell(table, column)];
    const free = `NOT EXISTS (SELECT FROM ${table.name} WHERE ${column} = ${to})`;
    return `UPDATE ${table.name} SET ${column} = ${to} WHERE ${column} = ${from} AND ${free}`;
  }

  #row(table: Relation) {
    return `(${Object.keys(table.columns)
      .map((column) => this.#cell(table, column))
      .join(', ')})`;
  }

  #cell(table: Relation, column: string) {
    if (column === 'id') return String(this.random.between(0, 13));
    if (!table.key?.includes(column) && this.random.chance(0.12)) return 'NULL';
    return literal(this.random, table.columns[column], this.now());
  }

  #someRows(table: Relation) {
    if (this.random.chance(0.1)) return `${this.random.pick(this.#plainColumns(table))} IS NULL`;
    const column = this.random.pick(['k', table.key?.[0] ?? 'k']);
    return `${column} IN (${this.random.several(1, 2, () => this.#cell(table, column))})`;
  }

  #plainColumns(table: Relation) {
    return Object.keys(table.columns).filter((column) => !table.key?.includes(column));
  }
}
