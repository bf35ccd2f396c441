// Gives every worker its turns towards the newest step. Those that have waited longest go first.
import { remember, sortBy } from '../../common/collections.js';
import type { Moment } from '../log/timeline.js';
import { Meter } from './meter.js';
import { type Action, Progress } from './progress.js';
import type { Runtime, Service } from './runtime.js';
import { Slots, SLOW_MS } from './slots.js';
import type { Demand, Kind, Worker } from './worker.js';

/** A worker's place in the scheduler. */
interface Place {
  readonly progress: Progress;
  /** Whoever changes a worker, or its profiles' results, must hold it. */
  isHeld: boolean;
  /** How many tasks are waiting to hold it. */
  wanted: number;
  /** Since when it has had work and no slot. */
  waitingSince?: number;
  runningSince?: number;
  /** Whether its last turn was slow. */
  wasSlow: boolean;
}

const CATCH_UP_ROUNDS = 4;
/** Workers that are to be merged wait no longer than this for one another's turns, if they have work of their own. */
const MEETING_MS = 1000;

export class Scheduler implements Service {
  readonly #workers = new Set<Worker>();
  readonly #places = new WeakMap<Worker, Place>();
  readonly #slots = new Map<Kind, Slots>();
  readonly #meter: Meter;

  constructor(readonly runtime: Runtime) {
    this.#meter = new Meter(runtime);
  }

  add(worker: Worker, isKnownSlow = false): void {
    this.#workers.add(worker);
    this.#placeOf(worker).wasSlow ||= isKnownSlow;
  }

