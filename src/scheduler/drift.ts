// Notices what fires no trigger: migrations, partitions, disabled triggers, replaced views and revoked rights.
import { sql } from 'kysely';
import type { Client } from '../database/database.js';
import { diagnose, repeatOnConflict } from '../database/failures.js';
import { giveWay, lockedSources } from '../database/locks.js';
import { call, queries } from '../database/queries.js';
import type { Runtime, Service, Settings } from './runtime.js';

export interface Drift {
  readonly settings: Settings;
  readonly alertSources: readonly number[];
  readonly sources: readonly number[];
  /** The teams of streams whose tables, functions or rights have changed. */
  readonly teams: readonly number[];
  readonly objects: boolean;
}

const CHECK_MS = 500;
const IDLE_CHECK_MS = 2000;
const RETRY_MS = 250;
/** New profiles wait this long for a repair, and then go on without those that need it. */
const REPAIR_WAIT_MS = 250;
const GUARD_MS = 200;
/** Checks take at most one part in this many of the time. */
const DUTY = 50;

export async function readDrift(control: Client): Promise<Drift> {
  return (await call(control, 'drift')) as Drift;
}

export class DriftWatcher implements Service {
  /** The sources that capture argus.alerts and argus.alert_events, if profiles read them. */
  alertSources: readonly number[] = [];
  /** Until the streams take them. */
  readonly driftedTeams = new Set<number>();
  readonly #repairs = new Map<number, Promise<boolean>>();
  #checked = { at: 0, took: 0, step: 0 };
  #guardedAt = 0;
  #reconciledAt: number;

  constructor(readonly runtime: Runtime) {
    this.#reconciledAt = runtime.clock.now();
  }

  /** A repair needs a lock on the user's table, which may be long in coming. Steps go on meanwhile. */
  #repair(source: number): Promise<boolean> {
    const { slow, log } = this.runtime.resources;
    const repair =
      this.#repairs.get(source) ??
      slow
        .use((client) => call(client, 'follow_source', source))
        .then(
          () => true,
          async (error: unknown) => {
            log.warn({ source, err: diagnose(error).error }, 'capture could not be repaired yet');
            await this.runtime.clock.sleep(RETRY_MS);
            return false;
          },
        )
        .finally(() => this.#repairs.delete(source));
    this.#repairs.set(source, repair);
    return repair;
  }

  /** Queues the recomputing that the catalog's changes call for. Returns the sources that still need repair. */
  async look(): Promise<readonly number[]> {
    const { control, timeline } = this.runtime.resources;
    const at = this.runtime.clock.now();
    this.#checked = { ...this.#checked, at };
    const drift = await readDrift(control);
    this.#checked = { at, took: this.runtime.clock.now() - at, step: timeline.horizon.step };
    [this.runtime.settings, this.alertSources] = [drift.settings, drift.alertSources];
    for (const team of drift.teams) this.driftedTeams.add(team);
    if (drift.objects) await repeatOnConflict(() => call(control, 'follow_objects', null));
    return drift.sources;
  }

  /** One that is already under way may have begun before the change that the caller saw. */
  async #repairAnew(source: number): Promise<boolean> {
    await this.#repairs.get(source);
    return this.#repair(source);
  }

  /** Returns once every change that the catalog showed at the call has been queued. */
  async check(): Promise<void> {
    for (const source of await this.look()) {
      while (!(await this.#repairAnew(source))) this.runtime.ended.throwIfAborted();
    }
  }

  /**
   * Starts following what some profiles depend on.
   * That must come before they are checked and built, or a change could slip between.
   * Returns those of their sources that are locked, or whose capture is still to be repaired.
   */
  async track(ids: readonly number[]): Promise<Set<number>> {
    const {
      roster,
      resources: { slow, timeline },
    } = this.runtime;
    const sources = new Set(roster.entries(ids).flatMap((entry) => entry.sources));
    const unavailable = new Set(
      await slow.use(async (client) => {
        await queries(client)
          .insertInto('argus_private.dependencies')
          .columns(['role', 'name', 'mark'])
          .expression(
            sql`SELECT d.role, d.name, argus_private.dependency_mark(d.role, d.name)
                FROM argus_private.dependencies_of(${ids}) AS d ORDER BY 1, 2`,
          )
          .onConflict((conflict) => conflict.doNothing())
          .execute();
        return lockedSources(client, [...sources]);
      }),
    );
    for (const source of (await this.look()).filter((each) => sources.has(each) && !unavailable.has(each))) {
      const repair = this.#repairAnew(source);
      this.runtime.spawn(() => repair);
      if (!(await Promise.race([repair, this.runtime.clock.sleep(REPAIR_WAIT_MS)]))) unavailable.add(source);
    }
    await timeline.advance();
    return unavailable;
  }

  pump(): void {
    const { control, slow, fast, timeline } = this.runtime.resources;
    const { at, took, step } = this.#checked;
    if (
      this.runtime.clock.now() - at >=
      Math.max(step === timeline.horizon.step ? IDLE_CHECK_MS : CHECK_MS, Math.min(DUTY * took, 10_000))
    ) {
      this.runtime.spawn(async () => {
        for (const source of await this.look()) await this.#repair(source);
      });
    }
    if (this.runtime.clock.now() - this.#reconciledAt >= this.runtime.settings.reconcileMs) {
      this.#reconciledAt = this.runtime.clock.now();
      this.runtime.spawn(() => call(control, 'reconcile'));
    }
    if (slow.working.size + fast.working.size > 0 && this.runtime.clock.now() - this.#guardedAt >= GUARD_MS) {
      this.#guardedAt = this.runtime.clock.now();
      this.runtime.spawn(() => giveWay(control, [...slow.working, ...fast.working]));
    }
  }
}
