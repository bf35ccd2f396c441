// The matcher keeps only where a match starts and ends. For one that is reported, this finds which variable took each
// row, by running its attempt alone and following the preferred thread back.
import type { CompiledRule } from './compiled-rule.js';
import type { Frame, Registers } from './frame.js';
import type { Site } from './instructions.js';
import { applyUpdates } from './registers.js';
import type { Edge, Transition } from './states.js';

export class Tracer {
  /** The one before the first row, and then one for each row. */
  readonly #transitions: Transition[] = [];
  /** The measures' registers for one thread of one transition, from which a match that has grown is replayed. */
  #memo: { readonly depth: number; readonly thread: number; readonly registers: Registers } | undefined;

  constructor(
    readonly member: CompiledRule,
    readonly start: number,
  ) {}

  get length(): number {
    return this.#transitions.length;
  }

  /** Returns whether it got as far as `end` with nothing missing. */
  #extend(frame: Frame, end: number): boolean {
    const { automaton, reach } = this.member;
    const [transitions, { inquiry }] = [this.#transitions, frame];
    const before = inquiry.missing;
    frame.require(this.start + transitions.length - reach - 1, end);
    if (inquiry.missing !== before) return false;
    if (transitions.length === 0) {
      frame.seek(this.start);
      const first = automaton.enter(frame);
      if (inquiry.missing !== before) return false;
      transitions.push(first);
    }
    let { state } = transitions[transitions.length - 1];
    for (
      let at = this.start + transitions.length - 1;
      state && at < end && inquiry.missing - before <= inquiry.guesses;
      at++
    ) {
      frame.seek(at);
      const transition = automaton.step(state, frame);
      if (inquiry.missing === before) transitions.push(transition);
      ({ state } = transition);
      inquiry.work++;
    }
    return inquiry.missing === before;
  }

  /**
   * The edges of the match that ends at `end`, or with `unfinished` of the preferred thread, as far back as the memo if
   * `resumes`.
   */
  #path(
    frame: Frame,
    end: number,
    unfinished: boolean,
    resumes: boolean,
  ): { edges: Edge[]; registers: Registers } | undefined {
    if (!this.#extend(frame, end)) return undefined;
    let depth = end - this.start;
    const { state, edges: reached, accept } = this.#transitions[depth];
    frame.seek(end - 1);
    const anchored =
      this.member.hasEndAnchor && state && end === frame.sequence.length
        ? this.member.automaton.atEnd(state, frame)
        : null;
    const edges = [unfinished || !accept || anchored ? reached[anchored?.from ?? 0] : accept];
    for (let thread = edges[0].from; depth-- > 0; thread = edges[edges.length - 1].from) {
      if (resumes && this.#memo?.depth === depth && this.#memo.thread === thread)
        return { edges: edges.reverse(), registers: this.#memo.registers };
      edges.push(this.#transitions[depth].edges[thread]);
    }
    return { edges: edges.reverse(), registers: this.member.measures.empty };
  }

  /** The site that took each row. Undefined if something is missing. */
  sites(frame: Frame, end: number, unfinished = false): Site[] | undefined {
    let site: Site;
    return this.#path(frame, end, unfinished, false)
      ?.edges.slice(1)
      .map(({ sites }) => (site = sites.at(0)?.kind === 'take' ? sites[0] : site));
  }

  /**
   * Leaves the measures' registers in the frame, and gives those after each row to `visit`.
   * Returns whether nothing was missing.
   */
  replay(frame: Frame, end: number, unfinished: boolean, visit?: (registers: Registers) => void): boolean {
    const before = frame.inquiry.missing;
    const path = this.#path(frame, end, unfinished, !visit && !this.member.readsLabels);
    if (!path) return false;
    const { edges } = path;
    frame.registers = path.registers;
    for (let i = 0, at = end - edges.length; at < end; i++, at++) {
      if (at === end - 1 && i > 0 && frame.inquiry.missing === before)
        this.#memo = { depth: end - this.start - 1, thread: edges[i].from, registers: frame.registers };
      frame.seek(at);
      for (const site of edges[i].sites) applyUpdates(this.member.measures.updates.get(site) ?? [], frame);
      if (at >= this.start) visit?.(frame.registers);
    }
    frame.inquiry.work += edges.length;
    return frame.inquiry.missing === before;
  }
}
