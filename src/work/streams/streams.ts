// Gives each team of streams its turns, on threads of their own, so that no aggregate delays an alert.
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, valueOf } from '../../database/database.js';
import { diagnose } from '../../database/failures.js';
import type { DriftWatcher } from '../../scheduler/drift.js';
import type { Demand, Runtime, Worker } from '../../scheduler/runtime.js';
import { ThreadPool } from '../../threads/pool.js';
import { type Standing, STANDINGS, Team } from './team.js';
import { StreamThread, type ThreadSetup } from './thread.js';
import type { TurnRequest } from './turn.js';

const MOST_THREADS = Math.min(4, Math.max(2, availableParallelism() - 1));
/** A team waits this long for a busy thread, before it takes another and has to load its state there. */
const PATIENCE_MS = 1000;
const REVISE_RETRY_MS = 100;
const EXPIRE_MS = 1000;

/** Returns the edits that were applied. */
const REVISE = `
  SELECT coalesce(json_agg(e.id) FILTER (WHERE argus_private.revise_stream(e.id)), '[]') FROM (SELECT unnest($1::bigint[]) AS id ORDER BY 1) AS e`;

export class Streams implements Worker {
  readonly #teams = new Map<number, Team>();
  readonly #threads: ThreadPool<StreamThread>;
  #isRevising = false;
  #expireAt = 0;

  constructor(
    readonly runtime: Runtime,
    readonly driftWatcher: DriftWatcher,
    setup: ThreadSetup,
  ) {
    const sharing = { most: MOST_THREADS, patienceMs: PATIENCE_MS };
    this.#threads = new ThreadPool(() => new StreamThread(runtime, setup), sharing);
    runtime.ended.addEventListener('abort', () => void this.close());
  }

  /** Reads where every team stands. Those of `edited` streams need a turn, and so do those that have gained or lost a stream. */
  async load(client: Client, edited: readonly number[] = []): Promise<void> {
    const standings = await valueOf<Standing[]>(client, STANDINGS, [null]);
    const present = new Set(standings.map(({ team }) => team));
    for (const id of this.#teams.keys()) if (!present.has(id)) this.#teams.delete(id);
    for (const standing of standings) {
      const team = this.#teams.get(standing.team);
      if (!team) this.#teams.set(standing.team, new Team(standing, this.runtime.resources.timeline));
      else if (
        standing.streams.some((id) => edited.includes(id)) ||
        standing.streams.length !== team.standing.streams.length
      ) {
        team.standing = standing;
        team.poke();
      }
    }
  }

  get stepsInUse(): number[] {
    const teams = [...this.#teams.values()].filter((team) => team.isBusy || team.hasWork);
    return [
      ...teams.map(({ standing }) => standing.step),
      ...this.runtime.resources.timeline.streamRevisions.map(({ step }) => step),
    ];
  }

  hasReached(demand: Demand): boolean {
    const { streamRevisions } = this.runtime.resources.timeline;
    return (
      this.driftWatcher.driftedTeams.size === 0 &&
      streamRevisions.every(({ step }) => step > demand.step) &&
      [...this.#teams.values()].every((team) => team.hasReached(demand))
    );
  }

  pump(): void {
    const {
      runtime,
      driftWatcher: { driftedTeams },
    } = this;
    for (const id of driftedTeams) this.#teams.get(id)?.poke();
    driftedTeams.clear();
    if (!this.#isRevising && runtime.resources.timeline.streamRevisions.length > 0) runtime.spawn(() => this.#revise());
    const teams = [...this.#teams.values()].sort((a, b) => a.turnedAt - b.turnedAt);
    if (Date.now() >= this.#expireAt && teams.some(({ standing }) => standing.expires))
      runtime.spawn(() => this.#expire());
    for (const team of teams) {
      const request = team.request(runtime.demand);
      const thread = request && this.#threads.pick(team.thread);
      if (thread) runtime.spawn(() => this.#turn(team, thread, request));
    }
  }

  async #turn(team: Team, thread: StreamThread, request: TurnRequest): Promise<void> {
    const {
      runtime,
      runtime: {
        demand,
        resources: { slow, log },
      },
    } = this;
    [team.isBusy, team.isPoked, team.thread, team.turnedAt, thread.busySince] = [
      true,
      false,
      thread,
      Date.now(),
      Date.now(),
    ];
    const outcome = await thread.run(request).catch((error: unknown) => {
      if (!runtime.ended.aborted)
        log.error({ err: error }, 'a thread of the streams was interrupted, and will start again');
    });
    const took = Date.now() - thread.startedAt;
    thread.busySince = undefined;
    if (runtime.ended.aborted) return;
    if (!outcome) team.putOff();
    else if ('failure' in outcome) [team.failure, team.isPoked] = [{ ...outcome.failure, took }, true];
    else {
      const [standing = team.standing] = await slow.use((client) =>
        valueOf<Standing[]>(client, STANDINGS, [request.team]),
      );
      // An edit that was applied meanwhile may have brought a stream that is further back.
      team.standing = team.isPoked ? { ...standing, step: Math.min(standing.step, team.standing.step) } : standing;
      team.finish(request, demand, outcome, request.failure?.took ?? took);
      if (!outcome.wasPutOff) team.failure = undefined;
      if (outcome.hasFedOthers) runtime.feedback++;
      for (const { stream, message } of outcome.failures) log.warn({ stream, error: message }, 'a stream failed');
    }
    team.isBusy = false;
  }

  async #revise(): Promise<void> {
    const { timeline, slow } = this.runtime.resources;
    const due = timeline.streamRevisions;
    this.#isRevising = true;
    const applied = await slow
      .use(async (client) => {
        const ids = new Set(await valueOf<number[]>(client, REVISE, [due.map(({ id }) => id)]));
        const done = due.filter(({ id }) => ids.has(id));
        await this.load(
          client,
          done.map(({ profile }) => -profile),
        );
        return done;
      })
      .catch((error: unknown) => (diagnose(error).kind === 'passing' ? [] : Promise.reject(error as Error)));
    timeline.applied(applied);
    this.runtime.hasLeftovers ||= applied.length > 0;
    if (applied.length < due.length) await sleep(REVISE_RETRY_MS);
    this.#isRevising = false;
  }

  async #expire(): Promise<void> {
    const { slow, log } = this.runtime.resources;
    this.#expireAt = Infinity;
    const remains = await slow
      .use((client) => valueOf<boolean>(client, 'SELECT argus_private.expire_outputs()'))
      .catch((error: unknown) => {
        log.warn({ chore: 'retention', err: diagnose(error).error }, 'a chore was put off');
      });
    this.#expireAt = Date.now() + (remains ? 0 : EXPIRE_MS);
  }

  /** A batch that is under way is abandoned, and its transaction leaves nothing behind. */
  async close(): Promise<void> {
    await this.#threads.close();
  }
}
