// Compares one profile's alerts with the reference, from one sync to the next.
import type { Database } from '../support/database.js';
import type { Case } from './generate-pattern.js';
import { TooCostly } from './reference-pattern.js';
import { SkipError } from './reference-recognize.js';
import type { Output, Row } from './reference-values.js';

export interface Observed {
  state: string;
  error: string | null;
  alerts: { id: number; data: Row }[];
}

export async function observe(db: Database): Promise<Map<string, Observed>> {
  await db.sync();
  const rows = await db.sql<Observed & { name: string }>(`
    SELECT name, state, error, (SELECT coalesce(json_agg(json_build_object('id', id, 'data', data)), '[]')
                                FROM argus.alerts WHERE profile = name AND resolved_at IS NULL) AS alerts
    FROM argus.profile_status`);
  return new Map(rows.map((row) => [row.name, row]));
}

/** Averages are rounded, since PostgreSQL's have more digits. */
export function canonical(data: Row): string {
  return JSON.stringify(
    Object.entries(data)
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([name, value]) => `${name}=${typeof value === 'number' ? Number(value.toFixed(9)) : value}`),
  );
}

export function without(all: string[], some: string[]): string[] {
  const rest = [...all];
  for (const item of some) if (rest.includes(item)) rest.splice(rest.indexOf(item), 1);
  return rest;
}

export function answerOf(subject: Case, rows: Row[]): Output[] | 'fails' | 'unknown' {
  try {
    return subject.answer(rows);
  } catch (error) {
    if (error instanceof SkipError) return 'fails';
    if (error instanceof TooCostly) return 'unknown';
    throw error;
  }
}

/** A row that moves may or may not count as the same row, so its place is part of the strict key only. */
const strictKey = ({ identity }: Output) =>
  JSON.stringify(identity.map(({ id, idx, part, ord }) => [id ?? idx, part, ord]));
const looseKey = ({ identity }: Output) => String(identity[0].id);

export class Judge {
  expected: ReturnType<typeof answerOf>;
  /** It may have failed since the last verdict, and nothing waits for a failed profile. */
  mayLag = false;
  private readonly ids = new Map<string, number>();
  private readonly silent = new Map<string, string>();
  /** Silent matches that left between two steps, perhaps unseen. */
  private readonly doubtful = new Set<string>();

  constructor(
    readonly subject: Case,
    rows: Row[],
    backfill: boolean,
  ) {
    this.expected = answerOf(subject, rows);
    this.mayLag = !Array.isArray(this.expected);
    if (!backfill && Array.isArray(this.expected))
      for (const output of this.expected) this.silent.set(strictKey(output), looseKey(output));
  }

  /** Call after each transaction. */
  follow(rows: Row[]) {
    this.expected = answerOf(this.subject, rows);
    this.mayLag ||= !Array.isArray(this.expected);
    const keys = new Set(Array.isArray(this.expected) ? this.expected.map(strictKey) : []);
    for (const key of this.ids.keys()) if (!keys.has(key)) this.ids.delete(key);
    for (const [key, loose] of this.silent) {
      if (keys.has(key)) continue;
      this.silent.delete(key);
      this.doubtful.add(loose);
    }
  }

  /** What is wrong, if anything. */
  verdict({ state, error, alerts }: Observed): string | undefined {
    const { expected } = this;
    if (expected === 'unknown') return undefined;
    if (expected === 'fails')
      return state === 'failed' && /skip/i.test(error ?? '')
        ? undefined
        : `it should fail on its skip, but is ${state}: ${error}`;
    if (state !== 'active') return `it is ${state}: ${error}`;

    const loud = expected.filter((output) => !this.silent.has(strictKey(output)));
    const texts = (list: { data: Row }[]) => list.map(({ data }) => canonical(data));
    const [wanted, open] = [texts(loud), texts(alerts)];
    const missing = without(texts(loud.filter((output) => !this.doubtful.has(looseKey(output)))), open);
    const extra = without(open, wanted);
    if (missing.length + extra.length > 0)
      return [...missing.map((text) => `missing ${text}`), ...extra.map((text) => `extra   ${text}`)]
        .slice(0, 8)
        .join('\n');

    for (const [i, output] of loud.entries()) {
      if (wanted.indexOf(wanted[i]) !== wanted.lastIndexOf(wanted[i]) || !open.includes(wanted[i])) continue;
      const { id } = alerts[open.indexOf(wanted[i])];
      if ((this.ids.get(strictKey(output)) ?? id) !== id) return `a new alert replaced the one for ${wanted[i]}`;
      this.ids.set(strictKey(output), id);
    }
    for (const key of this.doubtful)
      if (!expected.some((output) => looseKey(output) === key)) this.doubtful.delete(key);
    this.mayLag = false;
    return undefined;
  }
}
