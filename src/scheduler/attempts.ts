import type { Client } from '../database/database.js';
import { type Failure, LOCK_NOT_AVAILABLE } from '../database/failures.js';
import { fail } from './outcomes.js';
import type { ProfileState } from './roster.js';
import type { Runtime, Worker } from './runtime.js';

interface Setback {
  readonly at: number;
  readonly step: number;
  readonly took: number;
  readonly count: number;
  /** An edit, or a change in the catalog, replaces the entry. */
  readonly entry?: ProfileState;
}

const PAUSE_MS = 250;
const LONGEST_WAIT_MS = 30_000;
/** Retries take at most one part in this many of the time. */
const DUTY = 5;
/** A trouble that should pass, but has come back this many times running, fails the profile. Otherwise no sync would ever return. */
const MAX_MISHAPS = 20;
const MISHAP_MEMORY_MS = 5000;

/** Says when to try again with a profile that could not be computed. */
export class Attempts implements Worker {
  readonly #postponed = new Map<number, number>();
  readonly #setbacks = new Map<number, Setback>();
  readonly #mishaps = new Map<number, { readonly at: number; readonly count: number }>();
  #prunedAt = Date.now();

  constructor(readonly runtime: Runtime) {}

  postpone(ids: readonly number[]): void {
    for (const id of ids) this.#postponed.set(id, Date.now() + PAUSE_MS);
  }

  mayTry(id: number): boolean {
    if ((this.#postponed.get(id) ?? 0) > Date.now()) return false;
    this.#postponed.delete(id);
    return true;
  }

  noteSetback(ids: readonly number[], started: number): void {
    const {
      roster,
      resources: { timeline },
    } = this.runtime;
    for (const id of ids) {
      const last = this.#setbacks.get(id);
      const count = last && started - last.at < 2 * LONGEST_WAIT_MS ? last.count + 1 : 1;
      this.#setbacks.set(id, {
        at: Date.now(),
        step: timeline.horizon.step,
        took: Date.now() - started,
        count,
        entry: roster.get(id),
      });
    }
  }

  /** A lock is waited for however long it is held. */
  #hasPassingCause(ids: readonly number[], { kind, error }: Failure, started: number): boolean {
    if (kind !== 'passing' || error.code === LOCK_NOT_AVAILABLE || ids.length === 0) return kind === 'passing';
    const counts = ids.map((id) => {
      const last = this.#mishaps.get(id);
      const count = last && started - last.at < MISHAP_MEMORY_MS ? last.count + 1 : 1;
      this.#mishaps.set(id, { at: Date.now(), count });
      return count;
    });
    return counts.some((count) => count < MAX_MISHAPS);
  }

  succeeded(id: number): void {
    this.#mishaps.delete(id);
  }

  /** Forgets the profiles that are gone. */
  pump(): void {
    if (Date.now() - this.#prunedAt < LONGEST_WAIT_MS) return;
    this.#prunedAt = Date.now();
    for (const notes of [this.#postponed, this.#setbacks, this.#mishaps])
      for (const id of notes.keys()) if (!this.runtime.roster.get(id)) notes.delete(id);
  }

  async record(client: Client, ids: readonly number[], failure: Failure, started: number): Promise<void> {
    const {
      roster,
      resources: { log },
    } = this.runtime;
    const { message } = failure.kind === 'passing' ? failure.error : failure;
    if (this.#hasPassingCause(ids, failure, started)) {
      log.debug({ profiles: ids.length, err: failure.error }, 'profiles will be tried again');
      this.postpone(ids);
      return;
    }
    for (const id of ids.filter((each) => !roster.failed.has(each)))
      log.warn({ profile: id, cause: message }, 'a profile failed');
    await fail(client, ids, message);
    await roster.reload(client, ids);
    this.noteSetback(ids, started);
  }

  /** Soon after anything that may have removed the cause, and otherwise ever more rarely. */
  isRetryDue(entry: ProfileState): boolean {
    const setback = this.#setbacks.get(entry.id);
    if (setback?.entry !== entry) return true;
    const changed = this.runtime.resources.timeline.changedSince(entry.sources, setback.step);
    const wait = changed ? PAUSE_MS : Math.min(LONGEST_WAIT_MS, 2 * PAUSE_MS * setback.count);
    return Date.now() - setback.at >= Math.max(wait, DUTY * setback.took);
  }
}
