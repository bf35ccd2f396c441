// An attempt's state is its threads in order of preference.
// Threads and states are interned, so that those with one future are one object.
import type { Value } from '../../values/value.js';
import type { Register, Registers } from './frame.js';
import type { Site } from './instructions.js';
import type { Program, Test } from './program.js';

/**
 * It waits at an instruction for a row, or for the end of the input.
 * With `depth`, it is inside the element that it took there.
 */
export interface Thread {
  readonly id: number;
  readonly pc: number;
  readonly depth: number;
  readonly registers: Registers;
  /** Its moves at one row, where they wrote a register. Other attempts may have the same thread. */
  memo?: { readonly stamp: number; readonly moves: readonly Move[] };
  listedIn: number;
  /** Shared by the threads that differ only in the sum that the program ranks them by. */
  readonly kin: Kin | undefined;
}

interface Kin {
  listedIn: number;
  /** The last of them in that listing. */
  best?: Thread;
}

/** To another thread, or with none to a match. */
export interface Move {
  readonly to: Thread | null;
  readonly sites: readonly Site[];
}

/** `from` is the index of a thread in the state before. */
export interface Edge {
  readonly from: number;
  readonly sites: readonly Site[];
}

export interface Transition {
  readonly state: State | null;
  /** How each of its threads was reached. */
  readonly edges: readonly Edge[];
  readonly accept: Edge | null;
}

/** A tree of tests, whose leaves are the steps that their outcomes lead to. */
export class Decision {
  test: Test | null = null;
  registers: Registers = [];
  yes: Decision | null = null;
  no: Decision | null = null;
  transition: Transition | null = null;
}

export class State extends Decision {
  /** For the matcher: the stamp of the last row that led here, and which of its attempts came first. */
  stamp = 0;
  owner = 0;

  constructor(readonly threads: readonly Thread[]) {
    super();
  }
}

/** Undefined if it rests on a guess. */
function spell(register: Register): string | undefined {
  if (register === undefined) return undefined;
  if (typeof register === 'string') return `${register.length}'${register}`;
  if (register === null || typeof register !== 'object') return `${register},`;
  let text = '[';
  for (const each of register) {
    const part = spell(each);
    if (part === undefined) return undefined;
    text += part;
  }
  return `${text}]`;
}

export class States {
  /** Roughly how many words they take. */
  size = 0;
  /** For each instruction, by the registers that are live there. */
  #threads: (Map<number | string, Thread> | undefined)[] = [];
  readonly #states = new Map<number | string, State>();
  #count = 0;

  constructor(readonly program: Program) {}

  /** Registers that no test can read any more are cleared. */
  thread(pc: number, depth: number, registers: Registers): Thread {
    const live = this.program.live.at(depth > 0 ? this.program.instructions[pc].next : pc) ?? [];
    const only = live.length === 1 && depth === 0 ? registers[live[0]] : undefined;
    let key: number | string | undefined = live.length === 0 ? depth : typeof only === 'number' ? only : `${depth} `;
    for (let i = 0; i < live.length && typeof key === 'string'; i++) {
      const part = spell(registers[live[i]]);
      key = part && key + part;
    }
    const known = (this.#threads[pc] ??= new Map<number | string, Thread>());
    let thread = key === undefined ? undefined : known.get(key);
    if (!thread) {
      const kept = this.program.empty.slice();
      for (const index of live) kept[index] = registers[index];
      thread = {
        id: ++this.#count,
        pc,
        depth,
        registers: kept,
        memo: undefined,
        listedIn: 0,
        kin: key === undefined ? undefined : this.#kinOf(pc, depth, kept, live),
      };
      if (key !== undefined) known.set(key, thread);
      this.size += 4 + (typeof key === 'string' ? key.length >> 4 : 0);
    }
    return thread;
  }

  #kinOf(pc: number, depth: number, registers: Registers, live: readonly number[]): Kin | undefined {
    const register = this.program.ranking?.register;
    if (register === undefined || !live.includes(register)) return undefined;
    return registers[register] === null
      ? { listedIn: 0, best: undefined }
      : this.thread(pc, depth, registers.with(register, null)).kin;
  }

  /** Whether one thread can do all that another can. */
  covers(thread: Thread, other: Thread): boolean {
    const { ranking } = this.program;
    if (!ranking || !thread.kin || thread.kin !== other.kin) return thread === other;
    return ranking.isAsGood(thread.registers[ranking.register] as Value, other.registers[ranking.register] as Value);
  }

  /** Whether a thread adds anything to those before it in a listing, which it then joins. */
  enlist(thread: Thread, listing: number): boolean {
    const { kin } = thread;
    if (thread.listedIn === listing || (kin?.listedIn === listing && this.covers(kin.best as Thread, thread)))
      return false;
    thread.listedIn = listing;
    if (kin) [kin.listedIn, kin.best] = [listing, thread];
    return true;
  }

  state(threads: readonly Thread[]): State {
    let key: number | string = threads[0].id;
    for (let i = 1; i < threads.length; i++) key = `${key},${threads[i].id}`;
    let state = this.#states.get(key);
    if (!state) {
      this.#states.set(key, (state = new State(threads)));
      this.size += 4 + (threads.length >> 1);
    }
    return state;
  }

  /** Attempts that are under way keep their states, and merge again once they have stepped. */
  forget(): void {
    for (const state of this.#states.values()) state.test = state.yes = state.no = state.transition = null;
    for (const known of this.#threads) for (const thread of known?.values() ?? []) thread.memo = undefined;
    this.#states.clear();
    [this.#threads, this.size] = [[], 0];
  }
}
