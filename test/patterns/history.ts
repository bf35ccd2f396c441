// The trial's table, and random changes to it.
import type { Database } from '../support/database.js';
import type { Random } from '../tools/random.js';
import type { Row } from './reference-values.js';

export const COLUMNS = '(id int PRIMARY KEY, part int, ord int NOT NULL, v int, w int NOT NULL)';

/** `rows` are those inserted, the new versions of those updated, or those deleted. */
export type Change = { verb: 'INSERT' | 'UPDATE' | 'DELETE' | 'TRUNCATE'; rows: Row[] };
export type Transaction = Change[];

/** Past this the reference's backtracking takes too long. */
const MAX_ROWS = 36;

export function applied(rows: Row[], transaction: Transaction): Row[] {
  return transaction.reduce((before, { verb, rows: changed }) => {
    const others = before.filter(({ id }) => !changed.some((row) => row.id === id));
    return verb === 'TRUNCATE' ? [] : verb === 'DELETE' ? others : [...others, ...changed];
  }, rows);
}

export function printTransaction(transaction: Transaction, table: string): string {
  const statements = transaction.map(({ verb, rows }) => {
    if (verb === 'TRUNCATE') return `TRUNCATE ${table};`;
    if (rows.length === 0) return '';
    if (verb === 'DELETE') return `DELETE FROM ${table} WHERE id IN (${rows.map(({ id }) => id).join(', ')});`;
    const tuples = rows.map(({ id, part, ord, v, w }) => `(${[id, part, ord, v, w].map(String).join(', ')})`);
    if (verb === 'INSERT') return `INSERT INTO ${table} VALUES ${tuples.join(', ')};`;
    return tuples
      .map((tuple, i) => `UPDATE ${table} SET (id, part, ord, v, w) = ${tuple} WHERE id = ${rows[i].id};`)
      .join(' ');
  });
  return `BEGIN; ${statements.join(' ')} COMMIT;`;
}

export async function commit(db: Database, table: string, transactions: Transaction[]) {
  for (const transaction of transactions) await db.sql(printTransaction(transaction, table));
}

export class History {
  rows: Row[] = [];
  private lastId = 0;
  private lastOrd = 100;
  private readonly usedOrds = new Set<number>();

  constructor(private readonly random: Random) {}

  appends(low: number, high: number): Transaction {
    return this.record([
      { verb: 'INSERT', rows: this.random.shuffle(this.random.several(low, high, () => this.row(false))) },
    ]);
  }

  round(): Transaction[] {
    const { random } = this;
    if (this.rows.length > MAX_ROWS)
      return [
        this.record([random.chance(0.3) ? { verb: 'TRUNCATE', rows: [] } : { verb: 'DELETE', rows: this.some(15) }]),
      ];
    if (this.rows.length < 8 || random.chance(0.4)) return random.several(1, 3, () => this.appends(1, 4));
    return random.several(1, 2, () => random.several(1, 2, () => this.change()).flat());
  }

  private change(): Transaction {
    const { random } = this;
    const update = (set: () => Row): Change => ({
      verb: 'UPDATE',
      rows: this.some(2).map((row) => ({ ...row, ...set() })),
    });
    if (random.chance(0.04)) return [...this.record([{ verb: 'TRUNCATE', rows: [] }]), ...this.appends(0, 12)];
    return this.record([
      random.pick<() => Change>([
        () => ({ verb: 'INSERT', rows: random.several(1, 3, () => this.row(true)) }),
        () => ({ verb: 'DELETE', rows: this.some(2) }),
        () => update(() => this.values()),
        () => update(() => ({ part: this.part() })),
        () => update(() => ({ ord: this.ord(random.chance(0.8)) })),
      ])(),
    ]);
  }

  private record(transaction: Transaction) {
    this.rows = applied(this.rows, transaction);
    return transaction;
  }

  private some(most: number) {
    return this.random.shuffle(this.rows).slice(0, this.random.between(1, most));
  }

  private row(late: boolean): Row {
    return { id: ++this.lastId, part: this.part(), ord: this.ord(late), ...this.values() };
  }

  private part() {
    return this.random.pick([1, 1, 1, 2, 2, 3, null]);
  }

  private values(): Row {
    return { v: this.random.chance(0.1) ? null : this.random.between(0, 4), w: this.random.between(0, 4) };
  }

  /** Unique in the whole table, since some patterns have no partition. */
  private ord(late: boolean) {
    let ord = late ? this.lastOrd - this.random.between(1, 100) : (this.lastOrd += this.random.between(1, 6));
    while (this.usedOrds.has(ord)) ord--;
    this.usedOrds.add(ord);
    return ord;
  }
}
