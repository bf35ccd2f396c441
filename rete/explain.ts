// Describes a profile's part of the network for people.
import { split } from '../common/collections.js';
import { unqualified } from '../common/text.js';
import { constant, type Expr } from './expr/expr.js';
import { readable } from './expr/print.js';
import type { Network } from './network/network.js';
import { inputOf, type Node, OWN, positionOf, reference } from './network/node.js';
import type { Selection } from './network/production.js';
import type { Note } from './plan/compilation.js';
import type { Cut, Sort } from './plan/plan.js';

const MAX_LINE = 200;

export interface Annotations {
  readonly notes: readonly Note[];
  /** The profile's own literals. */
  readonly args: readonly string[];
  /** How many other profiles use a node. */
  others(node: string): number;
  /** Where a state is kept, if that is to be shown. */
  table(state: string): string | undefined;
}

export function nodeNames({ nodes }: Network): Map<string, string> {
  return new Map(nodes.map(({ id }, i) => [id, `n${i + 1}`]));
}

export function letter(input: number): string {
  return input < 26 ? String.fromCharCode(97 + input) : `a${input}`;
}

export function kindOf(node: Node): string {
  switch (node.op) {
    case 'source':
      return `table ${node.table}`;
    case 'select':
      if (node.inputs.length === 0) return 'one row';
      return node.inputs.length > 1 ? 'join' : node.where.length > 0 ? 'filter' : 'columns';
    case 'crossing':
      return 'moving comparison';
    default:
      return node.op;
  }
}

function listed(title: string, items: readonly string[]): string[] {
  return items.length > 0 ? [`${title} ${items.join(', ')}`] : [];
}

/** Nodes are shared, so the aliases in their labels are those of whichever profile came first, and are left out. */
export class Description {
  constructor(readonly network: Network) {}

  /** With several inputs, a column is written after its input's letter. */
  show(inputs: readonly string[], expr: Expr): string {
    return readable(expr, (id) => {
      if (inputOf(id) === OWN) return `value${positionOf(id) + 1}`;
      const input = this.network.node(inputs[inputOf(id)]);
      const label = unqualified(input.labels[positionOf(id)]);
      if (inputs.length === 1 || input.op === 'clock') return label;
      return `${letter(inputOf(id))}.${/^[^(]* /.test(label) ? `(${label})` : label}`;
    });
  }

  details(node: Node): string[] {
    const show = (expr: Expr): string => this.show(node.inputs, expr);
    const labels = node.labels.map(unqualified);
    const order = (sorts: readonly Sort[]): string[] =>
      listed(
        'order by',
        sorts.map(({ value, descending }) => `${show(value)}${descending ? ' DESC' : ''}`),
      );
    const partition = (positions: readonly number[]): string[] =>
      listed(
        'for each',
        positions.map((at) => show(reference(0, at))),
      );
    const cut = ({ order: sorts, count, offset, ties }: Cut): string[] => [
      ...order(sorts),
      `takes ${count === null ? 'all' : `the first ${count}`}` +
        (offset > 0 ? ` after ${offset}` : '') +
        (ties ? ', with ties' : ''),
    ];
    switch (node.op) {
      case 'select': {
        const searches = node.paths.map(
          ({ start, probes }) =>
            `a change in ${letter(start)} searches ${probes.map(({ input }) => letter(input)).join(', then ')}`,
        );
        return [
          ...node.where.map((condition) => `where ${show(condition)}`),
          ...(node.inputs.length > 1 ? searches.sort() : listed('keeps', labels)),
        ];
      }
      case 'aggregate': {
        const results = (recomputed: boolean): string[] =>
          labels.slice(node.keys.length).filter((_, i) => (node.results[i].kind === 'other') === recomputed);
        return [
          ...listed('group by', labels.slice(0, node.keys.length)),
          ...listed('keeps running', results(false)),
          ...listed('recomputes for changed groups', results(true)),
        ];
      }
      case 'window': {
        const reach = 'span' in node.reach ? 'only the rows near a change' : 'changed partitions';
        return [
          ...partition(node.partition),
          ...order(node.order),
          ...listed('computes', node.calls.map(show)),
          `recomputes ${reach}`,
        ];
      }
      case 'limit':
        return [...partition(node.partition), ...cut(node.cut)];
      case 'lookup': {
        const { take, on } = node;
        const taken =
          take === 'all'
            ? ['takes every match, or NULLs']
            : take === 'aggregate'
              ? ['aggregates the matches']
              : cut(take);
        return [
          'finds the rows of b for each row of a',
          ...on.map((condition) => `where ${show(condition)}`),
          ...taken,
        ];
      }
      case 'crossing':
        return [
          `tests ${show(node.test)}`,
          'revisits only the rows that b has moved past',
          ...(node.memory.expires ? ['forgets the rows that the clock has left behind'] : []),
        ];
      case 'expand':
        return [`adds the rows of ${show(node.from).slice(0, MAX_LINE)}`];
      case 'match':
        return [
          'gives each row once for each filter that it passes, found by the predicate index',
          ...listed('keeps', labels),
        ];
      case 'gate':
        return [
          `lets a group through once it has ${node.enough} rows`,
          ...(node.test.kind === 'call' && node.test.args.length > 0 ? [`or once ${show(node.test)}`] : []),
        ];
      case 'expiry':
        return [`lets a row go when now() reaches ${labels[node.at]}`];
      case 'clock':
        return labels;
      default:
        return [];
    }
  }

