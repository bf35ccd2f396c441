import { sum } from '../../common/collections.js';
import { type Client, valueOf } from '../database/database.js';
import { call } from '../database/queries.js';

export interface SourceChanges {
  readonly source: number;
  readonly rows: number;
  /** `g`: changes were not logged. `d`: the table's definition has changed. `c`: it is due to be reconciled. */
  readonly gap: 'g' | 'd' | 'c' | null;
}

/** A point that the network can be brought to: all the changes up to a step, and a time in milliseconds. */
export interface Moment {
  readonly step: number;
  readonly clock: number;
}

export interface Step extends Moment {
  readonly firstAt: number;
  /** It must not be run together with the next step: it is part of a replay, or a profile starts there. */
  readonly cut: boolean;
  readonly batches: readonly SourceChanges[];
}

/** A step as of which some sources must stay readable. The steps after it may be folded into one. */
export interface Pin {
  readonly step: number;
  readonly sources: readonly number[];
}

/** An edit, and the step after which it takes effect. */
export interface Revision {
  readonly id: number;
  /** The id of the profile or the stream. */
  readonly subject: number;
  readonly isStream: boolean;
  readonly step: number;
}

interface News {
  readonly steps: readonly Step[];
  readonly revisions: readonly Revision[];
}

interface Advance {
  readonly seen: string;
  readonly clock: number;
  readonly asked: number;
  readonly hasQueues: boolean;
  readonly news: News | null;
}

const NOTHING_SEEN = '1:1:';
const SERIALIZATION_FAILURE = '40001';

/** How many rows a step logged for some sources. */
export function rowsIn({ batches }: Step, sources: readonly number[]): number {
  return sum(batches.map(({ source, rows }) => (sources.includes(source) ? rows : 0)));
}

/** The steps that some reader has yet to pass, and the edits that have yet to be applied. */
export class Timeline {
  /** Everything committed before the last advance. */
  horizon: Moment = { step: 0, clock: 0 };
  /** The newest ticket that `argus.sync` has drawn. */
  asked = 0;
  /** Whether any profile has changes that wait to become alerts. */
  hasQueues = false;
  revisions: readonly Revision[] = [];
  streamRevisions: readonly Revision[] = [];
  steps: readonly Step[] = [];
  readonly lastChanged = new Map<number, number>();
  /** Settles when no steps are being folded. A reader that starts at a pin must wait for that. */
  folding: Promise<void> = Promise.resolve();
  #seen = NOTHING_SEEN;
  #lastRevision = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    readonly control: Client,
    readonly fixedClock: (() => Date) | undefined,
  ) {}

  async load(): Promise<void> {
    this.#take((await call(this.control, 'steps_after', 0, 0)) as News, 0);
    const step = await valueOf<string>(this.control, `SELECT pg_sequence_last_value('argus_private.step_id')`);
    this.horizon = { step: Number(step), clock: this.horizon.clock };
  }

  /** A source that is released at the same moment takes its changes with it, which is a conflict. */
  async #ask(): Promise<Advance> {
    try {
      const clock = this.fixedClock?.() ?? null;
      return (await call(this.control, 'advance', this.#seen, clock, this.horizon.step, this.#lastRevision)) as Advance;
    } catch (error) {
      if ((error as { code?: string }).code !== SERIALIZATION_FAILURE) throw error;
      return this.#ask();
    }
  }

  /** Gives steps to all that has been committed, and returns them. */
  advance(): Promise<readonly Step[] | undefined> {
    const turn = this.#turn.then(async () => {
      const advance = await this.#ask();
      this.#seen = advance.seen;
      this.asked = advance.asked;
      this.hasQueues = advance.hasQueues;
      this.#take(advance.news ?? { steps: [], revisions: [] }, advance.clock);
      return advance.news?.steps;
    });
    this.#turn = turn;
    return turn;
  }

  #take({ steps, revisions }: News, clock: number): void {
    if (steps.length > 0) this.steps = [...this.steps, ...steps];
    if (revisions.length > 0) {
      this.revisions = [...this.revisions, ...revisions.filter(({ isStream }) => !isStream)];
      this.streamRevisions = [...this.streamRevisions, ...revisions.filter(({ isStream }) => isStream)];
    }
    for (const { step, batches } of steps) for (const { source } of batches) this.lastChanged.set(source, step);
    this.#lastRevision = revisions.at(-1)?.id ?? this.#lastRevision;
    this.horizon = {
      step: steps.at(-1)?.step ?? this.horizon.step,
      clock: Math.max(this.horizon.clock, clock, steps.at(-1)?.clock ?? 0),
    };
  }

  /** In order. A lane is usually near the end, so the search starts there. */
  between(after: number, upto: number): Step[] {
    return this.steps
      .slice(this.steps.findLastIndex(({ step }) => step <= after) + 1)
      .filter(({ step }) => step <= upto);
  }

  rowsBetween(sources: readonly number[], after: number, upto: number): number {
    return sum(this.between(after, upto).map((step) => rowsIn(step, sources)));
  }

  changedSince(sources: readonly number[], step: number): boolean {
    return sources.some((source) => (this.lastChanged.get(source) ?? 0) > step);
  }

  /** Whether the logs can rebuild these sources as they were at a step. */
  reachesBack(sources: readonly number[], step: number): boolean {
    return !this.between(step, Infinity).some(({ batches }) =>
      batches.some(({ source, gap }) => gap === 'g' && sources.includes(source)),
    );
  }

  applied(revisions: readonly Revision[]): void {
    const done = new Set(revisions);
    this.revisions = this.revisions.filter((revision) => !done.has(revision));
    this.streamRevisions = this.streamRevisions.filter((revision) => !done.has(revision));
  }

  /** Puts what is left of the steps up to one in their place. */
  replace(upto: number, folded: readonly Step[]): void {
    this.steps = [...folded, ...this.between(upto, Infinity)];
  }
}
