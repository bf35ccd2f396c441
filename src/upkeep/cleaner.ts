// Frees what nobody needs any more: log rows that every reader has passed, tables and triggers that no profile
// uses, and old history.
import { type Client, transaction, valueOf } from '../database/database.js';
import { diagnose } from '../database/failures.js';
import { Chore } from '../scheduler/chore.js';
import type { Runtime, Service } from '../scheduler/runtime.js';
import type { Demand } from '../scheduler/worker.js';
import { Trimmer } from './trimmer.js';

const TRIM_MS = 500;
const HISTORY_MS = 10_000;
const SWEEP_RETRY_MS = 5000;
const DROPS_PER_TRANSACTION = 20;

const BRIEFLY = `BEGIN; SET LOCAL lock_timeout = '100ms'`;

/** Only a build from a profile's own start can be taken up again. It gives whether any build had stopped. */
const GIVE_UP_BUILDS = `
  WITH given_up AS (
    DELETE FROM argus_private.builds b
    WHERE lane <> ALL ($1) AND NOT EXISTS (
      SELECT FROM argus_private.runs r WHERE r.id = ANY (b.profiles) AND r.from_step IS NOT NULL))
  SELECT EXISTS (SELECT FROM argus_private.builds WHERE lane <> ALL ($1))`;

const UNUSED_OBJECTS = `
  SELECT ARRAY(
    SELECT 'DROP TABLE ' || oid::regclass FROM pg_class
    WHERE relnamespace = 'argus_private'::regnamespace AND relkind = 'r' AND relname ~ '^state_\\d+_\\d+$'
      AND relname::text NOT IN (SELECT body #>> '{}' FROM argus_private.parts WHERE kind = 'table')
      AND split_part(relname, '_', 2) NOT IN (SELECT lane::text FROM argus_private.builds)
    UNION ALL
    SELECT 'DROP FUNCTION ' || oid::regprocedure FROM pg_proc
    WHERE proname >= 'lane_' AND proname < 'lane_:' AND pronamespace = 'argus_private'::regnamespace
      AND proname::text NOT IN (SELECT 'lane_' || id FROM argus_private.lanes))`;

const UNUSED_SOURCES = `
  SELECT ARRAY(
    SELECT s.id FROM argus_private.sources s
    WHERE NOT EXISTS (SELECT FROM argus_private.lanes l WHERE s.id = ANY (l.sources))
      AND NOT argus_private.is_wanted(s))`;

/**
 * Without the lock, a new profile could come to rely on a row just as it is deleted, and a revoked right would then
 * pass unseen.
 */
const FORGET_DEPENDENCIES = `
  LOCK TABLE argus_private.dependencies IN SHARE ROW EXCLUSIVE MODE;
  DELETE FROM argus_private.dependencies WHERE (role, name) NOT IN (SELECT * FROM argus_private.dependencies_of(NULL))`;

const FOLD_REPAIRS = `
  WITH taken AS (
    DELETE FROM argus_private.repairs WHERE (SELECT count(*) > count(DISTINCT cause) FROM argus_private.repairs)
    RETURNING *)
  INSERT INTO argus_private.repairs SELECT cause, sum(profiles) FROM taken GROUP BY cause`;

export class Cleaner implements Service {
  readonly #trimmer: Trimmer;
  readonly #chores: Readonly<Record<'trim' | 'sweep' | 'history', Chore>>;
  /** When to sweep again, though nothing new is left over. */
  #resweepAt = Infinity;
  /** When to try again with each source whose table could not be locked. */
  readonly #busySources = new Map<number, number>();
  readonly #sweeps = { started: 0, ended: 0 };
  #awaited = { demand: 0, sweep: 0 };
  #profilesSeen = Infinity;

  constructor(readonly runtime: Runtime) {
    this.#trimmer = new Trimmer(runtime);
    this.#chores = { trim: new Chore(runtime), sweep: new Chore(runtime), history: new Chore(runtime) };
  }

