// What happens when work fails, for every kind of work.
//
//   - A trouble that passes, such as a lock or a conflict, is waited out.
//   - Any other failure of a step is blamed on some profiles. They are rebuilt away from the rest, which go on.
//   - If computing a profile from nothing fails, the profile fails. It is retried ever more rarely.
import { remember } from '../../common/collections.js';
import type { Client } from '../database/database.js';
import { type Failure, LOCK_NOT_AVAILABLE, LOG_HAS_GAP } from '../database/failures.js';
import type { Moment } from '../log/timeline.js';
import { Backoff, LONGEST_WAIT_MS } from './backoff.js';
import { type Cause, changeMembers, fail, type Repair, type Replayer, sendBack } from './lifecycle.js';
import type { ProfileState } from './roster.js';
import type { Runtime } from './runtime.js';
import type { Worker } from './worker.js';

/** What is remembered of a profile that could not be computed. */
interface Trouble {
  notBefore: number;
  readonly backoff: Backoff;
  /** The profile and the newest step when it last failed. An edit, or a change in the catalog, replaces the state. */
  failed?: { readonly state: ProfileState | undefined; readonly step: number };
  /** How many passing troubles it has met in a row, and when the last was. */
  mishaps: { readonly count: number; readonly at: number };
}

/** A turn, and the clock's time when it began. The worker may have reached `to` before the rest of the turn failed. */
export interface Attempt {
  readonly from: Moment;
  readonly to: Moment;
  readonly started: number;
}

const PAUSE_MS = 250;
/** A trouble that should pass, but has come back this many times, fails the profile. Or no sync would ever return. */
const MAX_MISHAPS = 20;
const MISHAP_MEMORY_MS = 5000;
const NO_MISHAPS = { count: 0, at: -Infinity };

/** These are no fault of Argus's or of a profile's. */
const ORDINARY: readonly Cause[] = ['schema', 'crash', 'upgrade', 'reconcile'];

function causeOf(failure: Failure): Cause {
  if (failure.kind === 'passing') return failure.error.code === LOG_HAS_GAP ? 'gap' : 'lock';
  return failure.kind === 'query' ? 'error' : failure.kind;
}

export class FailurePolicy {
  readonly #troubles = new Map<number, Trouble>();
  readonly #stuckSince = new WeakMap<Worker, number>();
  #prunedAt = 0;

  constructor(readonly runtime: Runtime) {}

