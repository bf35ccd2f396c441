// The attempts of one matcher that are not decided yet: one for each row that a match may start at.
// Those that reach one state have one future, so they are joined in a tree whose root alone is stepped.
import type { Registers } from './frame.js';
import type { State, States } from './states.js';

export const NO_MATCH = -1;

/** The attempts that start at the rows `from` to `to`. */
export class Attempt {
  parent: Attempt | null = null;
  /** The position at which it joined its parent. Only the parent's later matches are its own. */
  since = 0;
  /** For a root: how many of its tree are still queued. */
  riders = 1;
  /** For a root: it was still live when the input ended. */
  isWaiting = false;

  /** `end` is that of the best match so far. */
  constructor(
    public from: number,
    public to: number,
    public state: State | null,
    public end: number,
  ) {}

  /** Also brings `end` up to date. */
  root(now: number): Attempt {
    if (!this.parent) return this;
    let root = this.parent;
    for (let { since } = this; ; since = root.since, root = root.parent) {
      if (root.end > since) this.end = root.end;
      if (!root.parent) break;
    }
    this.parent = root;
    this.since = now;
    return root;
  }
}

type SavedThread = [pc: number, depth?: number, registers?: Registers];
/** Positions count back from the checkpoint, so that they hold when earlier rows come or go. */
export interface SavedAttempts {
  readonly states: SavedThread[][];
  readonly attempts: [from: number, to: number, end: number, state: number][];
}

export class Attempts {
  /** The roots that have a state. Some may have lost their riders. */
  live: Attempt[] = [];
  #queue: Attempt[] = [];
  #head = 0;

  get first(): Attempt | undefined {
    return this.#head < this.#queue.length ? this.#queue[this.#head] : undefined;
  }

  get all(): Attempt[] {
    return this.#queue.slice(this.#head);
  }

  /** Adds the attempt of a new row, in `state` or else as a rider of `root`. */
  add(at: number, end: number, state: State | null, root?: Attempt): void {
    const last = this.first && this.#queue[this.#queue.length - 1];
    if (root && last && last.to === at - 1 && last.root(at + 1) === root && last.end === end) {
      last.to = at;
      return;
    }
    const attempt = new Attempt(at, at, state, end);
    this.#queue.push(attempt);
    if (root) this.join(attempt, root, at + 1);
    else if (state) this.live.push(attempt);
  }

  join(attempt: Attempt, root: Attempt, now: number): void {
    root.riders += attempt.riders;
    attempt.parent = root;
    attempt.since = now;
    attempt.state = null;
  }

  /** Drops every start before `position`. */
  dropBefore(position: number, now: number): void {
    for (let { first } = this; first && first.from < position; { first } = this) {
      if (first.to >= position) first.from = position;
      else this.#shift(first, now);
    }
  }

  /** Drops the starts after the first one and before `position`. */
  dropBetween(position: number, now: number): void {
    const first = this.#queue[this.#head];
    if (first.to >= position) return;
    first.to = first.from;
    this.#head++;
    for (let next = this.first; next && next.from < position; next = this.first) {
      if (next.to >= position) next.from = position;
      else if (++this.#head) next.root(now).riders--;
    }
    this.#queue[--this.#head] = first;
  }

  #shift(first: Attempt, now: number): void {
    first.root(now).riders--;
    if (++this.#head < 1024 || 2 * this.#head < this.#queue.length) return;
    this.#queue = this.all;
    this.#head = 0;
  }

  /** With `startless`, where they started is forgotten. */
  save(base: number, now: number, startless: boolean): SavedAttempts {
    const states = new Map<State, number>();
    const attempts: SavedAttempts['attempts'] = [];
    this.#queue = this.all.filter(
      (attempt) => attempt.root(now).state ?? (attempt.end !== NO_MATCH || attempt.root(now).isWaiting),
    );
    this.#head = 0;
    for (const attempt of this.#queue) {
      const { state } = attempt.root(now);
      if (state && !states.has(state)) states.set(state, states.size);
      const [from, to] = startless ? [now - 1, now - 1] : [attempt.from, attempt.to];
      const [end, index] = [
        attempt.end === NO_MATCH ? NO_MATCH : base - attempt.end,
        (state && states.get(state)) ?? -1,
      ];
      const last = attempts.at(-1);
      if (last && last[1] === base - from + 1 && last[2] === end && last[3] === index) last[1] = base - to;
      else attempts.push([base - from, base - to, end, index]);
    }
    return {
      attempts,
      states: [...states.keys()].map(({ threads }) =>
        threads.map(({ pc, depth, registers }) =>
          registers.length > 0 ? [pc, depth, registers] : depth > 0 ? [pc, depth] : [pc],
        ),
      ),
    };
  }

  restore({ states, attempts }: SavedAttempts, base: number, now: number, known: States): void {
    const roots = states.map(
      (threads) =>
        new Attempt(
          0,
          0,
          known.state(threads.map(([pc, depth = 0, registers = []]) => known.thread(pc, depth, registers))),
          NO_MATCH,
        ),
    );
    for (const root of roots) root.riders = 0;
    this.live = roots;
    this.#queue = attempts.map(([from, to, end, index]) => {
      const attempt = new Attempt(base - from, base - to, null, end === NO_MATCH ? NO_MATCH : base - end);
      if (index >= 0) this.join(attempt, roots[index], now);
      return attempt;
    });
  }
}
