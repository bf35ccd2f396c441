import { readFileSync } from 'node:fs';
import type { Bench } from '../harness/bench.js';
import type { Lab, Profile } from '../harness/lab.js';
import { elapsed } from '../harness/timing.js';
import type { Book } from './book.js';

export const HISTORY = 50_000;
export const BATCH = 10_000;

/** Polling runs one rule in so many. */
export const POLLED = 7;

/** In milliseconds: a write to a table that nothing watches, and the same write with the wait for its alerts. */
export type Pair = { bare: number; argus: number };

/** Writes to a book's table and to its bare twin, and times both. Rows are made before the timing starts. */
export class Traffic {
  private lastId: number;

  private constructor(
    readonly lab: Lab,
    private readonly bench: Bench,
    private readonly book: Book,
  ) {
    this.lastId = bench.scaled(HISTORY);
  }

  static async start(bench: Bench, book: Book): Promise<Traffic> {
    const lab = await bench.lab();
    for (const file of [new URL('draws.sql', import.meta.url), book.schema]) await lab.sql(readFileSync(file, 'utf8'));
    await lab.sql(`${book.history(bench.scaled(HISTORY), bench.seed)};
      CREATE TABLE bare (LIKE ${book.table} INCLUDING ALL);
      INSERT INTO bare TABLE ${book.table};
      CREATE SCHEMA staged;
      CREATE UNLOGGED TABLE staged.${book.table} (LIKE ${book.table}) WITH (autovacuum_enabled = false)`);
    if (book.views) await lab.sql(`${book.views}; SET search_path = staged, public; ${book.views}; RESET search_path`);
    await lab.sql('VACUUM ANALYZE');
    return new Traffic(lab, bench, book);
  }

  /** The time to run each rule on one batch of new rows alone, scaled up from a sample. */
  async poll(rules: Profile[]): Promise<number> {
    const sample = rules.filter((_, n) => n % POLLED === 0);
    await this.stage(this.lastId + 1, this.lastId + this.bench.scaled(BATCH), this.bench.seed);
    await this.lab.sql('SET search_path = staged, public');
    const time = await elapsed(async () => {
      for (const { query } of sample) await this.lab.sql(query);
    });
    await this.lab.sql('RESET search_path');
    return (time * rules.length) / sample.length;
  }

  async insert(rows: number): Promise<Pair> {
    await this.stage(this.lastId + 1, (this.lastId += rows), this.bench.seed);
    return this.time((table) => `INSERT INTO ${table} TABLE staged.${this.book.table}`);
  }

  /** Batches are counted from 0, back from the newest row. */
  async update(batch: number): Promise<Pair> {
    await this.stage(...this.idsOf(batch), this.bench.seed + 1);
    const changes = this.book.updated.map((column) => `${column} = s.${column}`).join(', ');
    const [first, last] = this.idsOf(batch);
    return this.time(
      (table) => `UPDATE ${table} t SET ${changes} FROM staged.${this.book.table} s
                  WHERE s.id = t.id AND t.id BETWEEN ${first} AND ${last}`,
    );
  }

  delete(batch: number): Promise<Pair> {
    const [first, last] = this.idsOf(batch);
    return this.time((table) => `DELETE FROM ${table} WHERE id BETWEEN ${first} AND ${last}`);
  }

  private idsOf(batch: number): [first: number, last: number] {
    const size = this.bench.scaled(BATCH);
    return [this.lastId - (batch + 1) * size + 1, this.lastId - batch * size];
  }

  private async stage(first: number, last: number, seed: number): Promise<void> {
    const staged = `staged.${this.book.table}`;
    await this.lab.sql(`TRUNCATE ${staged}; INSERT INTO ${staged} ${this.book.rows(first, last, seed)}`);
    await this.lab.sql(`ANALYZE ${staged}`);
  }

  private async time(statement: (table: string) => string): Promise<Pair> {
    const bare = await elapsed(() => this.lab.sql(statement('bare')));
    return { bare, argus: (await this.lab.time(statement(this.book.table))).total };
  }
}
