import { valueOf } from '../database/database.js';
import type { DriftWatcher } from './drift.js';
import type { Runtime, Service } from './runtime.js';

/**
 * Alerts and streams' outputs are changes too when something reads them. No chain of such readers is longer than this.
 */
const LONGEST_CHAIN = `
  SELECT count(*)::integer FROM (
    SELECT FROM argus.profiles WHERE analysis -> 'relations' ?| '{argus.alerts, argus.alert_events}'
    UNION ALL
    SELECT FROM argus_private.stream_runs r JOIN argus_private.sources s ON s.relation = r.output
    UNION ALL
    SELECT FROM argus_private.stream_runs WHERE leads IN ('argus.alerts', 'argus.alert_events')) AS links`;
const MAX_ROUNDS = 64;

const SERVE = `
  SELECT setval('argus_private.sync_done', $1) WHERE $2 OR NOT EXISTS (SELECT FROM argus_private.queued)`;

/** Serves the tickets that `argus.sync` draws, all that are waiting at once. */
export class Syncs implements Service {
  isServing = false;
  onServed = (): void => undefined;
  #served = 0;

  constructor(
    readonly runtime: Runtime,
    readonly driftWatcher: DriftWatcher,
  ) {}

  pump(): void {
    const {
      control,
      timeline: { asked },
    } = this.runtime.resources;
    if (this.isServing || asked <= this.#served) return;
    this.isServing = true;
    this.runtime.spawn(async () => {
      let awaitsFloods: boolean;
      do awaitsFloods = await this.#catchUp();
      while ((await control.query({ name: 'served', text: SERVE, values: [asked, awaitsFloods] })).rowCount === 0);
      [this.#served, this.isServing] = [asked, false];
      this.onServed();
    });
  }

  /** Returns when everything committed before the call has been processed: true if that includes floods. */
  async #catchUp(): Promise<boolean> {
    const { runtime, driftWatcher } = this;
    const { timeline } = runtime.resources;
    await driftWatcher.check();
    let { feedback } = runtime;
    await timeline.advance();
    const awaitsFloods = timeline.hasQueues || driftWatcher.alertSources.length > 0;
    for (let round = 1; round <= MAX_ROUNDS; round++) {
      const demand = { ...timeline.horizon, number: runtime.demand.number + 1, awaitsFloods };
      runtime.demand = demand;
      runtime.changed();
      await runtime.until(() => runtime.services.every((service) => service.hasReached?.(demand) ?? true));
      const wasFed = runtime.feedback !== feedback;
      if (!wasFed && driftWatcher.alertSources.length === 0) break;
      feedback = runtime.feedback;
      await timeline.advance();
      if (!wasFed && !timeline.changedSince(driftWatcher.alertSources, demand.step)) break;
      // Under steady writes there are always new alerts and outputs.
      if (round > 1 && round > (await valueOf<number>(runtime.resources.control, LONGEST_CHAIN))) break;
    }
    return awaitsFloods;
  }
}
