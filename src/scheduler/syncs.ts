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

/** Serves the tickets that `argus.sync` draws, all that are waiting at once. */
export class Syncs implements Service {
  isServing = false;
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
      await this.catchUp();
      await control.query({ name: 'served', text: `SELECT setval('argus_private.sync_done', $1)`, values: [asked] });
      [this.#served, this.isServing] = [asked, false];
    });
  }

  /** Returns when everything committed before the call has been processed. */
  async catchUp(): Promise<void> {
    const { runtime, driftWatcher } = this;
    const { timeline } = runtime.resources;
    await driftWatcher.check();
    let { feedback } = runtime;
    await timeline.advance();
    for (let round = 1; round <= MAX_ROUNDS; round++) {
      const demand = { ...timeline.horizon, number: runtime.demand.number + 1 };
      runtime.demand = demand;
      runtime.changed();
      await runtime.until(() => runtime.services.every((service) => service.hasReached?.(demand) ?? true));
      const wasFed = runtime.feedback !== feedback;
      if (!wasFed && driftWatcher.alertSources.length === 0) return;
      feedback = runtime.feedback;
      await timeline.advance();
      if (!wasFed && !timeline.changedSince(driftWatcher.alertSources, demand.step)) return;
      // Under steady writes there are always new alerts and outputs.
      if (round > 1 && round > (await valueOf<number>(runtime.resources.control, LONGEST_CHAIN))) return;
    }
  }
}
