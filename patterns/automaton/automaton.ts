// Steps one attempt over one row, merging equal threads. Each state remembers the steps from it that wrote no register:
// for most patterns the automaton so becomes deterministic as it runs.
import { PatternError } from '../core/errors.js';
import type { Frame, Registers } from './frame.js';
import { implied } from './implication.js';
import type { Site } from './instructions.js';
import type { Program, Test } from './program.js';
import { applyUpdates } from './registers.js';
import { Decision, type Edge, type Move, type State, States, type Thread, type Transition } from './states.js';

export const MAX_THREADS = 200_000;
const MAX_INTERNED = 500_000;
const LONGEST_KEPT_CLOSURE = 16;
/** To follow so few forks twice costs less than to note where one has been. */
const UNCHECKED_FORKS = 6;
const NO_SITES: readonly Site[] = [];

export function unbounded(profile: number, what: string): PatternError {
  return new PatternError(
    `the search needs more than ${what} in one partition; bound it with WITHIN, ` +
      `counted quantifiers or narrower conditions`,
    profile,
  );
}

export class Automaton {
  readonly states: States;
  #entries = [new Decision(), new Decision()];
  /** Where each instruction leads with no row taken, for those where that depends on nothing. */
  readonly #closures: (readonly Move[] | undefined)[] = [];
  #listings = 0;
  #asked: { test: Test; registers: Registers; outcome: boolean }[] = [];
  #hasWritten = false;
  #metSite = false;

  /** Unless `keepsAll`, a match ends the threads that are less preferred. */
  constructor(
    readonly program: Program,
    readonly keepsAll: boolean,
  ) {
    this.states = new States(program);
  }

  /** An attempt's threads before its first row, which is the frame's. */
  enter(frame: Frame): Transition {
    const { at } = frame;
    const root = this.#entries[at === 0 ? 0 : 1];
    if (root.transition) return root.transition;
    frame.seek(at - 1);
    const transition =
      this.#recall(root, frame) ??
      this.#learn(root, frame, 1, () => this.#close(this.program.entry, this.program.empty, NO_SITES, frame, false));
    frame.seek(at);
    return transition;
  }

  step(state: State, frame: Frame): Transition {
    return (
      this.#recall(state, frame) ??
      this.#learn(state, frame, state.threads.length, (i) => this.#moves(state.threads[i], frame))
    );
  }

  /** The match that a state has only because the input ends after the frame's row. */
  atEnd({ threads }: State, frame: Frame): Edge | null {
    for (const [from, { pc, registers }] of threads.entries()) {
      if (
        this.program.instructions[pc].op === 'end' &&
        this.#close(pc, registers, NO_SITES, frame, true).some(({ to }) => !to)
      )
        return { from, sites: NO_SITES };
    }
    return null;
  }

