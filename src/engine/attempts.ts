import type { Client } from './database.js';
import type { Failure } from './failures.js';
import { fail } from './outcomes.js';
import type { Entry } from './roster.js';
import type { Term } from './term.js';

interface Setback {
  readonly at: number;
  readonly step: number;
  readonly took: number;
  readonly count: number;
  /** An edit, or a change in the catalog, replaces the entry. */
  readonly entry?: Entry;
}

const PAUSE_MS = 250;
const LONGEST_WAIT_MS = 30_000;
/** Retries take at most one part in this many of the time. */
const DUTY = 5;

/** Says when to try again with a profile that could not be computed. */
export class Attempts {
  readonly #postponed = new Map<number, number>();
  readonly #setbacks = new Map<number, Setback>();

  constructor(readonly term: Term) {}

  postpone(ids: readonly number[]): void {
    for (const id of ids) this.#postponed.set(id, Date.now() + PAUSE_MS);
  }

  mayTry(id: number): boolean {
    if ((this.#postponed.get(id) ?? 0) > Date.now()) return false;
    this.#postponed.delete(id);
    return true;
  }

  noteSetback(ids: readonly number[], started: number): void {
    const { roster, resources: { timeline } } = this.term;
    for (const id of ids) {
      const last = this.#setbacks.get(id);
      const count = last && started - last.at < 2 * LONGEST_WAIT_MS ? last.count + 1 : 1;
      this.#setbacks.set(id, { at: Date.now(), step: timeline.horizon.step, took: Date.now() - started, count, entry: roster.get(id) });
    }
  }

  async record(client: Client, ids: readonly number[], failure: Failure, started: number): Promise<void> {
    const { roster, resources: { log } } = this.term;
    if (failure.kind === 'passing') {
      log.debug({ profiles: ids.length, err: failure.error }, 'profiles will be tried again');
      this.postpone(ids);
      return;
    }
    for (const id of ids.filter((each) => !roster.failed.has(each))) log.warn({ profile: id, cause: failure.message }, 'a profile failed');
    await fail(client, ids, failure.message);
    await roster.reload(client, ids);
    this.noteSetback(ids, started);
  }

  /** Soon after anything that may have removed the cause, and otherwise ever more rarely. */
  isRetryDue(entry: Entry): boolean {
    const setback = this.#setbacks.get(entry.id);
    if (setback?.entry !== entry) return true;
    const changed = this.term.resources.timeline.changedSince(entry.sources, setback.step);
    const wait = changed ? PAUSE_MS : Math.min(LONGEST_WAIT_MS, 2 * PAUSE_MS * setback.count);
    return Date.now() - setback.at >= Math.max(wait, DUTY * setback.took);
  }
}
