// The dispatchers of a network's roots and matches, kept in step with its members.
import { groupBy, remember, sortBy } from '../../../common/collections.js';
import { ALERT_OUTPUT } from '../../../rete/delta/selection.js';
import type { Network } from '../../../rete/network/network.js';
import type { Production } from '../../../rete/network/production.js';
import { culpritsOf } from './culprits.js';
import { Dispatcher } from './dispatcher.js';

export interface LaneMember {
  readonly id: number;
  readonly production: Production;
  readonly args: readonly string[];
}

export class Dispatchers {
  readonly members = new Map<number, LaneMember>();
  readonly #roots = new Map<string, Dispatcher>();
  #matches = new Map<string, Dispatcher>();

  /** The profiles on a root. */
  ofRoot(root: string): Dispatcher {
    return remember(this.#roots, root, () => new Dispatcher(ALERT_OUTPUT));
  }

  /** The filters of a match. */
  ofMatch(match: string): Dispatcher | undefined {
    return this.#matches.get(match);
  }

  add(member: LaneMember): void {
    const { id, production, args } = member;
    this.delete(id);
    this.members.set(id, member);
    this.ofRoot(production.root).add({ id, selection: production, args });
  }

  /** Takes over another's members. On each root the larger dispatcher stays, so that few are filed again. */
  absorb(other: Dispatchers): void {
    for (const [id, member] of other.members) this.members.set(id, member);
    for (const [root, theirs] of other.#roots) {
      const [larger, smaller] = sortBy([this.ofRoot(root), theirs], ({ selectors }) => -selectors.size);
      for (const selector of smaller.selectors.values()) larger.add(selector);
      this.#roots.set(root, larger);
    }
  }

  /** Those that have newcomers to file. */
  get unprepared(): Dispatcher[] {
    return [...this.#roots.values(), ...this.#matches.values()].filter(({ isPrepared }) => !isPrepared);
  }

  delete(id: number): void {
    const root = this.members.get(id)?.production.root;
    if (root === undefined) return;
    this.members.delete(id);
    this.ofRoot(root).delete(id);
    if (this.ofRoot(root).selectors.size === 0) this.#roots.delete(root);
  }

  /** A filter is there for as long as its production is, also before the profiles that are to move to it have come. */
  takeFilters({ productions, matches }: Network): void {
    const filters = groupBy(
      productions.flatMap((production) => production.filters),
      ({ node }) => node,
    );
    this.#matches = new Map(matches.map((match) => [match.id, this.#matches.get(match.id) ?? new Dispatcher(match)]));
    for (const [match, dispatcher] of this.#matches) {
      const wanted = new Map(filters.get(match)?.map((filter) => [filter.tag, filter]));
      for (const tag of dispatcher.selectors.keys()) if (!wanted.has(tag)) dispatcher.delete(tag);
      for (const [tag, filter] of wanted)
        if (!dispatcher.selectors.has(tag)) dispatcher.add({ id: tag, selection: filter, args: filter.args });
    }
  }

  /** The members whose own SQL raised an error, if it came from a dispatcher. */
  blamedFor(error: Error): number[] | undefined {
    const culprits = culpritsOf(error);
    if (!culprits) return undefined;
    const ids = new Set(culprits.ids);
    const match = [...this.#matches].find(([, dispatcher]) => dispatcher === culprits.dispatcher)?.[0];
    const isBlamed = ({ id, production }: LaneMember): boolean =>
      match ? production.filters.some(({ node, tag }) => node === match && ids.has(tag)) : ids.has(id);
    return [...this.members.values()].filter(isBlamed).map(({ id }) => id);
  }
}
