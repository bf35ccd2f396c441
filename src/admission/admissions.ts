// Schedules the work on pending profiles, and on failed ones that are due for a retry.
import type { Context } from '../database/database.js';
import type { Moment, Pin } from '../log/timeline.js';
import type { DriftWatcher } from '../scheduler/drift.js';
import type { ProfileState } from '../scheduler/roster.js';
import type { Runtime, Service } from '../scheduler/runtime.js';
import { Slots } from '../scheduler/slots.js';
import type { Demand } from '../scheduler/worker.js';
import type { Lane } from '../work/lanes/lane.js';
import { settleIn } from '../work/lanes/merge.js';
import type { GroupPlan } from '../work/lanes/plan.js';
import type { Reruns } from '../work/reruns/reruns.js';
import { nextIntake } from './intake.js';
import { pinsOf } from './late-starts.js';
import { buildingJob, openingJob } from './planning-jobs.js';
import { Readings } from './readings.js';
import { type AdmissionParts, type Job, Round } from './round.js';

/** While more pending profiles than this are all being worked on, they are not gone through after every change. */
const LONG_LIST = 5000;
const LOOK_MS = 200;

interface Queue {
  jobs: Job[];
  readonly slots: Slots;
}

export class Admissions implements Service {
  readonly #pending: Queue;
  /** Retries have slots of their own, so that a runaway query never holds up a new profile. */
  readonly #retries: Queue;
  readonly #running = new Set<Job>();
  readonly #parts: AdmissionParts;
  #looksAgainAt = 0;

  constructor(
    readonly runtime: Runtime,
    reruns: Reruns,
    driftWatcher: DriftWatcher,
  ) {
    const readings = new Readings(runtime.resources.timeline);
    const shared = { readings, fallen: new Set<number>(), unsettled: new Set<Lane>() };
    this.#parts = { runtime, reruns, driftWatcher, ...shared, building: new Map() };
    this.#pending = { jobs: [], slots: new Slots(runtime.clock, 3, 6) };
    this.#retries = { jobs: [], slots: new Slots(runtime.clock, 1, 2) };
  }

  /** Tries again to merge the lanes that had to run on by themselves. */
  async settleStragglers(): Promise<void> {
    const { unsettled } = this.#parts;
    for (const lane of [...unsettled]) if (lane.isEmpty || (await settleIn(lane, []))) unsettled.delete(lane);
  }

  /** The steps from which a build is reading the logs, or is about to. */
  get stepsInUse(): number[] {
    return [
      ...this.#parts.readings.stepsInUse,
      ...this.runtime.roster.entries(this.runtime.roster.pending).flatMap(({ from }) => from?.step ?? []),
    ];
  }

  /** A failed profile that keeps its start has yet to learn which rows are old. */
  get pins(): Pin[] {
    const { roster } = this.runtime;
    const failed = roster.entries(roster.failed).flatMap((entry) => pinsOf(this.runtime.resources.timeline, entry));
    return [...this.#parts.readings.pins, ...failed];
  }

  /**
   * What was registered or edited after the demand is not waited for, or a steady stream of that would never let it be
   * met.
   */
  hasReached({ step }: Demand): boolean {
    const { roster } = this.runtime;
    const isOwed = ({ from }: { from: Moment | null }): boolean => !from || from.step <= step;
    const isMerging = ({ round, ids }: Job): boolean =>
      !round.isRetry && isOwed(round) && ids.some((id) => roster.get(id)?.state === 'active');
    // This is asked after every change, so it must not go through a long queue.
    for (const id of roster.pending) if (roster.entries([id]).some(isOwed)) return false;
    return ![...this.#running].some(isMerging);
  }

  /** Whether any running profiles are on their way to a new plan. */
  get isReplanning(): boolean {
    return [...this.#retries.jobs, ...this.#running].some(({ ids }) => ids.length === 0);
  }

  /** Moves running profiles to new plans, which are built together. */
  replan(plans: readonly GroupPlan[], context: Context): void {
    this.#enqueue(buildingJob(new Round(this.#parts, null, true), plans, context));
  }

  pump(): void {
    const { roster } = this.runtime;
    const { fallen } = this.#parts;
    for (const id of fallen) if (!roster.reruns.has(id)) fallen.delete(id);
    this.#dropRevisedRetries();
    this.#serve(this.#pending, () => this.#idlePending());
    this.#serve(this.#retries, () => {
      const due = (ids: ReadonlySet<number>): ProfileState[] =>
        this.#idle(ids).filter((entry) => this.runtime.failures.isRetryDue(entry));
      // A fallen profile is not rerun while it is claimed, so it must not queue behind a failed one.
      const first = due(fallen);
      return first.length > 0 ? first : due(roster.failed);
    });
  }

  #idlePending(): ProfileState[] {
    const { roster, clock } = this.runtime;
    if (roster.pending.size > LONG_LIST && clock.now() < this.#looksAgainAt) return [];
    const idle = this.#idle(roster.pending);
    if (idle.length === 0 && roster.pending.size > LONG_LIST) this.#looksAgainAt = clock.now() + LOOK_MS;
    return idle;
  }

  #idle(ids: ReadonlySet<number>): ProfileState[] {
    const { roster } = this.runtime;
    if (ids.size === 0) return [];
    const revised = this.runtime.revised();
    return roster.entries(
      [...ids].filter((id) => !roster.busy.has(id) && !revised.has(id) && this.runtime.failures.mayTry(id)),
    );
  }

  /** An edit waits for its profile to be let go of, and a sync waits for the edit. */
  #dropRevisedRetries(): void {
    if (this.#retries.jobs.length === 0) return;
    const revised = this.runtime.revised();
    const dropped = new Set(this.#retries.jobs.filter(({ ids }) => ids.some((id) => revised.has(id))));
    for (const job of dropped) this.#release(job);
    this.#retries.jobs = this.#retries.jobs.filter((job) => !dropped.has(job));
  }

  #serve(queue: Queue, candidates: () => ProfileState[]): void {
    while (queue.slots.hasRoom()) {
      const intake = queue.jobs.length === 0 ? nextIntake(this.runtime.resources.timeline, candidates()) : undefined;
      if (intake) this.#enqueue(openingJob(new Round(this.#parts, intake.from, queue === this.#retries), intake.ids));
      const job = queue.jobs.shift();
      if (!job) return;
      this.#running.add(job);
      this.runtime.spawn(async () => {
        const next = await queue.slots.use(() => job.run());
        this.#release(job);
        next.forEach((each) => this.#enqueue(each));
        this.#running.delete(job);
      });
    }
  }

  #enqueue(job: Job): void {
    for (const id of job.ids) this.runtime.roster.busy.add(id);
    (job.round.isRetry ? this.#retries : this.#pending).jobs.push(job);
  }

  #release({ ids }: Job): void {
    for (const id of ids) this.runtime.roster.busy.delete(id);
  }
}
