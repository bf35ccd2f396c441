// Compiles profiles of one shape, together with those already running that they are to share a plan with.
import { groupBy, remember, sortBy } from '../../common/collections.js';
import { digest } from '../../common/text.js';
import { parameterize } from '../../rete/analysis/shape.js';
import { compile, type Compiled } from '../../rete/compile.js';
import { Inseparable, Unsupported } from '../../rete/core/errors.js';
import { Network } from '../../rete/network/network.js';
import { contextKey, type Definition, loadDefinitions } from '../catalog/definitions.js';
import { KnownFacts } from '../catalog/facts.js';
import type { Client, Context } from '../database/database.js';
import { isWorthMerging } from '../scheduler/merging.js';
import type { Runtime } from '../scheduler/runtime.js';
import type { Lane } from '../work/lanes/lane.js';
import { lanesOf } from '../work/lanes/lanes.js';
import type { GroupPlan } from '../work/lanes/plan.js';

export interface Refusal {
  readonly reason: string;
  readonly profiles: readonly Definition[];
}

export function isPlainFilter({ nodes }: Compiled): boolean {
  return nodes.every(({ op }) => op === 'source');
}

/** It remembers what it has learnt from the catalog, so it is used for one round of planning. */
export class Planner {
  readonly #facts = new Map<string, KnownFacts>();

  constructor(readonly runtime: Runtime) {}

  factsFor(context: Context): KnownFacts {
    return remember(this.#facts, contextKey(context), () => new KnownFacts(context, this.runtime.builtInFacts));
  }

  async #compile(
    client: Client,
    all: readonly Definition[],
    isNew: (profile: Definition) => boolean,
    home?: Lane,
  ): Promise<(GroupPlan | Refusal)[]> {
    const {
      roster,
      resources: { disabled },
    } = this.runtime;
    const [{ definition, columns, key, context, shape, id }] = all;
    const stored = lanesOf(this.runtime)
      .filter((lane) => contextKey(lane.context) === contextKey(context))
      .flatMap(({ layout: { network } }) =>
        network.nodes.filter((node) => node.op === 'select').filter((node) => network.memoriesOn(node.id).length > 0),
      );
    const template = parameterize(
      definition,
      all.map(({ literals }) => literals),
    );
    const request = { template, members: all.length, columns, key, disabled, stored, name: String(id) };
    try {
      const compiled = await this.factsFor(context).compile(client, (facts) => compile(facts, request));
      const members = all.map((profile, index) => ({ ...profile, index }));
      const movers = members
        .filter((member) => !isNew(member))
        .map(({ id, index, version }) => ({ id, index, version, group: roster.get(id)?.group ?? null }));
      return [
        {
          id: digest(compiled.production),
          shape,
          compiled,
          newcomers: members.filter(isNew),
          movers,
          home: movers.length > 0 ? home : undefined,
        },
      ];
    } catch (error) {
      if (error instanceof Unsupported) return [{ reason: error.message, profiles: all.filter(isNew) }];
      if (!(error instanceof Inseparable)) throw error;
      const plans = [];
      const alike = groupBy(all.keys(), (member) =>
        JSON.stringify(error.params.map((param) => template.vectors.at(param)?.[member] ?? member)),
      );
      for (const members of alike.values()) {
        const some = members.map((member) => all[member]);
        if (some.some(isNew)) plans.push(await this.#compile(client, some, isNew, home));
      }
      return plans.flat();
    }
  }

  /**
   * The running profiles of a shape that `count` new ones should be planned with. Plain filters have no plan to share.
   */
  #absorbed(shape: string, count: number): { home?: Lane; ids: number[] } {
    const { roster } = this.runtime;
    const options = lanesOf(this.runtime)
      .filter(({ isApart }) => !isApart)
      .map((home) => {
        const groups = home.layout.groups.filter(
          (group) =>
            group.shape === shape && !group.family && home.layout.network.node(group.production.root).op !== 'source',
        );
        const ids: number[] = [];
        for (const members of sortBy(
          groups.map(({ id }) => roster.membersOf(home.id, [id])),
          ({ length }) => length,
        )) {
          if (isWorthMerging(members.length, count + ids.length)) for (const id of members) ids.push(id);
        }
        return { home, ids };
      });
    return sortBy(options, ({ ids }) => -ids.length).at(0) ?? { ids: [] };
  }

  /** With `alone`, the profiles share a plan with no running ones. */
  async plan(client: Client, profiles: readonly Definition[], alone: boolean): Promise<(GroupPlan | Refusal)[]> {
    const [{ shape, opaque }] = profiles;
    if (opaque) return [{ reason: opaque, profiles }];
    const ids = new Set(profiles.map(({ id }) => id));
    const isNew = (profile: Definition): boolean => ids.has(profile.id);
    if (this.runtime.resources.disabled.has('share-constants')) {
      const plans = [];
      for (const profile of profiles) plans.push(...(await this.#compile(client, [profile], isNew)));
      return plans;
    }
    const { home, ids: running } = alone ? { home: undefined, ids: [] } : this.#absorbed(shape, profiles.length);
    const movers =
      running.length > 0 ? (await loadDefinitions(client, running)).filter((profile) => profile.shape === shape) : [];
    return this.#compile(client, [...profiles, ...movers], isNew, home);
  }

  /** New plans for a running group, if today's statistics would have it searched or stored differently. */
  async replan(client: Client, home: Lane, group: string): Promise<GroupPlan[]> {
    // The lane may lose the group while it is compiled again.
    const { layout } = home;
    const current = layout.parts.group.get(group);
    if (current?.family) return [];
    const members = await loadDefinitions(client, this.runtime.roster.membersOf(home.id, [group]));
    if (!current || members.length === 0) return [];
    const strategy = (network: Network): string =>
      JSON.stringify(
        network.nodes
          .flatMap((node) =>
            node.op === 'select' && node.inputs.length > 1
              ? node.paths.map(({ start, probes }) =>
                  [node.id, start, probes.map(({ input, memory }) => [input, memory?.id])].join(),
                )
              : [],
          )
          .sort(),
      );
    const plans = (
      await this.#compile(
        client,
        members.filter(({ shape }) => shape === members[0].shape),
        () => false,
        home,
      )
    ).filter((plan) => 'compiled' in plan);
    return plans.filter(
      ({ compiled: { nodes, production } }) =>
        strategy(new Network(new Map(nodes.map((node) => [node.id, node])), [production])) !==
        strategy(layout.networkOf(current)),
    );
  }
}
