// Finds the profiles that are better served together, whatever their shapes, and plans them as families.
import { randomUUID } from 'node:crypto';
import { groupBy } from '../../common/collections.js';
import { digest } from '../../common/text.js';
import { parameterize } from '../../rete/analysis/shape.js';
import { compile } from '../../rete/compile.js';
import { Inseparable, Unsupported } from '../../rete/core/errors.js';
import type { RuleName } from '../../rete/core/rules.js';
import { type Anatomy, dissect } from '../../rete/family/anatomy.js';
import { compileFamily } from '../../rete/family/compile.js';
import { contextKey, type Definition } from '../catalog/definitions.js';
import type { Client } from '../database/database.js';
import type { GroupPlan } from '../work/lanes/plan.js';
import type { Planner } from './planner.js';

/** Sharing costs about as much as this many plans of their own. */
export const MIN_PLANS = 5;
/** A shape with this many members keeps its own plan, unless that would pair each row with each member's constants. */
export const TEMPLATE_MEMBERS = 64;

export interface Kin {
  readonly profile: Definition;
  readonly anatomy: Anatomy;
  /** Equal for those that can be one family. */
  readonly signature: string;
  /** Equal for those that would cost no more than one of them does, without a family. */
  readonly plan: string;
}

function unlessUnsupported(error: unknown): undefined {
  if (error instanceof Unsupported || error instanceof Inseparable) return undefined;
  throw error;
}

export class Families {
  constructor(readonly planner: Planner) {}

  get #disabled(): ReadonlySet<RuleName> {
    return this.planner.runtime.resources.disabled;
  }

  async #dissect(client: Client, { definition, columns, key, context }: Definition): Promise<Anatomy | undefined> {
    const request = { template: parameterize(definition, []), columns, key, disabled: this.#disabled };
    return this.planner
      .factsFor(context)
      .compile(client, (facts) => dissect(facts, request))
      .catch(unlessUnsupported);
  }

  /** Whether the plan of a shape would do work for each member, going by a few of them. */
  async #growsWithMembers(client: Client, alike: readonly Definition[]): Promise<boolean> {
    const [{ definition, columns, key, context }] = alike;
    const sample = alike.slice(0, 2 * MIN_PLANS).map(({ literals }) => literals);
    const template = parameterize(definition, sample);
    const request = { template, members: sample.length, columns, key, disabled: this.#disabled, stored: [], name: '' };
    const compiled = await this.planner
      .factsFor(context)
      .compile(client, (facts) => compile(facts, request))
      .catch(unlessUnsupported);
    return this.#disabled.has('share-constants') || !compiled || compiled.joinsConstants;
  }

  async #kinOfShape(client: Client, alike: readonly Definition[], takesTemplates: boolean): Promise<Kin[]> {
    const kin: Kin[] = [];
    let grows: boolean | undefined;
    for (const profile of alike) {
      const anatomy = profile.opaque ? undefined : await this.#dissect(client, profile);
      // The first few of a shape speak for the rest.
      if (!anatomy && kin.length === 0) break;
      if (kin.length === 4 * MIN_PLANS && new Set(kin.map(({ signature }) => signature)).size === kin.length) break;
      grows ??= alike.length > 1 && (await this.#growsWithMembers(client, alike));
      if (!grows && !takesTemplates && alike.length >= TEMPLATE_MEMBERS) break;
      if (!anatomy) continue;
      const signature = digest([anatomy.signature, contextKey(profile.context)]);
      kin.push({ profile, anatomy, signature, plan: grows ? String(profile.id) : profile.shape });
    }
    return kin;
  }

  /** Those of some profiles that could be in a family. */
  async kinAmong(client: Client, profiles: readonly Definition[], takesTemplates = false): Promise<Kin[]> {
    const kin: Kin[][] = [];
    for (const alike of groupBy(profiles, ({ shape }) => shape).values())
      kin.push(await this.#kinOfShape(client, alike, takesTemplates));
    return kin.flat();
  }

  /** A plan for each member, to be built together. With `areRunning`, they move to it and keep their alerts. */
  async plan(client: Client, kin: readonly Kin[], areRunning: boolean): Promise<GroupPlan[] | undefined> {
    const [{ profile: first, signature }] = kin;
    const anatomies = kin.map(({ anatomy }) => anatomy);
    const family = { name: randomUUID(), signature, breaksTies: anatomies[0].breaksTies };
    const results = await this.planner
      .factsFor(first.context)
      .compile(client, (facts) => compileFamily(facts, anatomies, this.#disabled, family.name))
      .catch(unlessUnsupported);
    return results?.map((compiled, i) => {
      const { profile } = kin[i];
      const group = this.planner.runtime.roster.get(profile.id)?.group ?? null;
      return {
        id: digest(compiled.production),
        shape: profile.shape,
        family,
        compiled,
        newcomers: areRunning ? [] : [{ ...profile, index: 0 }],
        movers: areRunning ? [{ id: profile.id, index: 0, version: profile.version, group }] : [],
      };
    });
  }

  /** The families among some new profiles. */
  async form(client: Client, profiles: readonly Definition[]): Promise<GroupPlan[][]> {
    if (profiles.length < MIN_PLANS) return [];
    const families: GroupPlan[][] = [];
    for (const kin of groupBy(await this.kinAmong(client, profiles), ({ signature }) => signature).values()) {
      const plans = new Set(kin.map(({ plan }) => plan)).size >= MIN_PLANS && (await this.plan(client, kin, false));
      if (plans) families.push(plans);
    }
    return families;
  }
}