  all(kind: Kind): Worker[] {
    return [...this.#workers].filter((worker) => worker.kind === kind && !worker.isEmpty);
  }

  /** See `Meter.crowding`. */
  get crowding(): number {
    return this.#meter.crowding;
  }

  /** Makes a sync that is under way wait for a worker, even if that has met its demand already. */
  reopen(worker: Worker): void {
    this.#placeOf(worker).progress.served = 0;
  }

  #placeOf(worker: Worker): Place {
    const make = (): Place => ({
      progress: new Progress(this.runtime, worker),
      isHeld: false,
      wanted: 0,
      wasSlow: false,
    });
    return remember(this.#places, worker, make);
  }

  #slotsOf({ kind, capacity }: Worker): Slots {
    return remember(this.#slots, kind, () => new Slots(this.runtime.clock, capacity.quick, capacity.total));
  }

  get stepsInUse(): number[] {
    return [...this.#workers].filter(({ readsLog, isEmpty }) => readsLog && !isEmpty).map(({ at }) => at.step);
  }

  hasReached({ number }: Demand): boolean {
    for (const worker of this.#workers)
      if (!worker.isEmpty && !worker.isExcused && this.#placeOf(worker).progress.served < number) return false;
    return true;
  }

  pump(): void {
    const { horizon } = this.runtime.resources.timeline;
    const now = this.runtime.clock.now();
    const due: { worker: Worker; place: Place; action: Action }[] = [];
    for (const worker of this.#workers) {
      const place = this.#placeOf(worker);
      if (place.isHeld || place.wanted > 0) continue;
      if (worker.isEmpty) this.#workers.delete(worker);
      const action = place.progress.next(horizon);
      place.waitingSince = action && (place.waitingSince ?? now);
      if (action) due.push({ worker, place, action });
    }
    // Among equals the costliest go first, so that they do not run on alone at the end.
    const byCost = sortBy(due, ({ worker }) => -this.#meter.costOf(worker));
    for (const { worker, place, action } of sortBy(byCost, (each) => each.place.waitingSince ?? now)) {
      const slots = this.#slotsOf(worker);
      if (!slots.hasRoom(place.wasSlow)) continue;
      place.waitingSince = undefined;
      this.runtime.spawn(() => slots.use(() => this.hold([worker], () => this.#run(worker, action)), place.wasSlow));
    }
    this.#meter.store(this.#workers);
  }

  async #run(worker: Worker, action: Action): Promise<void> {
    const [place, size] = [this.#placeOf(worker), worker.replay?.size];
    place.runningSince = this.runtime.clock.now();
    await worker.pool.use((client) => this.#meter.time(worker, () => action(client)));
    // One that has just shed its culprits must not queue behind them.
    place.wasSlow = this.#runningMs(worker) >= SLOW_MS && worker.replay?.size === size;
    place.runningSince = undefined;
  }

  /** Waits for some workers and takes them together, so two holders cannot deadlock. Returns false if it gave up. */
  async #take(workers: readonly Worker[], givesUp = (): boolean => false): Promise<boolean> {
    const places = workers.map((worker) => this.#placeOf(worker));
    const areFree = (): boolean => places.every(({ isHeld }) => !isHeld);
    for (const place of places) place.wanted++;
    while (!areFree() && !givesUp()) await this.runtime.until(() => areFree() || givesUp());
    const isTaken = areFree();
    for (const place of places) [place.isHeld, place.wanted] = [place.isHeld || isTaken, place.wanted - 1];
    if (!isTaken) this.runtime.changed();
    return isTaken;
  }

  #release(worker: Worker): void {
    this.#placeOf(worker).isHeld = false;
    this.runtime.changed();
  }

  /** Waits for some workers, and holds them all during the work. */
  async hold<T>(workers: readonly Worker[], work: () => Promise<T>): Promise<T> {
    await this.#take(workers);
    try {
      return await work();
    } finally {
      for (const worker of workers) this.#release(worker);
    }
  }

  async #advance(worker: Worker, target: Moment, isExact: boolean): Promise<void> {
    const { progress } = this.#placeOf(worker);
    while (!this.runtime.ended.aborted) {
      const action = progress.next(target, isExact);
      if (!action) return;
      await this.#run(worker, action);
    }
  }

  /** Returns true once so little is left that others could wait for the rest. */
  async #catchUp(worker: Worker): Promise<boolean> {
    const { clock, resources } = this.runtime;
    for (let round = 0; round < CATCH_UP_ROUNDS && !worker.isEmpty; round++) {
      const started = clock.now();
      await this.#advance(worker, resources.timeline.horizon, false);
      if (clock.now() - started < SLOW_MS) return !worker.isEmpty;
    }
    return false;
  }

  /** For how long its present turn has run. */
  #runningMs(worker: Worker): number {
    return this.runtime.clock.now() - (this.#placeOf(worker).runningSince ?? Infinity);
  }

  /** Whether a long turn of one of some workers keeps another of them from its work. */
  #isAnyHeldUp(workers: readonly Worker[]): boolean {
    const { timeline } = this.runtime.resources;
    const isWaiting = (worker: Worker): boolean =>
      this.#placeOf(worker).runningSince === undefined &&
      (worker.replay?.usesClock === true || timeline.changedSince(worker.sources, worker.at.step));
    return workers.some((worker) => this.#runningMs(worker) >= MEETING_MS) && workers.some(isWaiting);
  }

  /**
   * Brings a newly built worker and some running ones to one moment, and calls `merge` while it holds them there.
   * Returns false if one of them could not get there just now. The newcomer need not have been added.
   */
  async meet(newcomer: Worker, running: readonly Worker[], merge: () => Promise<boolean>): Promise<boolean> {
    const { timeline } = this.runtime.resources;
    if (running.length === 0) return false;
    const isCaughtUp = await this.hold([newcomer], () => this.#catchUp(newcomer));
    if (!isCaughtUp || running.some((worker) => this.#runningMs(worker) >= SLOW_MS)) return false;
    const all = [newcomer, ...running];
    if (!(await this.#take(all, () => this.#isAnyHeldUp(all)))) return false;
    const target = { ...timeline.horizon, clock: Math.max(timeline.horizon.clock, ...all.map(({ at }) => at.clock)) };
    const journeys = all.map((worker) => this.#advance(worker, target, true));
    try {
      if (!(await this.#haveAllEnded(all, journeys))) return false;
      if (all.some(({ isEmpty, at }) => isEmpty || at.step < target.step || at.clock < target.clock)) return false;
      const served = Math.min(...all.map((worker) => this.#placeOf(worker).progress.served));
      for (const worker of all) this.#placeOf(worker).progress.served = served;
      return await merge();
    } finally {
      await Promise.all(all.map((worker, i) => journeys[i].finally(() => this.#release(worker))));
    }
  }

  /** Waits for some workers' turns, unless one of them holds up another. */
  async #haveAllEnded(workers: readonly Worker[], turns: readonly Promise<void>[]): Promise<boolean> {
    let haveEnded = false;
    const ending = Promise.all(turns).then(() => (haveEnded = true));
    await Promise.race([ending, this.runtime.until(() => haveEnded || this.#isAnyHeldUp(workers))]);
    return haveEnded;
  }
}
