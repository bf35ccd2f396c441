// Keeps a worker in the scheduler for each team of streams, applies the streams' edits, and expires their outputs.
import { sql } from 'kysely';
import type { Client } from '../../database/database.js';
import { diagnose } from '../../database/failures.js';
import { call, queries } from '../../database/queries.js';
import type { Revision } from '../../log/timeline.js';
import { Chore } from '../../scheduler/chore.js';
import type { DriftWatcher } from '../../scheduler/drift.js';
import type { Runtime, Service } from '../../scheduler/runtime.js';
import type { Demand } from '../../scheduler/worker.js';
import { ThreadPool } from '../../threads/pool.js';
import { standingsOf, Team } from './team.js';
import { StreamThread, type ThreadSetup } from './thread.js';

const MOST_THREADS = 4;
/** A team waits this long for a busy thread, before it takes another and has to load its state there. */
const PATIENCE_MS = 700;
const EDIT_RETRY_MS = 100;
const EXPIRE_MS = 1000;

/** Returns the edits that were applied. */
async function applyEdits(client: Client, edits: readonly Revision[]): Promise<Revision[]> {
  const inOrder = sql<{ id: number }>`(SELECT unnest(${edits.map(({ id }) => id)}::bigint[]) AS id ORDER BY 1)`;
  const outcomes = await queries(client)
    .selectFrom(inOrder.as('e'))
    .select((eb) => ['id', eb.fn<boolean>('argus_private.revise_stream', ['id']).as('isApplied')])
    .execute();
  const applied = new Set(outcomes.filter(({ isApplied }) => isApplied).map(({ id }) => id));
  return edits.filter(({ id }) => applied.has(id));
}

export class Streams implements Service {
  readonly #teams = new Map<number, Team>();
  readonly #threads: ThreadPool<StreamThread>;
  readonly #editing: Chore;
  readonly #expiring: Chore;

  constructor(
    readonly runtime: Runtime,
    readonly driftWatcher: DriftWatcher,
    setup: ThreadSetup,
  ) {
    const sharing = { most: MOST_THREADS, patienceMs: PATIENCE_MS };
    this.#threads = new ThreadPool(() => new StreamThread(runtime, setup), sharing);
    [this.#editing, this.#expiring] = [new Chore(runtime), new Chore(runtime)];
    runtime.ended.addEventListener('abort', () => void this.close());
  }

  /** Reads where every team stands. One needs a turn if it has an `edited` stream, or has gained or lost one. */
  async load(client: Client, edited: readonly number[] = []): Promise<void> {
    const standings = await standingsOf(client);
    const present = new Set(standings.map(({ team }) => team));
    for (const [id, team] of this.#teams) team.isEmpty = !present.has(id) && this.#teams.delete(id);
    for (const standing of standings) {
      const [team, { streams }] = [this.#teams.get(standing.team), standing];
      if (!team) {
        const added = new Team(this.runtime, this.#threads, standing);
        this.#teams.set(added.id, added);
        this.runtime.scheduler.add(added);
      } else if (streams.some((id) => edited.includes(id)) || streams.length !== team.standing.streams.length) {
        team.standing = standing;
        team.poke();
      }
    }
  }

  get #edits(): readonly Revision[] {
    return this.runtime.resources.timeline.streamRevisions;
  }

  get stepsInUse(): number[] {
    return this.#edits.map(({ step }) => step);
  }

  hasReached(demand: Demand): boolean {
    return this.driftWatcher.driftedTeams.size === 0 && this.#edits.every(({ step }) => step > demand.step);
  }

  pump(): void {
    const { driftedTeams } = this.driftWatcher;
    for (const id of driftedTeams) this.#teams.get(id)?.poke();
    driftedTeams.clear();
    if (this.#edits.length > 0) this.#editing.start(() => this.#applyEdits(this.#edits));
    if (this.#expiring.isDue && [...this.#teams.values()].some(({ standing }) => standing.expires))
      this.#expiring.start(() => this.#expire());
  }

  async #applyEdits(due: readonly Revision[]): Promise<number> {
    const { timeline, slow } = this.runtime.resources;
    const apply = async (client: Client): Promise<Revision[]> => {
      const done = await applyEdits(client, due);
      await this.load(
        client,
        done.map(({ subject }) => subject),
      );
      return done;
    };
    const applied = await slow
      .use(apply)
      .catch((error: unknown) => (diagnose(error).kind === 'passing' ? [] : Promise.reject(error as Error)));
    timeline.applied(applied);
    this.runtime.hasLeftovers ||= applied.length > 0;
    return applied.length < due.length ? EDIT_RETRY_MS : 0;
  }

  async #expire(): Promise<number> {
    const { slow, log } = this.runtime.resources;
    const remains = await call(slow.anyConnection, 'expire_outputs').catch((error: unknown) =>
      log.warn({ chore: 'retention', err: diagnose(error).error }, 'a chore was put off'),
    );
    return remains ? 0 : EXPIRE_MS;
  }

  /** A batch that is under way is abandoned, and its transaction leaves nothing behind. */
  async close(): Promise<void> {
    await this.#threads.close();
  }
}
