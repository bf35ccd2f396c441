// The matchers of all a feed's rules on one partition. An idle rule has none, and costs nothing.
import { remember } from '../../common/collections.js';
import type { CompiledRule } from '../automaton/compiled-rule.js';
import type { Found } from '../automaton/findings.js';
import { Frame } from '../automaton/frame.js';
import type { Inquiry, Task } from '../automaton/inquiry.js';
import { Matcher, type Saved } from '../automaton/matcher.js';
import type { Sequence } from '../automaton/sequence.js';
import { PatternError } from '../core/errors.js';
import type { Wakers } from './wakers.js';

export interface FeedRules {
  readonly inquiry: Inquiry;
  readonly members: ReadonlyMap<number, CompiledRule>;
  readonly wakers: Wakers;
  /** The most matches that a rule may have. */
  readonly limit: number;
}

export function tooManyMatches(limit: number, profile: number): PatternError {
  return new PatternError(
    `it has more than ${limit} matches; narrow the query, or raise max_matches in argus.settings`,
    profile,
  );
}

export class PartitionRun {
  readonly found = new Map<CompiledRule, Found[]>();
  /** The state at `at`, or null if that depends on later rows. */
  checkpoint: string | null;
  /** The first row that it may yet read. */
  earliest = 0;
  /** After `finish`: when the clock next changes a result. */
  nextDue = Infinity;
  readonly #matchers = new Map<CompiledRule, Matcher>();

  constructor(
    readonly feedRules: FeedRules,
    readonly sequence: Sequence,
    public at: number,
    checkpoint = '[]',
  ) {
    this.checkpoint = checkpoint;
    for (const [id, saved] of JSON.parse(checkpoint) as [number, Saved][]) {
      const member = feedRules.members.get(id);
      if (member) this.#start(member, saved);
    }
  }

  #start(member: CompiledRule, saved?: Saved): void {
    if (this.#matchers.has(member)) return;
    const matcher = new Matcher(member, this.sequence, this.feedRules.inquiry, this.at, saved);
    matcher.findings.list = remember(this.found, member, () => []);
    this.#matchers.set(member, matcher);
  }

  *advance(to: number): Task {
    const { inquiry, wakers, members, limit } = this.feedRules;
    const wakes = yield* inquiry.settle(() => wakers.wake(new Frame(this.sequence, inquiry), this.at, to));
    for (const member of [...wakers.sleepless, ...wakes.keys()]) this.#start(member);
    const states: [number, Saved][] = [];
    let isSure = true;
    this.earliest = to - Math.max(1, wakers.reach);
    for (const [member, matcher] of this.#matchers) {
      yield* matcher.advance(
        to,
        wakers.sleepless.has(member) || matcher.at < this.at ? undefined : (wakes.get(member) ?? []),
      );
      if (matcher.findings.list.length > limit) throw tooManyMatches(limit, member.id);
      const saved = matcher.save(to);
      isSure &&= matcher.isSureAt(to);
      this.earliest = Math.min(this.earliest, matcher.earliest);
      if (saved) states.push([member.id, saved]);
      else if (matcher.isSureAt(to)) this.#matchers.delete(member);
    }
    this.at = to;
    this.checkpoint = isSure ? JSON.stringify(members.size > 1 ? states.sort(([a], [b]) => a - b) : states) : null;
  }

  /** Adds the matches that stand if the input ends here, at a time in microseconds. */
  *finish(clock: number): Task {
    for (const member of this.feedRules.wakers.sleepless) if (member.lag > 0) this.#start(member);
    for (const matcher of this.#matchers.values()) {
      yield* matcher.finish(clock);
      this.nextDue = Math.min(this.nextDue, matcher.nextDue);
    }
  }
}