  #troubleOf(id: number): Trouble {
    const { clock, roster } = this.runtime;
    if (clock.now() - this.#prunedAt > LONGEST_WAIT_MS) {
      this.#prunedAt = clock.now();
      for (const each of this.#troubles.keys()) if (!roster.get(each)) this.#troubles.delete(each);
    }
    return remember(this.#troubles, id, () => ({ notBefore: 0, backoff: new Backoff(clock), mishaps: NO_MISHAPS }));
  }

  postpone(ids: readonly number[]): void {
    for (const id of ids) this.#troubleOf(id).notBefore = this.runtime.clock.now() + PAUSE_MS;
  }

  mayTry(id: number): boolean {
    return (this.#troubles.get(id)?.notBefore ?? 0) <= this.runtime.clock.now();
  }

  succeeded(ids: readonly number[]): void {
    for (const id of ids) if (this.#troubles.has(id)) this.#troubleOf(id).mishaps = NO_MISHAPS;
  }

  /** Starts the wait for the next retry. */
  backOff(ids: readonly number[], started: number): void {
    const { roster, clock, resources } = this.runtime;
    for (const id of ids) {
      const trouble = this.#troubleOf(id);
      trouble.backoff.noteFailure(clock.now() - started);
      trouble.failed = { state: roster.get(id), step: resources.timeline.horizon.step };
    }
  }

  isRetryDue(state: ProfileState): boolean {
    const trouble = this.#troubles.get(state.id);
    if (trouble?.failed?.state !== state) return true;
    return trouble.backoff.isDue(this.runtime.resources.timeline.changedSince(state.sources, trouble.failed.step));
  }

  /** A lock is waited for however long it is held. */
  #willPass(ids: readonly number[], { kind, error }: Failure, started: number): boolean {
    if (kind !== 'passing' || error.code === LOCK_NOT_AVAILABLE || ids.length === 0) return kind === 'passing';
    const counts = ids.map((id) => {
      const trouble = this.#troubleOf(id);
      const count = started - trouble.mishaps.at < MISHAP_MEMORY_MS ? trouble.mishaps.count + 1 : 1;
      trouble.mishaps = { count, at: this.runtime.clock.now() };
      return count;
    });
    return counts.some((count) => count < MAX_MISHAPS);
  }

  /** Some profiles could not be computed from nothing. `started` is the clock's time when the attempt began. */
  async afterComputing(client: Client, ids: readonly number[], failure: Failure, started: number): Promise<void> {
    const { roster } = this.runtime;
    const { log } = this.runtime.resources;
    if (this.#willPass(ids, failure, started)) {
      log.debug({ profiles: roster.namesOf(ids), err: failure.error }, 'profiles will be tried again');
      this.postpone(ids);
      return;
    }
    const { message } = failure.kind === 'passing' ? failure.error : failure;
    for (const { name, state } of roster.entries(ids))
      if (state !== 'failed') log.warn({ profile: name, cause: message }, 'a profile failed');
    await fail(client, ids, message);
    await roster.reload(client, ids);
    this.backOff(ids, started);
  }

  stepped(worker: Worker): void {
    this.#stuckSince.delete(worker);
  }

  /** A trouble that should pass is worth no warning, until it has kept a worker from stepping for long. */
  #reportRetry(worker: Worker, { kind, error }: Failure): void {
    const { clock, resources } = this.runtime;
    const fields = { [worker.kind]: worker.id, err: error };
    if (worker.isEmpty) resources.log.info(fields, 'a worker was given up');
    else if (kind !== 'passing') resources.log.error(fields, 'a step will be tried again');
    else if (clock.now() - remember(this.#stuckSince, worker, () => clock.now()) < LONGEST_WAIT_MS)
      resources.log.debug(fields, 'a step will be tried again');
    else {
      this.#stuckSince.delete(worker);
      resources.log.warn(fields, 'a step keeps failing, and its alerts are waiting');
    }
  }

  /** A worker's turn has failed. Returns whether it must rest before the next. */
  async afterStep(client: Client, worker: Worker, attempt: Attempt, failure: Failure): Promise<boolean> {
    const { to, started } = attempt;
    const profiles = await worker.blame(client, failure);
    if (profiles.length === 0) {
      this.#reportRetry(worker, failure);
      return true;
    }
    if (!worker.replay) {
      await this.afterComputing(client, profiles, failure, started);
      return false;
    }
    // A step that they broke is not taken again. They are rebuilt as of its end, where those at fault will fail
    // again, and the others go on through the rest of their backlog.
    const cause = causeOf(failure);
    const afterwards = to.step > attempt.from.step && cause !== 'gap' ? to : null;
    const from = cause === 'lock' || cause === 'slow' ? worker.at : afterwards;
    await this.repair(client, worker as Replayer, { profiles, cause, from }, failure.error.message);
    if (failure.kind === 'limit' && failure.isOvertime) for (const id of profiles) this.runtime.roster.overran.add(id);
    return false;
  }

  /** Takes profiles out of a worker that the caller holds, to be rebuilt. */
  async repair(client: Client, worker: Replayer, repair: Repair, detail?: string): Promise<void> {
    this.report(repair, detail);
    await changeMembers(this.runtime, client, worker, repair.profiles, () => sendBack(client, repair, worker.at.step));
  }

  report({ profiles, cause }: Repair, detail?: string): void {
    const { roster, resources } = this.runtime;
    if (profiles.length === 0) return;
    const fields = { cause, detail, count: profiles.length, profiles: roster.namesOf(profiles) };
    resources.log[ORDINARY.includes(cause) ? 'info' : 'warn'](fields, 'profiles will be rebuilt');
  }
}
