import type { Random } from '../../tools/random.js';
import type { Table } from './schema.js';
import { quote, type Values } from './values.js';

/** Each is over 40 kB. PostgreSQL compresses the first, and stores the second out of line. */
const FILLERS = [
  `repeat('zzzyzzzyzzzyzzzyzzzyzzzyzzzyzzzyzzzyzzzя ', 1100)`,
  `(SELECT string_agg(md5(n::text), CASE WHEN n % 8 = 0 THEN ' ' ELSE '' END) FROM generate_series(1, 1400) n)`,
];

/** Writes random statements. None can fail, and together they keep each table near its size. */
export class Changes {
  #lastId = 0;

  constructor(
    private readonly random: Random,
    private readonly values: Values,
    private readonly tables: Table[],
  ) {}

  load() {
    return this.tables.map((table) => this.#insert(table, table.size)).join(';\n');
  }

  oneRow() {
    return this.#statement(this.#table(), 1);
  }

  /** A few statements on any tables, of up to several hundred rows each. */
  transaction() {
    const statements = this.random.several(1, 3, () => {
      const table = this.#table();
      const isLarge = this.random.chance(0.3);
      return this.#statement(
        table,
        isLarge ? this.random.between(table.size / 2, table.size) : this.random.between(2, 20),
      );
    });
    return statements.join(';\n');
  }

  #table() {
    return this.random.chance(0.4) ? this.tables[0] : this.random.pick(this.tables);
  }

  #statement(table: Table, rows: number) {
    const fate = this.random.fraction();
    const { name, size } = table;
    if (fate < 0.4) return `${this.#delete(table, `OFFSET ${size * 1.5}`)}; ${this.#insert(table, rows)}`;
    if (fate < 0.78) return this.#update(table, rows);
    const spare = `greatest((SELECT count(*) FROM ${name}) - ${size / 2}, 1)`;
    return this.#delete(table, `LIMIT least(${rows}, ${spare})`);
  }

  #insert(table: Table, count: number) {
    const columns = Object.keys(table.columns);
    const rows = Array.from({ length: count }, () => `(${this.#cells(table, columns).join(', ')})`);
    return `INSERT INTO ${table.name} VALUES ${rows.join(', ')} ON CONFLICT DO NOTHING`;
  }

  /** Gives each row one of a few sets of new values. */
  #update(table: Table, count: number) {
    const { random } = this;
    const plain = Object.keys(table.columns).filter((column) => column !== table.key);
    const chosen = random.shuffle(plain).slice(0, random.pick([1, 2, 4, plain.length]));
    const favourite = random.pick(['at', 'account', 'amount', 'title'].filter((column) => plain.includes(column)));
    const changed = new Set([...chosen, favourite]);
    if (changed.has('kind') || changed.has('val')) changed.add('kind').add('val');
    const columns = [...changed];
    const choices = Math.min(count, 24);
    const rows = Array.from({ length: choices }, (_, n) => `(${n}, ${this.#cells(table, columns).join(', ')})`);
    return `UPDATE ${table.name} r SET ${columns.map((column) => `${column} = given.${column}`).join(', ')}
      FROM (VALUES ${rows.join(', ')}) given (choice, ${columns.join(', ')})
      WHERE given.choice = abs(${this.#hash(table)} % ${choices}) AND ${this.#someRows(table, `LIMIT ${count}`)}`;
  }

  #delete(table: Table, limit: string) {
    return `DELETE FROM ${table.name} r WHERE ${this.#someRows(table, limit)}`;
  }

  #someRows(table: Table, limit: string) {
    return `r.ctid = ANY (ARRAY(SELECT ctid FROM ${table.name} r ORDER BY ${this.#hash(table)} ${limit}))`;
  }

  #hash({ key }: Table) {
    return `hashtextextended(${key ? `r.${key}` : 'r'}::text, ${this.random.seed()})`;
  }

  #cells(table: Table, columns: string[]) {
    const cells = new Map(columns.map((column) => [column, this.#cell(table, column)]));
    if (cells.get('kind') === `'num'::text`) cells.set('val', `${quote(this.values.text('int'))}::text`);
    return [...cells.values()];
  }

  #cell(table: Table, column: string) {
    const { random, values } = this;
    const domain = table.columns[column];
    if (domain === 'id') return String(++this.#lastId);
    if (column === table.key) return String(random.between(0, table.size * 1.25));
    if (random.chance(0.07)) return `(NULL::${table.name}).${column}`;
    if (domain === 'prose' && random.chance(0.006))
      return `${values.typed('text')} || ' ' || ${random.pick(FILLERS)} || ' ' || ${values.typed(domain)}`;
    return values.typed(domain);
  }
}
