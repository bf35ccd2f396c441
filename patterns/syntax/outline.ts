// Where a K*SQL pattern has each of its variables and labels.
import { childrenOf, type Pattern, type Place } from '../core/rule.js';

export interface Spot {
  readonly name: string;
  readonly node: Pattern;
  /** The labels around it, outermost first. */
  readonly labels: readonly string[];
  /** Its place in the pattern's text, as counts of the starts and ends before it. */
  readonly starts: number;
  readonly ends: number;
  readonly repeats: boolean;
}

export class Outline {
  readonly #spots = new Map<string, Spot[]>();
  #ticks = 0;

  constructor(pattern: Pattern) {
    this.#visit(pattern, [], false);
  }

  #visit(node: Pattern, labels: readonly string[], repeats: boolean): void {
    const starts = this.#ticks++;
    for (const child of childrenOf(node))
      this.#visit(
        child,
        node.kind === 'label' ? [...labels, node.name] : labels,
        repeats || (node.kind === 'repeat' && (node.max ?? 2) > 1),
      );
    if (!('name' in node)) return;
    if (!this.#spots.has(node.name)) this.#spots.set(node.name, []);
    this.#spots.get(node.name)?.push({ name: node.name, node, labels, starts, ends: this.#ticks++, repeats });
  }

  get names(): string[] {
    return [...this.#spots.keys()];
  }

  /** The spots of a name that are inside some labels, in that order. */
  spots(name: string, inside: Place['inside'] = []): Spot[] {
    return (this.#spots.get(name) ?? []).filter(
      ({ labels }) => String(labels.filter((label) => inside.includes(label))) === String(inside),
    );
  }

  /** A name that is both a variable and a label, or a label inside itself. */
  get ambiguous(): string | undefined {
    return [...this.#spots].find(([name, spots]) =>
      spots.some(({ node, labels }) => node.kind !== spots[0].node.kind || labels.includes(name)),
    )?.[0];
  }

  /** The variables of a name's rows in order, if it is always those. */
  shape(name: string, elements: ReadonlySet<string>): string[] | undefined {
    const rows = (node: Pattern): (string | undefined)[] =>
      node.kind === 'variable'
        ? [elements.has(node.name) ? undefined : node.name]
        : node.kind === 'label' || node.kind === 'sequence'
          ? childrenOf(node).flatMap(rows)
          : [undefined];
    const [first, ...others] = this.spots(name).map(({ node }) => rows(node));
    return first.every((row) => row !== undefined) && others.every((other) => String(other) === String(first))
      ? first
      : undefined;
  }
}