  /** A node's tables, and why each is kept. */
  states(node: Node): { id: string; reason: string }[] {
    return [
      ...(node.op === 'aggregate' ? [{ id: node.id, reason: 'a row for each group' }] : []),
      ...(node.op === 'expiry' ? [{ id: node.id, reason: 'its rows, by the second in which they go' }] : []),
      ...this.network.memoriesOn(node.id),
    ];
  }
}

/** What is tested for a profile. With no arguments, its literals are left as parameters. */
export function conditionsOf({ shown }: Selection, args?: readonly string[]): string[] {
  const fillIn = (whole: string, number: string | undefined): string =>
    number && args ? readable(constant(args[Number(number) - 1] ?? whole, ''), String) : whole;
  return shown.map((line) => line.replace(/'[^']*'|\$(\d+)/g, fillIn));
}

export function sortNotes(notes: readonly Note[]): { inferred: string[]; other: string[] } {
  const [inferred, other] = split(notes, ({ rule }) => rule === 'transitivity');
  return { inferred: inferred.map(({ text }) => text), other: other.map(({ rule, text }) => `${rule}: ${text}`) };
}

function nodeLines(
  description: Description,
  names: ReadonlyMap<string, string>,
  node: Node,
  annotations: Annotations,
): string[] {
  const inputs = node.inputs.map((id, i) =>
    node.inputs.length > 1 && node.op !== 'union' ? `${letter(i)} = ${names.get(id)}` : names.get(id),
  );
  const others = annotations.others(node.id);
  const stored = description
    .states(node)
    .map(({ id, reason }) => `stored${annotations.table(id) ? ` in ${annotations.table(id)}` : ''}: ${reason}`);
  return [
    `${names.get(node.id)} ${kindOf(node)}` +
      (inputs.length > 0 ? ` (${inputs.join(', ')})` : '') +
      (others > 0 ? `, shared with ${others} other profile${others > 1 ? 's' : ''}` : ''),
    ...[...description.details(node), ...stored].map((line) => `    ${line}`),
  ];
}

export function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`${title}:`, ...lines.map((line) => `  ${line}`), ''] : [];
}

/** The network has the profile's production alone. */
export function describeNetwork(network: Network, annotations: Annotations): string[] {
  const [description, names] = [new Description(network), nodeNames(network)];
  const [production] = network.productions;
  const { inferred, other } = sortNotes(annotations.notes);
  return [
    ...section('inferred predicates', inferred),
    ...section('other rules', other),
    ...section(
      'nodes',
      network.nodes.flatMap((node) => nodeLines(description, names, node, annotations)),
    ),
    ...production.filters.flatMap((filter) =>
      section(
        `its own filter, in ${names.get(filter.node)}, with tag ${filter.tag}`,
        conditionsOf(filter, filter.args),
      ),
    ),
    ...section(`its own conditions, on ${names.get(production.root)}`, conditionsOf(production, annotations.args)),
  ];
}
