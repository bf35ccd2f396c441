// Applies edits to the profiles that are in no lane or feed. Those apply their own, when they reach their steps.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../database/database.js';
import { diagnose } from '../database/failures.js';
import type { Revision } from '../log/timeline.js';
import type { Demand, Runtime, Worker } from './runtime.js';

const RETRY_MS = 200;

export class Reviser implements Worker {
  #isWorking = false;

  constructor(readonly runtime: Runtime) {}

  hasReached(demand: Demand): boolean {
    return this.runtime.resources.timeline.revisions.every(({ step }) => step > demand.step);
  }

  pump(): void {
    const {
      roster,
      resources: { timeline, slow },
    } = this.runtime;
    const due = this.#isWorking
      ? []
      : timeline.revisions.filter(
          ({ profile }) =>
            !roster.busy.has(profile) && (roster.get(profile)?.lane ?? roster.get(profile)?.feed ?? null) === null,
        );
    if (due.length === 0) return;
    const ids = [...new Set(due.map(({ profile }) => profile))];
    this.#isWorking = true;
    this.runtime.spawn(async () => {
      if (!(await roster.claiming(ids, () => slow.use((client) => this.#apply(client, ids, due)))))
        await sleep(RETRY_MS);
      this.#isWorking = false;
    });
  }

  /** An edit that cannot be applied, say because a user's trigger on the alerts objects, is singled out by halves and tried again. */
  async #apply(client: Client, ids: readonly number[], due: readonly Revision[]): Promise<boolean> {
    const {
      roster,
      resources: { timeline, log },
    } = this.runtime;
    const wanted = new Set(ids);
    const revisions = due.filter(({ profile }) => wanted.has(profile));
    try {
      await client.query('SELECT argus_private.apply_revisions($1)', [revisions.map(({ id }) => id)]);
    } catch (error) {
      if (diagnose(error).kind === 'passing') return false;
      if (ids.length > 1)
        return [
          await this.#apply(client, ids.slice(0, ids.length >> 1), revisions),
          await this.#apply(client, ids.slice(ids.length >> 1), revisions),
        ].every(Boolean);
      log.error({ profile: ids[0], err: error }, 'an edit could not be applied, and will be tried again');
      return false;
    }
    await roster.reload(client, ids);
    timeline.applied(revisions);
    this.runtime.hasLeftovers ||= ids.some((id) => roster.get(id)?.fresh !== true);
    return true;
  }
}
