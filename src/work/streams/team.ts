// A team is a stream on its own, or all the streams that share a model instance.
// It takes its turns on a thread, so that no aggregate delays an alert.
import { sql } from 'kysely';
import type { Client } from '../../database/database.js';
import { conflictError } from '../../database/failures.js';
import { queries } from '../../database/queries.js';
import type { Moment } from '../../log/timeline.js';
import { Backoff } from '../../scheduler/backoff.js';
import type { Runtime } from '../../scheduler/runtime.js';
import type { Decision, Demand, Turn, Worker } from '../../scheduler/worker.js';
import type { ThreadPool } from '../../threads/pool.js';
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

/** With no team, those of all. */
export function standingsOf(client: Client, team?: number): Promise<Standing[]> {
  return queries(client)
    .selectFrom('argus_private.stream_runs as r')
    .innerJoin('argus.streams as s', 's.id', 'r.id')
    .select((eb) => [
      'r.team',
      eb.fn.min('r.step').as('step'),
      sql<number[]>`array_agg(r.id)`.as('streams'),
      sql<number[]>`array_remove(array_agg(DISTINCT r.source), NULL)`.as('sources'),
      sql<boolean>`bool_or(s.enabled AND r.error IS NOT NULL)`.as('hasFailed'),
      sql<boolean>`bool_and(r.error IS NOT NULL)`.as('isAllFailed'),
      sql<boolean>`bool_or(s.retention IS NOT NULL)`.as('expires'),
    ])
    .where('r.step', 'is not', null)
    .$if(team !== undefined, (query) => query.where('r.team', '=', team ?? 0))
    .groupBy('r.team')
    .$narrowType<Pick<Standing, 'team' | 'step'>>()
    .execute();
}

/** A sync has a failed stream tried again, if that takes no longer than this. */
const QUICK_RETRY_MS = 1000;
const DESCRIBE_MS = 2000;
/** Describing its models takes at most one part in this many of the time. */
const DESCRIBE_DUTY = 10;

export class Team implements Worker {
  readonly kind = 'team';
  readonly readsLog = true;
  /** It waits for a thread instead of a slot. */
  readonly capacity = { quick: Number.MAX_SAFE_INTEGER, total: Infinity };
  /** It works on its thread's connection, and needs one of the engine's only for single statements. */
  readonly pool: Worker['pool'] = { use: (work) => work(this.runtime.resources.slow.anyConnection) };
  isEmpty = false;
  /** Something has changed that the logs do not show. */
  #isPoked = true;
  #hasMore = false;
  /** The one that last ran it, and may have its state at hand. */
  #thread: StreamThread | undefined;
  /** Why its last thread had to be ended, until that is recorded. */
  #failure: TurnRequest['failure'];
  /** Whether argus.models is behind. */
  #isStale = false;
  #describeAt = 0;
  #retries: { readonly backoff: Backoff; demand: number } | undefined;

  constructor(
    readonly runtime: Runtime,
    readonly threads: ThreadPool<StreamThread>,
    public standing: Standing,
  ) {}

  get id(): number {
    return this.standing.team;
  }

  get at(): Moment {
    return { step: this.standing.step, clock: 0 };
  }

  get sources(): readonly number[] {
    return this.standing.sources;
  }

  get #isQuickToRetry(): boolean {
    return (this.#retries?.backoff.tookMs ?? 0) <= QUICK_RETRY_MS;
  }

  get isExcused(): boolean {
    return this.standing.isAllFailed && !this.#isQuickToRetry && !this.#isPoked;
  }

  poke(): void {
    this.#isPoked = true;
    this.runtime.scheduler.reopen(this);
  }

  #retriesNow(demand: Demand | undefined): boolean {
    if (!this.standing.hasFailed || this.#failure) return false;
    const isAsked = demand !== undefined && (this.#retries?.demand ?? 0) < demand.number;
    if ((isAsked || this.#isPoked) && this.#isQuickToRetry) return true;
    return !this.#isPoked && (this.#retries?.backoff.isDue(false) ?? true);
  }

  #request({ to, hasChanges, demand }: Turn): TurnRequest | undefined {
    const retry = this.#retriesNow(demand);
    const describes = this.#isStale && (demand !== undefined || this.runtime.clock.now() >= this.#describeAt);
    if (!(hasChanges || this.#isPoked || this.#hasMore || retry || describes)) return undefined;
    const describeAt = demand?.step ?? (describes ? -1 : null);
    return { team: this.id, upto: to.step, retry, describeAt, failure: this.#failure };
  }

  decide(turn: Turn): Decision {
    if (!this.#request(turn)) return 'skip';
    return this.threads.pick(this.#thread) ? 'step' : 'wait';
  }

  skip({ step }: Moment): void {
    this.standing = { ...this.standing, step };
  }

  async step(client: Client, turn: Turn): Promise<boolean> {
    const { clock } = this.runtime;
    const [request, thread] = [this.#request(turn), this.threads.pick(this.#thread)];
    if (!request || !thread) return false;
    [this.#isPoked, this.#hasMore, this.#thread] = [false, true, thread];
    const outcome = await thread.run(request);
    const tookMs = clock.now() - thread.startedAt;
    if (this.runtime.ended.aborted) return false;
    if ('failure' in outcome) {
      this.#failure = { ...outcome.failure, took: tookMs };
      this.poke();
      return false;
    }
    const [standing = this.standing] = await standingsOf(client, this.id);
    // An edit that was applied meanwhile may have brought a stream that is further back.
    this.standing = this.#isPoked ? { ...standing, step: Math.min(standing.step, this.standing.step) } : standing;
    if (outcome.hasFedOthers) this.runtime.feedback++;
    for (const { stream, message } of outcome.failures)
      this.runtime.resources.log.warn({ stream, cause: message }, 'a stream failed');
    if (outcome.wasPutOff) throw conflictError('a stream met a lock or a conflict');
    this.#finish(request, turn, outcome, request.failure?.took ?? tookMs);
    return outcome.reached >= (turn.demand?.step ?? 0) && !outcome.isStale && !this.#isPoked;
  }

  #finish(request: TurnRequest, { demand }: Turn, outcome: Outcome, tookMs: number): void {
    const { clock } = this.runtime;
    [this.#failure, this.#hasMore] = [undefined, outcome.reached < request.upto];
    if (!outcome.isStale || !this.#isStale)
      this.#describeAt = clock.now() + Math.max(DESCRIBE_MS, outcome.isStale ? 0 : DESCRIBE_DUTY * tookMs);
    this.#isStale = outcome.isStale;
    if (!this.standing.hasFailed) this.#retries = undefined;
    else if (request.retry || request.failure || outcome.failures.length > 0 || !this.#retries) {
      this.#retries ??= { backoff: new Backoff(clock), demand: 0 };
      this.#retries.backoff.noteFailure(tookMs);
      this.#retries.demand = demand?.number ?? this.#retries.demand;
    }
  }

  /** A stream's own errors are recorded on its thread. What reaches the scheduler is no stream's fault. */
  blame(): Promise<readonly number[]> {
    return Promise.resolve([]);
  }
}
