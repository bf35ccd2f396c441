// What the jobs for some profiles that were taken in together have in common: where they start, and how long they get.
import type { Allowance } from '../database/failures.js';
import type { Moment } from '../log/timeline.js';
import type { DriftWatcher } from '../scheduler/drift.js';
import type { Runtime } from '../scheduler/runtime.js';
import type { Start } from '../scheduler/start.js';
import type { Lane } from '../work/lanes/lane.js';
import type { Reruns } from '../work/reruns/reruns.js';
import { Planner } from './planner.js';
import type { Readings } from './readings.js';

/** Work on some claimed profiles. It may hand them on to further jobs. */
export interface Job {
  readonly round: Round;
  readonly ids: readonly number[];
  run(): Promise<Job[]>;
}

/** What all rounds share. */
export interface AdmissionParts {
  readonly runtime: Runtime;
  readonly reruns: Reruns;
  readonly driftWatcher: DriftWatcher;
  readonly readings: Readings;
  /** Profiles that are rerun only because their plan raised an error. They get another chance. */
  readonly fallen: Set<number>;
  /** New lanes that could not be merged into a running one yet. */
  readonly unsettled: Set<Lane>;
  /** The shapes whose shared plans are being built, and since when. */
  readonly building: Map<string, number>;
}

const SECOND_CHANCE_MS = 30_000;

export class Round {
  readonly #runtime: Runtime;
  readonly planner: Planner;

  /** With no `from`, it starts from the present. */
  constructor(
    readonly parts: AdmissionParts,
    readonly from: Moment | null,
    readonly isRetry: boolean,
  ) {
    this.#runtime = parts.runtime;
    this.planner = new Planner(parts.runtime);
  }

  startOf(sources: readonly number[]): Start {
    const { from } = this;
    const { timeline } = this.#runtime.resources;
    return from && timeline.reachesBack(sources, from.step)
      ? { ...from, position: from.step }
      : { ...timeline.horizon, position: timeline.horizon.step + 1 };
  }

  /**
   * Every sync waits for a rebuild. So what has already overrun a step gets less time, and the full time only once it
   * has failed.
   */
  allowance(ids: readonly number[]): Allowance {
    const [full, step] = [this.#runtime.allowance('build'), this.#runtime.allowance('step')];
    const milliseconds = Math.max(SECOND_CHANCE_MS, step.milliseconds);
    return ids.some((id) => this.#runtime.roster.overran.has(id)) && milliseconds < full.milliseconds
      ? { ...step, milliseconds }
      : full;
  }

  /** Whether it goes back to the start of profiles that have failed. */
  isRetryOf({ position, step }: Start): boolean {
    return this.isRetry && position === step;
  }
}