  /** A chore that meets a lock is left for its next turn. */
  #start(chore: 'trim' | 'sweep' | 'history', restMs: number, work: (client: Client) => Promise<void>): void {
    const { slow, log } = this.runtime.resources;
    this.#chores[chore].start(async () => {
      await slow.use(work).catch((error: unknown) => {
        const failure = diagnose(error);
        log[failure.kind === 'passing' ? 'info' : 'warn']({ chore, err: failure.error }, 'a chore was put off');
      });
      return restMs;
    });
  }

  pump(): void {
    const { runtime } = this;
    if (runtime.resources.timeline.steps.length > 0)
      this.#start('trim', TRIM_MS, (client) => this.#trimmer.trim(client));
    if (runtime.hasLeftovers || runtime.clock.now() >= this.#resweepAt)
      this.#start('sweep', 0, (client) => this.#sweep(client).finally(() => this.#sweeps.ended++));
    this.#start('history', HISTORY_MS, async (client) => {
      await client.query(FOLD_REPAIRS);
      while (!runtime.ended.aborted && (await valueOf<boolean>(client, 'SELECT argus_private.expire_history()')))
        runtime.changed();
    });
  }

  /** It is asked once all else has reached the demand, and waits only for what was left over by then. */
  hasReached({ number }: Demand): boolean {
    if (this.#awaited.demand !== number)
      this.#awaited = { demand: number, sweep: this.#sweeps.started + (this.runtime.hasLeftovers ? 1 : 0) };
    return this.#sweeps.ended >= this.#awaited.sweep;
  }

  async #sweep(client: Client): Promise<void> {
    this.runtime.hasLeftovers = false;
    this.#sweeps.started++;
    this.#resweepAt = this.runtime.clock.now() + SWEEP_RETRY_MS;
    const hasStoppedBuilds = await valueOf<boolean>(client, GIVE_UP_BUILDS, [[...this.runtime.lanesInPieces]]);
    const drops = await valueOf<string[]>(client, UNUSED_OBJECTS);
    for (let at = 0; at < drops.length; at += DROPS_PER_TRANSACTION) {
      await transaction(client, () => client.query(drops.slice(at, at + DROPS_PER_TRANSACTION).join('; ')), BRIEFLY);
    }
    // The build of a text that has since been edited or deleted still ends in a lane that reads the logs.
    const { roster, clock } = this.runtime;
    for (const source of roster.entries(roster.busy).flatMap(({ sources }) => sources))
      if (!this.#busySources.has(source)) this.#busySources.set(source, clock.now() + SWEEP_RETRY_MS / 2);
    const unused = await valueOf<number[]>(client, UNUSED_SOURCES);
    for (const source of this.#busySources.keys()) if (!unused.includes(source)) this.#busySources.delete(source);
    for (const source of unused) await this.#release(client, source);
    // Reading every profile's dependencies is worth it only once many have gone.
    const profiles = this.runtime.roster.size;
    if (profiles <= this.#profilesSeen / 2) {
      await client.query(FORGET_DEPENDENCIES);
      this.#profilesSeen = profiles;
    }
    this.#profilesSeen = Math.max(this.#profilesSeen, profiles);
    if (this.#busySources.size === 0 && !hasStoppedBuilds) this.#resweepAt = Infinity;
  }

  /** The table's writers queue behind each attempt, and nothing is urgent, so there is only one every few seconds. */
  async #release(client: Client, source: number): Promise<void> {
    if (this.runtime.clock.now() < (this.#busySources.get(source) ?? 0)) return;
    this.#busySources.delete(source);
    await transaction(
      client,
      () =>
        client.query(`SELECT argus_private.drop_source(${source});
      DELETE FROM argus_private.source_marks WHERE source = ${source}
        AND NOT EXISTS (SELECT FROM argus_private.sources WHERE id = ${source})`),
      BRIEFLY,
    ).catch((error: unknown) => {
      this.runtime.resources.log.debug({ source, err: diagnose(error).error }, 'capture could not be stopped yet');
      this.#busySources.set(source, this.runtime.clock.now() + SWEEP_RETRY_MS / 2);
    });
  }
}