  #recall(root: Decision, frame: Frame): Transition | null {
    let node: Decision | null = root;
    while (node?.test) {
      frame.registers = node.registers;
      node = node.test.passes(frame) ? node.yes : node.no;
    }
    return node && node.transition;
  }

  #learn(root: Decision, frame: Frame, count: number, movesOf: (index: number) => readonly Move[]): Transition {
    if (this.states.size > MAX_INTERNED) {
      this.states.forget();
      this.#entries = [new Decision(), new Decision()];
    }
    this.#asked = [];
    this.#hasWritten = false;
    const threads: Thread[] = [];
    const edges: Edge[] = [];
    const listing = ++this.#listings;
    let accept: Edge | null = null;
    for (let from = 0; from < count && (!accept || this.keepsAll); from++) {
      // One step of a pattern with thousands of optional parts can take seconds.
      frame.inquiry.checkIn();
      for (const { to, sites } of movesOf(from)) {
        if (!to) accept ??= { from, sites };
        if (!to || !this.states.enlist(to, listing)) continue;
        threads.push(to);
        edges.push({ from, sites });
      }
    }
    if (threads.length > MAX_THREADS) throw unbounded(frame.inquiry.profile, `${MAX_THREADS} threads`);
    frame.inquiry.work += 10 + count + threads.length;
    const transition = { state: threads.length > 0 ? this.states.state(threads) : null, edges, accept };
    if (this.#hasWritten) return transition;
    let node = root;
    for (const { test, registers, outcome } of this.#asked) {
      [node.test, node.registers] = [test, registers];
      node = outcome ? (node.yes ??= new Decision()) : (node.no ??= new Decision());
    }
    this.states.size += 4 + this.#asked.length + threads.length;
    return (node.transition = transition);
  }

  #passes(test: Test, frame: Frame): boolean {
    for (const earlier of test.isOfRow ? this.#asked : []) {
      const known =
        earlier.test === test
          ? earlier.outcome
          : earlier.test.comparison &&
            test.comparison &&
            implied(earlier.test.comparison, earlier.outcome, test.comparison);
      if (known !== undefined) return known;
    }
    const outcome = test.passes(frame);
    if (!this.#hasWritten) this.#asked.push({ test, registers: frame.registers, outcome });
    return outcome;
  }

  /**
   * Makes a site's tests and updates, leaving the new registers in the frame. The updates wait until a test needs them.
   */
  #visit(pc: number, site: Site, registers: Registers, frame: Frame): boolean {
    frame.registers = registers;
    for (const test of this.program.tests.get(site) ?? []) {
      if (!test.isOfRow && frame.registers === registers) this.#write(pc, frame);
      if (!this.#passes(test, frame)) return false;
    }
    if (frame.registers === registers) this.#write(pc, frame);
    return true;
  }

  #write(pc: number, frame: Frame): void {
    const updates = this.program.updates.at(pc) ?? [];
    this.#hasWritten ||= updates.length > 0;
    applyUpdates(updates, frame);
  }

  #moves(thread: Thread, frame: Frame): readonly Move[] {
    if (thread.memo?.stamp === frame.stamp) {
      this.#hasWritten = true;
      return thread.memo.moves;
    }
    const moves = this.#take(thread, frame);
    if (this.#hasWritten) thread.memo = { stamp: frame.stamp, moves };
    return moves;
  }

  #take({ pc, depth, registers }: Thread, frame: Frame): readonly Move[] {
    const { instructions, nesting } = this.program;
    const { site, next } = instructions[pc];
    if (depth > 0 && nesting) {
      const deeper = depth + (this.#passes(nesting.opens, frame) ? 1 : this.#passes(nesting.closes, frame) ? -1 : 0);
      return deeper > 0
        ? [{ to: this.states.thread(pc, deeper, registers), sites: NO_SITES }]
        : this.#follow(next, registers, NO_SITES, frame);
    }
    if (!site || !this.#visit(pc, site, registers, frame)) return [];
    return site.isElement
      ? [{ to: this.states.thread(pc, 1, frame.registers), sites: [site] }]
      : this.#follow(next, frame.registers, [site], frame);
  }

  #follow(pc: number, registers: Registers, sites: readonly Site[], frame: Frame): readonly Move[] {
    const known = this.#closures[pc];
    if (known) return known.map(({ to }) => ({ to: to && this.states.thread(to.pc, 0, registers), sites }));
    this.#metSite = false;
    const moves = this.#close(pc, registers, sites, frame, false);
    if (!this.#metSite && moves.length <= LONGEST_KEPT_CLOSURE) this.#closures[pc] = moves;
    return moves;
  }

  /**
   * Follows the instructions that take no row, depth first.
   * `empty` counts the innermost passes that have taken none yet.
   */
  #close(entry: number, initial: Registers, passed: readonly Site[], frame: Frame, isAtEnd: boolean): Move[] {
    const moves: Move[] = [];
    let seen: Set<string> | undefined;
    let forks = 0;
    const stack = [{ pc: entry, empty: 0, registers: initial, sites: passed }];
    for (let at = stack.pop(); at; at = stack.pop()) {
      const { pc, empty, registers, sites } = at;
      const { op, site, next, other } = this.program.instructions[pc];
      frame.inquiry.work += 4;
      if (site?.kind === 'take' || (op === 'end' && !isAtEnd)) {
        moves.push({ to: this.states.thread(pc, 0, registers), sites });
      } else if (site) {
        this.#metSite ||= site.kind !== 'accept' || this.program.tests.get(site)?.length !== 0;
        if (!this.#visit(pc, site, registers, frame)) continue;
        if (site.kind !== 'accept')
          stack.push({ pc: next, empty, registers: frame.registers, sites: [...sites, site] });
        else if (moves.push({ to: null, sites }) && !this.keepsAll) break;
      } else if (op === 'fork') {
        if (++forks > UNCHECKED_FORKS) seen ??= new Set();
        if (
          seen &&
          seen.size === seen.add(`${pc} ${empty} ${registers === initial ? '' : JSON.stringify(registers)}`).size
        )
          continue;
        stack.push({ pc: other, empty, registers, sites }, { pc: next, empty, registers, sites });
        if (seen && seen.size > MAX_THREADS) throw unbounded(frame.inquiry.profile, `${MAX_THREADS} threads`);
      } else if (op === 'enter') stack.push({ ...at, pc: next, empty: empty + 1 });
      else if (op === 'leave') stack.push(empty > 0 ? { ...at, pc: other, empty: empty - 1 } : { ...at, pc: next });
      else if (op === 'end' || frame.at < 0) stack.push({ ...at, pc: next });
    }
    return moves;
  }
}
