// The matcher does no I/O. When it needs a value from PostgreSQL, or rows that are not loaded, it notes that here and
// carries on with a guess, so that one round trip answers many questions.
// Whoever sees `missing` rise discards the work.
import { remember } from '../../common/collections.js';
import type { Value } from '../../values/value.js';
import type { Formula } from '../core/rule.js';
import type { Chunk } from './sequence.js';

export interface Question {
  readonly args: readonly Value[];
  /** The profile that asked it, unless it rests on a guess. Only then is an error in it anyone's fault. */
  asker?: number;
}

export interface Calculation {
  readonly formula: Formula;
  readonly answers: Map<Value, Value>;
  readonly open: Map<Value, Question>;
}

/** Work that pauses when it must wait for answers, or has had its share of the time. */
export type Task<T = void> = Generator<void, T, void>;

const WORK_PER_TURN = 50_000;
const WORK_PER_WATCH = 1_000_000;
const MOST_GUESSES = 20_000;

export class Inquiry {
  missing = 0;
  /** In steps of one thread over one row. */
  work = 0;
  /** Who is being matched. */
  profile = 0;
  /** How many questions one look ahead may ask. It falls when they raise errors. */
  guesses = MOST_GUESSES;
  readonly wanted = new Set<Chunk>();
  readonly calculations = new Map<string, Calculation>();
  /** The work of each profile since the last reset. */
  readonly spent = new Map<number, number>();
  /** Called now and then by work that cannot pause. It may throw to stop that work. */
  watch = (): void => undefined;
  #watchAt = WORK_PER_WATCH;
  #turnEnds = WORK_PER_TURN;
  #sureAt = 0;
  #charged = 0;

  get isTired(): boolean {
    return this.work >= this.#turnEnds;
  }

  newTurn(): void {
    this.#turnEnds = this.work + WORK_PER_TURN;
  }

  charge(profile: number, work: number): void {
    this.spent.set(profile, (this.spent.get(profile) ?? 0) + work);
  }

  workFor(profile: number): void {
    if (profile === this.profile && this.work - this.#charged < WORK_PER_TURN) return;
    this.charge(this.profile, this.work - this.#charged);
    [this.profile, this.#charged] = [profile, this.work];
  }

  checkIn(): void {
    if (this.work < this.#watchAt) return;
    this.#watchAt = this.work + WORK_PER_WATCH;
    this.workFor(this.profile);
    this.watch();
  }

  /** What follows rests on no guess, until something is next missing. Returns the count to compare `missing` with. */
  begin(): number {
    return (this.#sureAt = this.missing);
  }

  calculation(formula: Formula): Calculation {
    return remember(this.calculations, JSON.stringify(formula), () => ({
      formula,
      answers: new Map(),
      open: new Map(),
    }));
  }

  ask({ answers, open }: Calculation, args: readonly Value[]): Value {
    const key = args.length === 1 ? args[0] : JSON.stringify(args);
    const answer = answers.get(key);
    if (answer !== undefined) return answer;
    const question = remember(open, key, (): Question => ({ args }));
    if (this.missing++ === this.#sureAt) question.asker ??= this.profile;
    return null;
  }

  want(chunk: Chunk): void {
    this.wanted.add(chunk);
    this.missing++;
  }

  /** Computes something again until nothing is missing. */
  *settle<T>(compute: () => T): Task<T> {
    for (;;) {
      const before = this.begin();
      const result = compute();
      if (this.missing === before) return result;
      yield;
    }
  }

  reset(): void {
    for (const { answers, open } of this.calculations.values()) for (const known of [answers, open]) known.clear();
    for (const notes of [this.wanted, this.spent]) notes.clear();
    this.guesses = MOST_GUESSES;
  }
}
