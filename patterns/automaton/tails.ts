// With SKIP TO NEXT ROW, a run of n rows has n matches with one end, and to replay each would take n² steps.
// But once two of them are in one state at one row, they take the rest alike.
// So the measures are worked out backwards, and kept for each row for the next match.
import { type Fold, partsOf, type Pick } from '../core/rule.js';
import type { CompiledRule } from './compiled-rule.js';
import type { Frame, Register, Registers } from './frame.js';
import type { Site } from './instructions.js';
import type { State, Transition } from './states.js';

/** The rest of a match, from before one row. */
interface Tail {
  readonly state: State | null;
  /** Which of the state's threads it follows. */
  readonly thread: number;
  readonly registers: Registers;
}

/** No row of the tail has written the register. */
const UNSET: Register = [];
const ANY_ORDER = /^(count|(integer|timestamp|timestamptz|date) (least|greatest)|(bigint|numeric) \+)$/;

/**
 * Whether it comes out the same when the rows are taken from last to first.
 * A sum of floats does not, nor the greater of 1.0 and 1.00.
 */
export function isReversible(reference: Pick | Fold): boolean {
  if (reference.op === 'pick') return reference.path.length === 1 && reference.path[0].offset === 0;
  const { path, next } = reference;
  const operation = next.op === 'call' && next.native === 'coalesce' ? next.args[0] : next;
  return (
    path.length === 0 &&
    operation.op === 'call' &&
    ANY_ORDER.test(operation.native ?? '') &&
    !partsOf([next]).some(({ op }) => op === 'pick' || op === 'number')
  );
}

export class Tails {
  /** By their length. */
  #tails: Tail[] = [];
  #end = -1;

  constructor(readonly member: CompiledRule) {}

  #prepend(site: Site, after: Registers, frame: Frame): Registers {
    const { updates, references } = this.member.measures;
    const registers = after.slice();
    for (const { register, change } of updates.get(site) ?? []) {
      const [reference, isUnset] = [references[register], after[register] === UNSET];
      if (reference.op === 'fold') registers[register] = change(isUnset ? null : after[register], frame);
      else if (isUnset || reference.path[0].from === 'first') registers[register] = change(null, frame);
    }
    return registers;
  }

  /** The measures' registers for a match that has rows. Undefined if something is missing. */
  registers(frame: Frame, start: number, end: number): Registers | undefined {
    const [{ automaton, measures, reach }, { inquiry }, before] = [this.member, frame, frame.inquiry.missing];
    if (end !== this.#end) [this.#tails, this.#end] = [[], end];
    frame.require(start - reach - 1, end);
    if (inquiry.missing !== before) return undefined;
    frame.seek(start);
    const steps: Transition[] = [automaton.enter(frame)];
    let [at, { state }] = [start, steps[0]];
    for (
      ;
      state && at < end && state !== this.#tails.at(end - at)?.state && inquiry.missing - before <= inquiry.guesses;
      at++
    ) {
      frame.seek(at);
      ({ state } = steps[steps.push(automaton.step(state, frame)) - 1]);
    }
    inquiry.work += 2 * steps.length;
    if (inquiry.missing !== before) return undefined;

    let tail =
      at < end ? this.#tails[end - at] : { state: null, thread: -1, registers: measures.empty.map(() => UNSET) };
    const made = [tail];
    for (let row = at - 1; row >= start; row--) {
      const { accept, edges } = steps[row - start + 1];
      const {
        from,
        sites: [site],
      } = row === end - 1 && accept ? accept : edges[tail.thread];
      frame.seek(row);
      made.push(
        (tail = {
          state: steps[row - start].state,
          thread: from,
          registers: this.#prepend(site, tail.registers, frame),
        }),
      );
    }
    if (inquiry.missing !== before) return undefined;
    this.#tails.length = end - at;
    for (const each of made) this.#tails.push(each);
    return tail.registers.map((register) => (register === UNSET ? null : register));
  }
}
