// What the engine remembers of a team of streams: enough to know when it needs a turn.
import type { Timeline } from '../../log/timeline.js';
import type { Demand } from '../../scheduler/runtime.js';
import type { StreamThread } from './thread.js';
import type { Outcome, TurnRequest } from './turn.js';

export interface Standing {
  readonly team: number;
  readonly streams: readonly number[];
  readonly sources: readonly number[];
  /** It has taken from the logs all up to this step. */
  readonly step: number;
  readonly hasFailed: boolean;
  readonly isAllFailed: boolean;
  readonly expires: boolean;
}

export const STANDINGS = `
  SELECT coalesce(json_agg(t), '[]') FROM (
    SELECT r.team, array_agg(id) AS streams, array_remove(array_agg(DISTINCT r.source), NULL) AS sources, min(r.step) AS step,
           bool_or(s.enabled AND r.error IS NOT NULL) AS "hasFailed", bool_and(r.error IS NOT NULL) AS "isAllFailed",
           bool_or(s.retention IS NOT NULL) AS expires
    FROM argus_private.stream_runs r JOIN argus.streams s USING (id) WHERE r.step IS NOT NULL AND ($1::bigint IS NULL OR r.team = $1) GROUP BY r.team) AS t`;

const PUT_OFF_MS = 200;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30_000;
/** A sync has a failed stream tried again, if that takes no longer than this. */
const QUICK_RETRY_MS = 1000;
/** Retries and descriptions take at most one part in this many of the time. */
const DUTY = 10;
const DESCRIBE_MS = 2000;

export class Team {
  /** Something has changed that the logs do not show. */
  isPoked = true;
  isBusy = false;
  /** The one that last ran it, and may have its state at hand. */
  thread: StreamThread | undefined;
  failure: TurnRequest['failure'];
  turnedAt = 0;
  /** The newest demand that it has met. */
  served = 0;
  #hasMore = false;
  #isStale = false;
  #notBefore = 0;
  #describeAt = 0;
  #retry = { at: 0, pause: FIRST_RETRY_MS, took: 0, demand: 0 };

  constructor(
    public standing: Standing,
    readonly timeline: Timeline,
  ) {}

  get hasWork(): boolean {
    return this.isPoked || this.#hasMore || this.timeline.changedSince(this.standing.sources, this.standing.step);
  }

  #retriesFor({ number }: Demand): boolean {
    return this.standing.hasFailed && this.#retry.took <= QUICK_RETRY_MS && this.#retry.demand < number;
  }

  hasReached(demand: Demand): boolean {
    if (this.standing.isAllFailed && this.#retry.took > QUICK_RETRY_MS && !this.isPoked) return true;
    return (
      !this.isPoked &&
      (this.served >= demand.number || !(this.isBusy || this.hasWork || this.#isStale || this.#retriesFor(demand)))
    );
  }

  /** What to ask of a thread now, if anything. */
  request(demand: Demand): TurnRequest | undefined {
    const now = Date.now();
    if (this.isBusy || now < this.#notBefore) return undefined;
    const retry =
      !this.failure &&
      (this.#retriesFor(demand) ||
        (this.standing.hasFailed && (this.isPoked ? this.#retry.took <= QUICK_RETRY_MS : now >= this.#retry.at)));
    const isAwaited = this.served < demand.number;
    const describes = this.#isStale && now >= this.#describeAt;
    if (!(this.hasWork || retry || describes || (isAwaited && this.#isStale))) return undefined;
    return {
      team: this.standing.team,
      upto: this.timeline.horizon.step,
      retry,
      describeAt: isAwaited ? demand.step : describes ? -1 : null,
      failure: this.failure,
    };
  }

  poke(): void {
    [this.isPoked, this.served] = [true, 0];
  }

  putOff(): void {
    [this.#hasMore, this.#notBefore] = [true, Date.now() + PUT_OFF_MS];
  }

  /** `demand` is the one that stood when the turn began. */
  finish(request: TurnRequest, demand: Demand, outcome: Outcome, took: number): void {
    const now = Date.now();
    if (outcome.wasPutOff) return this.putOff();
    this.#hasMore = outcome.reached < request.upto;
    if (!outcome.isStale || !this.#isStale)
      this.#describeAt = now + Math.max(DESCRIBE_MS, outcome.isStale ? 0 : DUTY * took);
    this.#isStale = outcome.isStale;
    if (outcome.reached >= demand.step && !outcome.isStale && !this.isPoked) this.served = demand.number;
    if (!this.standing.hasFailed) this.#retry = { at: 0, pause: FIRST_RETRY_MS, took: 0, demand: 0 };
    else if (request.retry || request.failure || outcome.failures.length > 0 || this.#retry.at === 0) {
      const pause = Math.min(2 * this.#retry.pause, LAST_RETRY_MS);
      this.#retry = { at: now + Math.max(pause, DUTY * took), pause, took, demand: demand.number };
    }
  }
}
