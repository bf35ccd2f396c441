// Deletes the log rows that every reader has passed. Where a pin needs them, it keeps their net effect instead.
import { logTable } from '../../rete/delta/source.js';
import { type Client, FIXED_PLANS, setLocal, transaction } from '../database/database.js';
import { call } from '../database/queries.js';
import type { Pin, Step } from '../log/timeline.js';
import type { Runtime } from '../scheduler/runtime.js';

const STEPS_PER_TRIM = 2000;
/** Writers then fill pages that are in memory already, which costs them far less than extending the log. */
const ROWS_PER_VACUUM = 10_000;
const UNDEFINED_TABLE = '42P01';
const BEGIN = `BEGIN; ${setLocal(FIXED_PLANS)}`;

interface Folded {
  /** How many rows each source's log has lost. */
  readonly deleted: Record<string, number>;
  readonly steps: Step[];
}

/** The earliest step at which each source is pinned. */
function earliestPins(pins: readonly Pin[]): Map<number, number> {
  const earliest = new Map<number, number>();
  for (const { step, sources } of pins)
    for (const source of sources) earliest.set(source, Math.min(step, earliest.get(source) ?? step));
  return earliest;
}

function sourcesWithGaps(steps: readonly Step[]): number[] {
  const gaps = steps.flatMap(({ batches }) => batches.filter(({ gap }) => gap === 'g'));
  return [...new Set(gaps.map(({ source }) => source))];
}

/** Returns false if a log was dropped under the work, as its source was released. The next trim passes it by. */
async function unlessReleased(work: Promise<unknown>): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    if ((error as { code?: string }).code !== UNDEFINED_TABLE) throw error;
    return false;
  }
}

export class Trimmer {
  /** For each source, the rows deleted since its log was last vacuumed. */
  readonly #deleted = new Map<number, number>();

  /** The steps that the last trim left. */
  #folded: readonly Step[] = [];

  constructor(readonly runtime: Runtime) {}

  async trim(client: Client): Promise<void> {
    const { services, resources } = this.runtime;
    const { timeline, log } = resources;
    const inUse = services.flatMap(({ stepsInUse }) => stepsInUse ?? []);
    const least = inUse.reduce((a, b) => Math.min(a, b), timeline.horizon.step);
    const pins = services.flatMap((service) => service.pins ?? []).filter(({ step }) => step < least);
    const pinned = new Set(pins.map(({ step }) => step));
    const passed = timeline
      .between(-1, least)
      .filter(({ step }) => !pinned.has(step - 1))
      .slice(0, STEPS_PER_TRIM);
    const upto = passed.at(-1)?.step;
    if (upto === undefined) return;
    const gaps = sourcesWithGaps(passed.filter((step) => !this.#folded.includes(step)));
    const trimming = this.#trimUpto(client, upto, pins);
    if (pins.length > 0) timeline.folding = trimming.catch(() => undefined);
    if (!(await unlessReleased(trimming))) return;

    if (gaps.length > 0)
      log.warn({ sources: gaps }, 'some changes were not captured; the profiles on those tables were recomputed');
    for (const [source, rows] of this.#deleted) {
      if (rows < ROWS_PER_VACUUM) continue;
      this.#deleted.delete(source);
      await unlessReleased(client.query(`VACUUM (SKIP_LOCKED) ${logTable(source)}, argus_private.changes`));
    }
  }

  async #trimUpto(client: Client, upto: number, pins: readonly Pin[]): Promise<void> {
    const { timeline } = this.runtime.resources;
    const earliest = earliestPins(pins);
    const sources = new Set(timeline.between(-1, upto).flatMap(({ batches }) => batches.map(({ source }) => source)));
    for (const source of sources) {
      const last = Math.min(upto, earliest.get(source) ?? upto);
      this.#count(source, await transaction(client, () => call(client, 'trim_log', source, last), BEGIN));
    }
    const [starts, pinned] = [
      [...new Set(pins.map(({ step }) => step))],
      [...sources].filter((id) => earliest.has(id)),
    ];
    const fold = (): Promise<unknown> => call(client, 'fold_steps', starts, pinned, upto);
    const { deleted, steps } = (await transaction(client, fold, BEGIN)) as Folded;
    timeline.replace(upto, steps);
    this.#folded = steps;
    for (const [source, rows] of Object.entries(deleted)) this.#count(Number(source), rows);
  }

  #count(source: number, rows: number): void {
    this.#deleted.set(source, (this.#deleted.get(source) ?? 0) + rows);
  }
}
