// Describes a profile's part of the network for people.
import { uniqueBy } from './collections.js';
import type { Note } from './compilation.js';
import { and, type Expr } from './expr/expr.js';
import { readable } from './expr/print.js';
import type { Network } from './network/network.js';
import { inputOf, type Node, OWN, positionOf } from './network/node.js';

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

function letter(input: number): string {
  return input < 26 ? String.fromCharCode(97 + input) : `a${input}`;
}

/** Nodes are shared, so the aliases in their labels are those of whichever profile came first. */
function plain(labels: readonly string[]): string {
  return labels.map((label) => label.replace(/\b[A-Za-z_]\w*\.(?=\w)/g, '')).join(', ');
}

class Description {
  readonly names: ReadonlyMap<string, string>;

  constructor(readonly network: Network, readonly annotations: Annotations) {
    this.names = nodeNames(network);
  }

  name(id: string): string {
    return this.names.get(id) ?? id;
  }

  show(inputs: readonly string[], expr: Expr): string {
    return readable(expr, (id) => {
      if (inputOf(id) === OWN) return `value${positionOf(id) + 1}`;
      const input = inputs[inputOf(id)];
      const label = plain([this.network.node(input).labels[positionOf(id)]]);
      return inputs.length > 1 ? `${letter(inputOf(id))}.${label}` : label;
    });
  }

  #details(node: Node): string[] {
    const show = (expr: Expr): string => this.show(node.inputs, expr);
    const order = (sorts: readonly { value: Expr; descending: boolean }[]): string[] =>
      (sorts.length > 0 ? [`order by ${sorts.map(({ value, descending }) => `${show(value)}${descending ? ' DESC' : ''}`).join(', ')}`] : []);
    switch (node.op) {
      case 'select':
        return [
          ...node.where.map((condition) => `where ${show(condition)}`),
          ...(node.inputs.length > 1 ? node.paths.map(({ start, probes }) => `a change in ${letter(start)} searches ${probes.map(({ input }) => letter(input)).join(', then ')}`).sort() : []),
        ];
      case 'aggregate':
        return [
          ...(node.keys.length > 0 ? [`group by ${plain(node.labels.slice(0, node.keys.length))}`] : []),
          ...node.results.map(({ kind }, i) => `${kind === 'other' ? 'recomputed' : 'running'} ${plain([node.labels[node.keys.length + i]])}`),
        ];
      case 'window':
        return [...order(node.order), ...node.calls.map(show), node.reach.by === 'partition' ? 'recomputes changed partitions' : 'recomputes only the rows near a change'];
      case 'limit':
        return [...order(node.cut.order), `first ${node.cut.count ?? 'all'}`];
      case 'lookup':
        return [`on ${show(and(node.on))}`];
      case 'crossing':
        return [`tests ${show(node.test)}`, ...(node.memory.expires ? ['forgets the rows that the clock has passed'] : [])];
      case 'expand':
        return [show(node.from).slice(0, 200)];
      case 'clock':
        return node.outputs.map(show);
      default:
        return [];
    }
  }

  node(node: Node): string[] {
    const kind = node.op === 'source' ? `table ${node.table}` : node.op === 'select' ? (node.inputs.length > 1 ? 'join' : node.where.length > 0 ? 'filter' : 'project') : node.op;
    const inputs = node.inputs.map((id, i) => (node.inputs.length > 1 && node.op !== 'union' ? `${letter(i)} = ${this.name(id)}` : this.name(id)));
    const others = this.annotations.others(node.id);
    const stored = (id: string, reason: string): string => `stored${this.annotations.table(id) ? ` in ${this.annotations.table(id)}` : ''}: ${reason}`;
    return [
      `${this.name(node.id)} ${kind}${inputs.length > 0 ? ` (${inputs.join(', ')})` : ''}${others > 0 ? `, shared with ${others} other profile${others > 1 ? 's' : ''}` : ''}`,
      ...[
        ...this.#details(node),
        ...(node.op === 'aggregate' ? [stored(node.id, 'a row for each group')] : []),
        ...this.network.memoriesOn(node.id).map(({ id, reason }) => stored(id, reason)),
      ].map((line) => `    ${line}`),
    ];
  }
}

export function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`${title}:`, ...lines.map((line) => `  ${line}`), ''] : [];
}

/** The network has the profile's production alone. */
export function describeNetwork(network: Network, annotations: Annotations): string[] {
  const description = new Description(network, annotations);
  const [{ root, arms }] = network.productions;
  const own = (expr: Expr): string => description.show([root], expr).replace(/\$(\d+)/g, (whole, number: string) => annotations.args.at(Number(number) - 1) ?? whole);
  const notes = (wanted: boolean): string[] => annotations.notes.filter(({ rule }) => (rule === 'transitivity') === wanted).map(({ rule, text }) => (wanted ? text : `${rule}: ${text}`));
  return [
    ...section('inferred predicates', notes(true)),
    ...section('other rules', notes(false)),
    ...section('nodes', network.nodes.flatMap((node) => description.node(node))),
    ...section(`its own conditions, on ${description.name(root)}`, uniqueBy(arms.flatMap(({ conditions, filing }) => [
      ...conditions.map(({ expr }) => own(expr)),
      ...(filing ? [`predicate index: filed under ${filing.label} (${filing.kind === 'equal' ? 'equality' : 'range'})`] : []),
    ]), (line) => line)),
  ];
}
