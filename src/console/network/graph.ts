// Turns compiled nodes and groups of profiles into what the page draws.
import { groupBy, sum } from '../../../common/collections.js';
import { conditionsOf, Description, kindOf, letter, sortNotes } from '../../../rete/explain.js';
import { Network } from '../../../rete/network/network.js';
import type { Node } from '../../../rete/network/node.js';
import type { Production } from '../../../rete/network/production.js';
import type { Note } from '../../../rete/plan/compilation.js';
import type { GraphNode, StateSize } from '../core/api.js';

/** More than this is neither readable nor quick to lay out. */
export const MAX_ROOTS = 40;
const MAX_NODES = 150;
const MAX_LINES = 20;
/** A shared filter may list the constants of thousands of profiles. */
const MAX_LINE = 300;

export interface PlannedGroup {
  readonly production: Production;
  readonly notes: readonly Note[];
  readonly profiles: number;
  /** Of some of its profiles. */
  readonly names: readonly string[];
  /** The literals of its profile, if it has only one. */
  readonly args: readonly string[] | null;
}

export interface Plans {
  readonly groups: readonly PlannedGroup[];
  readonly nodes: readonly Node[];
  /** How many profiles use each node, those in other groups than these included. */
  readonly users: Readonly<Record<string, number>>;
  readonly sizes: Readonly<Record<string, StateSize | undefined>>;
}

const profilesIn = (groups: readonly PlannedGroup[]): number => sum(groups.map(({ profiles }) => profiles));

function some(lines: readonly string[]): string[] {
  return [...new Set(lines)]
    .slice(0, MAX_LINES)
    .map((line) => (line.length > MAX_LINE ? `${line.slice(0, MAX_LINE)}…` : line));
}

/** The groups on each root that there is room for, those with the most profiles first. */
function chooseRoots(nodes: ReadonlyMap<string, Node>, groups: readonly PlannedGroup[]): PlannedGroup[][] {
  const taken = new Set<string>();
  return [...groupBy(groups, ({ production }) => production.root).values()]
    .sort((a, b) => profilesIn(b) - profilesIn(a))
    .slice(0, MAX_ROOTS)
    .filter(([{ production }]) => {
      const added = new Network(nodes, [production]).nodes.filter(({ id }) => !taken.has(id));
      if (taken.size > 0 && taken.size + added.length > MAX_NODES) return false;
      for (const { id } of added) taken.add(id);
      return true;
    });
}

function drawNode(description: Description, node: Node, { users, sizes }: Plans): GraphNode {
  const stored = description.states(node).map(({ id, reason }) => ({ reason, size: sizes[id] }));
  const isLettered = node.inputs.length > 1 && node.op !== 'union';
  const inputs = isLettered
    ? node.inputs.map(
        (id, i) =>
          `${letter(i)} is the ${kindOf(description.network.node(id))} ` +
          `with ${description.network.node(id).labels.join(', ')}`,
      )
    : [];
  return {
    id: node.id,
    role: node.op === 'source' ? 'table' : stored.length > 0 ? 'stored' : 'step',
    title: kindOf(node),
    inputs: [...new Set(node.inputs)],
    details: [...some(description.details(node)), ...some(inputs)],
    inferred: [],
    rules: [],
    stored,
    estimate: Math.round(node.rows),
    profiles: users[node.id],
    names: [],
  };
}

function drawProfiles(groups: readonly PlannedGroup[]): GraphNode {
  const [
    {
      production: { root },
    },
  ] = groups;
  const [profiles, names] = [profilesIn(groups), groups.flatMap((group) => group.names).slice(0, MAX_LINES)];
  const { inferred, other } = sortNotes(groups.flatMap(({ notes }) => notes));
  return {
    id: `profiles-${root}`,
    role: 'profiles',
    title: profiles === 1 ? names[0] : `${profiles.toLocaleString('en')} profiles`,
    inputs: [root],
    details: some(
      groups
        .slice(0, MAX_LINES)
        .flatMap(({ production, args }) => [
          ...production.filters.flatMap((filter) => conditionsOf(filter, filter.args)),
          ...conditionsOf(production, args ?? undefined),
        ]),
    ),
    inferred: some(inferred),
    rules: some(other),
    stored: [],
    estimate: 0,
    profiles,
    names,
  };
}

export function drawPlans(plans: Plans): { nodes: GraphNode[]; drawn: number } {
  const available = new Map(plans.nodes.map((node) => [node.id, node]));
  const roots = chooseRoots(available, plans.groups);
  const description = new Description(
    new Network(
      available,
      roots.flat().map(({ production }) => production),
    ),
  );
  return {
    nodes: [...description.network.nodes.map((node) => drawNode(description, node, plans)), ...roots.map(drawProfiles)],
    drawn: profilesIn(roots.flat()),
  };
}
