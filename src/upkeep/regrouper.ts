// A new profile gets a plan of its own, so that it is live at once and disturbs no other. Once enough profiles with one
// skeleton have come in that way, their family is planned again with them, and built beside the running plans.
import { remember } from '../../common/collections.js';
import { digest } from '../../common/text.js';
import { Families, MIN_PLANS, TEMPLATE_MEMBERS } from '../admission/families.js';
import type { Planner } from '../admission/planner.js';
import { loadDefinitions } from '../catalog/definitions.js';
import type { Client, Context } from '../database/database.js';
import type { Runtime } from '../scheduler/runtime.js';
import { lanesOf } from '../work/lanes/lanes.js';
import type { GroupPlan } from '../work/lanes/plan.js';
import { Attempts } from './attempts.js';

/** A family is planned again when one of its tables has grown this many times over. */
const GROWTH = 16;

/** The running profiles that have one skeleton. */
interface Relatives {
  readonly context: Context;
  readonly ids: number[];
  readonly families: Set<string>;
  /** Of those that are in no family. */
  readonly plans: Set<string>;
  /** The rows of each table when a family was planned. */
  readonly tables: Map<string, number>;
}

export class Regrouper {
  /** By a profile's id and version. Null if it can be in no family. */
  #signatures = new Map<string, string | null>();
  readonly #attempts: Attempts;

  constructor(readonly runtime: Runtime) {
    this.#attempts = new Attempts(runtime.clock);
  }

  #keyOf(id: number): string {
    return `${id} ${this.runtime.roster.get(id)?.version}`;
  }

  async #relatives(client: Client, families: Families): Promise<Map<string, Relatives>> {
    const found = new Map<string, Relatives>();
    const add = (signature: string, context: Context, ids: readonly number[]): Relatives => {
      const make = (): Relatives => ({ context, ids: [], families: new Set(), plans: new Set(), tables: new Map() });
      const relatives = remember(found, signature, make);
      for (const id of ids) relatives.ids.push(id);
      return relatives;
    };
    const loose: { id: number; key: string; context: Context; plan: string }[] = [];
    for (const { id: lane, layout, context } of lanesOf(this.runtime).filter(({ isApart }) => !isApart)) {
      for (const group of layout.groups) {
        const { family, production, joinsConstants, shape } = group;
        if (layout.network.node(production.root).op === 'source' || family?.breaksTies) continue;
        const ids = this.runtime.roster.membersOf(lane, [group.id]);
        if (family) {
          const relatives = add(family.signature, context, ids);
          relatives.families.add(family.name);
          for (const { table, rows } of layout.networkOf(group).sources) relatives.tables.set(table, rows);
        } else if (joinsConstants || ids.length < TEMPLATE_MEMBERS) {
          for (const id of ids)
            loose.push({ id, key: this.#keyOf(id), context, plan: joinsConstants ? String(id) : shape });
        }
      }
    }
    if (loose.length < MIN_PLANS) return found;

    const unknown = loose.filter(({ key }) => !this.#signatures.has(key)).map(({ id }) => id);
    this.#signatures = new Map(loose.map(({ key }) => [key, this.#signatures.get(key) ?? null]));
    const kin = unknown.length > 0 ? await families.kinAmong(client, await loadDefinitions(client, unknown), true) : [];
    for (const { profile, signature, anatomy } of kin)
      if (!anatomy.breaksTies) this.#signatures.set(`${profile.id} ${profile.version}`, signature);
    for (const { id, key, context, plan } of loose) {
      const signature = this.#signatures.get(key);
      if (signature) add(signature, context, [id]).plans.add(plan);
    }
    return found;
  }

  async #hasGrown(client: Client, planner: Planner, { tables, context }: Relatives): Promise<boolean> {
    return planner
      .factsFor(context)
      .compile(client, (facts) =>
        [...tables].some(([table, rows]) => facts.rows(`SELECT FROM ${table}`) > GROWTH * rows),
      );
  }

  /** The new plans of the families that are due. `changed` says whether any table's statistics have. */
  async *due(
    client: Client,
    planner: Planner,
    changed: boolean,
  ): AsyncGenerator<{ plans: GroupPlan[]; context: Context }> {
    const { roster } = this.runtime;
    const families = new Families(planner);
    const all = await this.#relatives(client, families);
    this.#attempts.keepOnly(all);
    for (const [signature, relatives] of all) {
      const { ids, context } = relatives;
      const grouping = digest(ids.map((id) => [id, roster.get(id)?.group]));
      const isRetryDue = this.#attempts.isRetryDue(signature, grouping);
      if (ids.length < MIN_PLANS || isRetryDue === false) continue;
      const isScattered = relatives.plans.size >= MIN_PLANS || relatives.families.size > 1;
      if (!isScattered && !((changed || isRetryDue) && (await this.#hasGrown(client, planner, relatives)))) continue;
      // It counts as an attempt even if planning throws.
      this.#attempts.note(signature, grouping);
      const kin = await families.kinAmong(client, await loadDefinitions(client, ids), true);
      const alike = kin.filter((each) => each.signature === kin[0].signature);
      const plans = alike.length >= MIN_PLANS ? await families.plan(client, alike, true) : undefined;
      if (plans) yield { plans, context };
      else this.#attempts.giveUp(signature);
    }
  }
}
