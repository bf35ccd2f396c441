// Applies edits to the profiles that are in no lane or feed. Those apply their own, when they reach their steps.
import type { Client } from '../database/database.js';
import { diagnose } from '../database/failures.js';
import type { Revision } from '../log/timeline.js';
import { Chore } from './chore.js';
import { applyEdits } from './lifecycle.js';
import type { Runtime, Service } from './runtime.js';
import type { Demand } from './worker.js';

const RETRY_MS = 200;

export class Edits implements Service {
  readonly #chore: Chore;

  constructor(readonly runtime: Runtime) {
    this.#chore = new Chore(runtime);
  }

  /** A request to check a profile again has no step. */
  get stepsInUse(): number[] {
    return this.runtime.resources.timeline.revisions.map(({ step }) => step || Infinity);
  }

  hasReached(demand: Demand): boolean {
    return this.runtime.resources.timeline.revisions.every(({ step }) => step > demand.step);
  }

  pump(): void {
    const { roster } = this.runtime;
    const { timeline, slow } = this.runtime.resources;
    if (!this.#chore.isDue) return;
    const isFree = (id: number): boolean =>
      !roster.busy.has(id) && (roster.get(id)?.lane ?? roster.get(id)?.feed ?? null) === null;
    const due = timeline.revisions.filter(({ subject }) => isFree(subject));
    if (due.length === 0) return;
    const ids = [...new Set(due.map(({ subject }) => subject))];
    this.#chore.start(async () => {
      const areApplied = await roster.claiming(ids, () => slow.use((client) => this.#apply(client, ids, due)));
      return areApplied ? 0 : RETRY_MS;
    });
  }

  /**
   * An edit may be refused, say by a user's trigger on the alerts.
   * It is singled out by halves, so that the others go through.
   */
  async #apply(client: Client, ids: readonly number[], due: readonly Revision[]): Promise<boolean> {
    const { roster } = this.runtime;
    const { timeline, log } = this.runtime.resources;
    const wanted = new Set(ids);
    const edits = due.filter(({ subject }) => wanted.has(subject));
    try {
      await applyEdits(client, edits);
    } catch (error) {
      if (diagnose(error).kind === 'passing') return false;
      if (ids.length > 1) {
        const first = await this.#apply(client, ids.slice(0, ids.length >> 1), edits);
        return (await this.#apply(client, ids.slice(ids.length >> 1), edits)) && first;
      }
      log.error(
        { profile: roster.namesOf(ids)[0], err: error },
        'an edit could not be applied, and will be tried again',
      );
      return false;
    }
    await roster.reload(client, ids);
    timeline.applied(edits);
    this.runtime.hasLeftovers ||= ids.some((id) => roster.get(id)?.fresh !== true);
    return true;
  }
}
