// What a profile without backfill must keep silent, worked out from PostgreSQL's answers alone.
//
// A key that the query returns at the profile's commit is silent until it leaves the result. The engine may take
// several transactions in one step, so a key that leaves and comes back between two syncs may or may not stay silent.
// Each key therefore has a least and a most number of silent copies, which meet again at every check.

/** A row, with each value as the text of its JSON. */
export type Cells = Readonly<Record<string, string>>;

/** A query's rows at one state of the tables: one list for each time that the engine's clock may show with it. */
export type Answers = readonly (readonly Cells[])[];

type Counts = Map<string, number>;

interface Bounds {
  least: Counts;
  most: Counts;
}

const STRING_OR_FRACTION = /"(?:[^"\\]|\\.)*"|\d+\.\d+/g;

/** As jsonb compares them, 1.50 and 1.5 are one number. */
function canonical(json: string): string {
  return json.replace(STRING_OR_FRACTION, (text) => (text.startsWith('"') ? text : text.replace(/\.?0+$/, '')));
}

/** Counts rows by the parts of the key that they show. */
function tally(rows: readonly Cells[], key: readonly string[]): Counts {
  const counts: Counts = new Map();
  for (const row of rows) {
    const text = `[${key.map((name) => canonical(row[name] ?? '?')).join(', ')}]`;
    counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  return counts;
}

function combine(merge: (...counts: number[]) => number, ...all: Counts[]): Counts {
  const keys = new Set(all.flatMap((counts) => [...counts.keys()]));
  const merged = [...keys].map((key) => [key, merge(...all.map((counts) => counts.get(key) ?? 0))] as const);
  return new Map(merged.filter(([, count]) => count > 0));
}

const minus = (a: Counts, b: Counts): Counts => combine((x, y) => x - y, a, b);

/** A key with a GROUP BY value that is not selected. Such a key can leave the result without its rows showing it. */
function isHidden(key: readonly string[], rows: readonly Cells[]): boolean {
  return rows.some((row) => key.some((name) => !(name in row)));
}

function boundsOf(answers: Answers, key: readonly string[]): Bounds {
  const counts = answers.map((rows) => tally(rows, key));
  return { least: combine(Math.min, ...counts), most: combine(Math.max, ...counts) };
}

/** Follows one text of one profile. */
export class Silence {
  /** The key is known only once the engine has seen the profile, so answers are kept until the next check. */
  #since: Answers[] = [];
  #checked: { key: readonly string[]; silent: Counts; answers: Answers } | undefined;
  /** The alerts of an earlier text, which stay open if their keys still match. */
  readonly #inherited: Bounds | 'unknown';
  #wasPaused = false;

  constructor(
    private readonly atCommit: Answers,
    earlier?: Silence,
  ) {
    this.#inherited = earlier ? earlier.#alerts() : { least: new Map(), most: new Map() };
  }

  /** Call after each transaction, and before the clock moves. */
  follow(answers: Answers): void {
    this.#since.push(answers);
  }

  notePause(): void {
    this.#wasPaused = true;
  }

  /** After a sync, `quiet` are the query's rows that have no open alert. Returns the keys for which that is wrong. */
  check(key: readonly string[], rows: readonly Cells[], quiet: readonly Cells[]) {
    const { least, most } = this.#silent(key);
    const silent = tally(quiet, key);
    this.#checked = { key, silent, answers: [rows] };
    this.#since = [];
    this.#wasPaused = false;
    return { missing: [...minus(silent, most).keys()], extra: [...minus(least, silent).keys()] };
  }

  #silent(key: readonly string[]): Bounds {
    const { least, most } = this.#checked
      ? { least: this.#checked.silent, most: this.#checked.silent }
      : this.#silentAtCommit(key);
    const later = this.#since.flat();
    if (later.some((rows) => isHidden(key, rows))) return { least: new Map(), most };
    // Of several copies of a row, those that have alerts leave first. After a pause the result is compared whole,
    // which keeps every alert that still has a copy.
    const checked = this.#wasPaused ? this.#checked : undefined;
    const kept = checked ? minus(boundsOf([...checked.answers, ...later], key).most, checked.silent) : new Map();
    return { least: combine(Math.min, least, ...later.map((rows) => minus(tally(rows, key), kept))), most };
  }

  #silentAtCommit(key: readonly string[]): Bounds {
    const { least, most } = boundsOf(this.atCommit, key);
    const inherited = this.#inherited;
    if (inherited === 'unknown' || (inherited.most.size > 0 && isHidden(key, this.atCommit.flat())))
      return { least: new Map(), most };
    return { least: minus(least, inherited.most), most: minus(most, inherited.least) };
  }

  /** The open alerts at this moment, by key. */
  #alerts(): Bounds | 'unknown' {
    if (!this.#checked || this.#wasPaused) return 'unknown';
    const { key } = this.#checked;
    const answers = this.#since.at(-1) ?? this.#checked.answers;
    if (isHidden(key, answers.flat())) return 'unknown';
    const [rows, silent] = [boundsOf(answers, key), this.#silent(key)];
    return { least: minus(rows.least, silent.most), most: minus(rows.most, silent.least) };
  }
}
