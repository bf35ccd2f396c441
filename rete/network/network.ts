import { groupBy, required, uniqueBy } from '../../common/collections.js';
import { type MatchNode, memoriesOf, type Memory, type Node, type SourceNode } from './node.js';
import type { Production } from './production.js';

/** The nodes and tables that some productions need, and nothing else. */
export class Network {
  /** Each after its inputs. */
  readonly nodes: Node[] = [];
  readonly memories: readonly Memory[];
  readonly #byId = new Map<string, Node>();
  readonly #memoriesOn: ReadonlyMap<string, Memory[]>;

  constructor(
    available: ReadonlyMap<string, Node>,
    readonly productions: readonly Production[],
  ) {
    const visit = (id: string): void => {
      if (this.#byId.has(id)) return;
      const node = required(available.get(id), `node ${id}`);
      node.inputs.forEach(visit);
      this.#byId.set(id, node);
      this.nodes.push(node);
    };
    for (const { root } of productions) visit(root);
    this.memories = uniqueBy(
      [...this.nodes.flatMap(memoriesOf), ...productions.flatMap(({ refresh }) => refresh ?? [])],
      ({ id }) => id,
    );
    this.#memoriesOn = groupBy(this.memories, ({ node }) => node);
  }

  node(id: string): Node {
    return required(this.#byId.get(id), `node ${id}`);
  }

  memoriesOn(id: string): readonly Memory[] {
    return this.#memoriesOn.get(id) ?? [];
  }

  get matches(): MatchNode[] {
    return this.nodes.filter((node) => node.op === 'match');
  }

  get sources(): SourceNode[] {
    return this.nodes.filter((node) => node.op === 'source');
  }

  /** The ids of the memories, aggregates and expiries, each of which has a table. */
  get states(): string[] {
    return [...this.memories, ...this.nodes.filter(({ op }) => op === 'aggregate' || op === 'expiry')].map(
      ({ id }) => id,
    );
  }

  /** The tables that joins read in place of a memory. */
  get directSources(): SourceNode[] {
    const probed = this.nodes.flatMap((node) =>
      node.op === 'select'
        ? node.paths.flatMap(({ probes }) =>
            probes.filter(({ memory }) => !memory).map(({ input }) => this.node(node.inputs[input])),
          )
        : [],
    );
    return this.sources.filter(({ id }) => probed.some(({ inputs }) => inputs[0] === id));
  }

  get usesClock(): boolean {
    return this.nodes.some(({ op }) => op === 'clock' || op === 'expiry');
  }

  /** Whether some alerts' data depends on the clock. */
  get showsClock(): boolean {
    return this.productions.some(({ refresh }) => refresh);
  }
}
