// Finds one rule's matches in one partition, in one pass. An attempt starts at every row, and all run side by side.
// They are decided in order of their starts, each once it can go no further, and the skip mode then drops those that it
// passes.
import { PatternError } from '../core/errors.js';
import { type Attempt, Attempts, NO_MATCH, type SavedAttempts } from './attempts.js';
import { MAX_THREADS, unbounded } from './automaton.js';
import type { CompiledRule } from './compiled-rule.js';
import type { Evaluator } from './evaluate.js';
import { Findings } from './findings.js';
import { Frame } from './frame.js';
import type { Inquiry, Task } from './inquiry.js';
import type { Sequence } from './sequence.js';
import { resumption } from './skip.js';
import type { State, Transition } from './states.js';

export interface Saved extends SavedAttempts {
  readonly behind: number;
  readonly count?: number;
  readonly covered?: number;
}

const MAX_LIVE = 10_000;
const FIRST_SCOUT = 64;
const STARTS_AT_ONCE = 1024;

export class Matcher {
  /** The next row to take. */
  at: number;
  readonly findings: Findings;
  /** After `finish`: when the next waiting attempt will time out. */
  nextDue = Infinity;
  readonly #frame: Frame;
  readonly #transitions: Transition[] = [];
  #attempts = new Attempts();
  /** The last row that its state depends on, where that is ahead of `at`. */
  #furthest = -1;
  #scoutAt = FIRST_SCOUT;
  #quietUntil = 0;
  /** A look ahead has run off the end, so nothing more is sure until there are more rows. */
  #isStalled = false;
  #isGuessing = false;
  /** Set once the input is taken to have ended. */
  #clock: number | undefined;

  /** It starts from a checkpoint at `base`, where it was idle if nothing was saved. */
  constructor(
    readonly member: CompiledRule,
    readonly sequence: Sequence,
    readonly inquiry: Inquiry,
    base: number,
    saved?: Saved,
  ) {
    this.#frame = new Frame(sequence, inquiry);
    this.at = Math.max(0, base - (saved?.behind ?? member.lag));
    this.findings = new Findings(member, saved?.count ?? 0, base - (saved?.covered ?? base - this.at));
    if (saved) this.#attempts.restore(saved, base, this.at, member.automaton.states);
  }

  /** The first row that it may yet read. */
  get earliest(): number {
    const { rule, reach } = this.member;
    return Math.min(this.at, rule.startless ? Infinity : (this.#attempts.first?.from ?? Infinity)) - reach;
  }

  isSureAt(base: number): boolean {
    return this.#furthest < base;
  }

  /** Undefined if it is idle. */
  save(base: number): Saved | undefined {
    const { rule, countsMatches, lag } = this.member;
    const count = countsMatches && this.findings.count > 0 ? this.findings.count : undefined;
    const covered = rule.showsUnmatched && this.findings.covered !== this.at ? base - this.findings.covered : undefined;
    if (!this.#attempts.first && !count && covered === undefined && this.at === Math.max(0, base - lag))
      return undefined;
    return { ...this.#attempts.save(base, this.at, rule.startless), behind: base - this.at, count, covered };
  }

  /**
   * Takes the rows that are sure once the input has reached `end`.
   * While idle, it looks only at those in `wakes`, if given.
   */
  *advance(end: number, wakes?: readonly number[]): Task {
    const { inquiry, member } = this;
    const to = this.#clock === undefined ? end - member.lag : end;
    for (;;) {
      inquiry.workFor(member.id);
      const before = inquiry.missing;
      if (this.#run(to, wakes)) break;
      if (inquiry.missing !== before && inquiry.wanted.size === 0) this.#guessAhead(to, wakes);
      yield;
    }
    this.findings.coverUpTo(this.#attempts.first?.from ?? this.at);
  }

  /** Decides every attempt as if the input ended here, at this time. The matcher cannot go on afterwards. */
  *finish(clock: number): Task {
    [this.#clock, this.#isStalled] = [clock, false];
    const { length } = this.sequence;
    while (this.at < length || this.#attempts.first) {
      yield* this.advance(length);
      if (this.at < length) continue;
      if (this.member.hasEndAnchor) yield* this.inquiry.settle(() => this.#frame.seek(length - 1));
      for (const attempt of this.#attempts.live.splice(0)) {
        if (this.member.hasEndAnchor && attempt.state && this.member.automaton.atEnd(attempt.state, this.#frame))
          this.#endAt(attempt, length);
        [attempt.state, attempt.isWaiting] = [null, true];
      }
    }
    this.findings.coverUpTo(length);
  }

  /** A match at the position where riders joined would not count as theirs, so they are given it one by one. */
  #endAt(root: Attempt, end: number): void {
    for (const attempt of this.#attempts.all) if (attempt.root(this.at) === root) attempt.end = end;
  }

  /** Runs a copy on, to gather the questions that the next rows are likely to raise. */
  #guessAhead(to: number, wakes?: readonly number[]): void {
    const copy = new Matcher(this.member, this.sequence, this.inquiry, this.at, {
      ...this.#attempts.save(this.at, this.at, false),
      behind: 0,
      count: this.findings.count,
    });
    [copy.#isGuessing, copy.#clock, copy.#scoutAt] = [true, this.#clock, Infinity];
    this.inquiry.newTurn();
    try {
      copy.#run(to, wakes);
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
    }
  }

  /** Returns false if it must pause first. */
  #run(to: number, wakes?: readonly number[]): boolean {
    const { inquiry } = this;
    const lastGuess = inquiry.missing + inquiry.guesses;
    for (let wake = 0; ;) {
      const before = this.#isGuessing ? inquiry.missing : inquiry.begin();
      if (!this.#decide(before)) return false;
      if (wakes && !this.#attempts.first) {
        while (wake < wakes.length && wakes[wake] < this.at) wake++;
        this.at = Math.max(this.at, wakes.at(wake) ?? to);
      }
      if (this.at >= to || this.#isStalled) return true;
      if (inquiry.isTired || inquiry.missing > lastGuess || !this.#step(before)) return false;
    }
  }

  #step(before: number): boolean {
    const {
      member: { automaton, within, rule },
      inquiry,
      at,
    } = this;
    const frame = this.#frame;
    const transitions = this.#transitions;
    frame.number = this.findings.count + 1;
    frame.seek(at);
    const { first, live } = this.#attempts;
    if (within && first) {
      const isNear = this.#ofStarts(within, first.from);
      if (inquiry.missing !== before && !this.#isGuessing) return false;
      if (inquiry.missing === before && isNear !== true) return this.#conclude(first, true, before);
    }

    for (let i = 0; i < live.length; i++)
      if (live[i].riders > 0) transitions[i] = automaton.step(live[i].state as State, frame);
    const entry = at < this.#quietUntil ? null : automaton.enter(frame);
    const fresh = entry?.state ? automaton.step(entry.state, frame) : null;
    inquiry.work += live.length + 1;
    if (inquiry.missing !== before && (!this.#isGuessing || inquiry.wanted.size > 0)) return false;
    if (frame.furthest >= this.sequence.length && this.#clock === undefined) return (this.#isStalled = true);
    if (frame.furthest > this.#furthest) this.#furthest = frame.furthest;

    this.at = at + 1;
    const threads = this.#move(live, frame.stamp);
    if (fresh?.accept && rule.skip.to === 'all') this.findings.add('match', at, at + 1);
    const end = rule.skip.to === 'all' ? NO_MATCH : fresh?.accept ? at + 1 : entry?.accept ? at : NO_MATCH;
    this.#start(at, end, fresh?.state ?? null, frame.stamp);
    if (live.length >= this.#scoutAt) this.#scout();
    if (live.length > MAX_LIVE || threads > MAX_THREADS)
      throw unbounded(
        this.member.id,
        live.length > MAX_LIVE ? `${MAX_LIVE} unfinished matches that differ` : `${MAX_THREADS} threads`,
      );
    return true;
  }

  /** Gives the live attempts their new states, and joins those that meet. Returns how many threads they have. */
  #move(live: Attempt[], stamp: number): number {
    let kept = 0;
    let threads = 0;
    for (let i = 0; i < live.length; i++) {
      if (live[i].riders > 0 && this.#transitions[i].accept) this.#accept(live[i]);
    }
    for (let i = 0; i < live.length; i++) {
      const attempt = live[i];
      const state = (attempt.state = attempt.riders > 0 ? this.#transitions[i].state : null);
      if (!state) continue;
      if (state.stamp === stamp) {
        this.#attempts.join(attempt, live[state.owner], this.at);
      } else {
        state.stamp = stamp;
        live[(state.owner = kept++)] = attempt;
        threads += state.threads.length;
      }
    }
    while (live.length > kept) live.pop();
    return threads;
  }

  #accept(root: Attempt): void {
    if (this.member.rule.skip.to !== 'all') {
      root.end = this.at;
      return;
    }
    const queued = this.#attempts.all;
    for (const attempt of queued) {
      this.inquiry.work += attempt.to - attempt.from + 1;
      for (let start = attempt.from; start <= attempt.to && attempt.root(this.at) === root; start++)
        this.findings.add('match', start, this.at);
    }
  }

  #start(at: number, end: number, state: State | null, stamp: number): void {
    const attempts = this.#attempts;
    const { rule, within } = this.member;
    const { first } = attempts;
    const root = state?.stamp === stamp ? attempts.live[state.owner] : undefined;
    if (first && rule.skip.to === 'past') {
      const leader = first.root(this.at);
      // The first attempt's match can only grow, and so will pass these starts.
      // One that can do no more than it would be passed, or fail too.
      if (first.end > first.from + 1) attempts.dropBetween(first.end, this.at);
      if (first.end > at || (end === NO_MATCH && !within && (root === leader || this.#isOutdone(state, leader.state))))
        return;
    }
    if (state ?? end !== NO_MATCH) attempts.add(at, end, state, root && root.riders > 0 ? root : undefined);
  }

  #isOutdone(state: State | null, leader: State | null): boolean {
    const { states, program } = this.member.automaton;
    return (
      !!program.ranking &&
      !!state &&
      !!leader &&
      state.threads.every((thread) => leader.threads.some((other) => states.covers(other, thread)))
    );
  }

  /**
   * With many attempts live, the first is run ahead alone. If it matches, those that it passes need not be run at all.
   */
  #scout(): void {
    const {
      member: { automaton, within, rule, lag },
      inquiry,
    } = this;
    const [frame, { first }, before] = [this.#frame, this.#attempts, inquiry.missing];
    this.#scoutAt *= 2;
    if (rule.skip.to !== 'past' || !first) return;
    let [{ state }, end] = [first.root(this.at), NO_MATCH];
    for (let at = this.at; state && at < this.sequence.length - lag; at++) {
      frame.seek(at);
      if (within && this.#ofStarts(within, first.from) !== true) break;
      const transition = automaton.step(state, frame);
      if (inquiry.missing !== before) break;
      ({ state } = transition);
      if (transition.accept) end = at + 1;
    }
    if (end === NO_MATCH) return;
    this.#attempts.dropBetween(end, this.at);
    [this.#quietUntil, this.#furthest, this.#scoutAt] = [end, end - 1 + lag, FIRST_SCOUT];
  }

  /** A value for the attempt that starts at a row. If PostgreSQL must be asked, it is asked for the next starts too. */
  #ofStarts(value: Evaluator, start: number): ReturnType<Evaluator> {
    const frame = this.#frame;
    const before = this.inquiry.missing;
    frame.start = start;
    const result = value(frame);
    if (this.inquiry.missing === before || this.#isGuessing) return result;
    for (
      const last = Math.min(this.sequence.length, start + STARTS_AT_ONCE);
      ++frame.start < last && this.inquiry.wanted.size === 0;
    )
      value(frame);
    return result;
  }

  /** Decides the attempts at the front that can go no further. */
  #decide(before: number): boolean {
    for (let { first } = this.#attempts; first; { first } = this.#attempts) {
      const { state, isWaiting } = first.root(this.at);
      if (state) break;
      if (first.end === NO_MATCH && !(isWaiting && this.member.due)) this.#attempts.dropBefore(first.to + 1, this.at);
      else if (!(first.end === NO_MATCH ? this.#checkClock(first, before) : this.#conclude(first, false, before)))
        return false;
    }
    return true;
  }

  #checkClock(first: Attempt, before: number): boolean {
    const due = this.#ofStarts(this.member.due as Evaluator, first.from);
    if (this.inquiry.missing !== before) return false;
    if (typeof due === 'number' && due < (this.#clock as number)) return this.#conclude(first, true, before);
    if (typeof due === 'number') this.nextDue = Math.min(this.nextDue, due);
    this.#attempts.dropBefore(first.to + 1, this.at);
    return true;
  }

  /** Reports the first start with the best match that it has, and moves on to where the skip mode leads. */
  #conclude(first: Attempt, isLate: boolean, before: number): boolean {
    first.root(this.at);
    const { rule, testsNumber } = this.member;
    const { from, end } = first;
    const isMatch = end > from || (end === from && (rule.showsEmpty || this.member.countsMatches));
    this.#frame.number = this.findings.count + 1;
    this.inquiry.work += 4;
    const next = end > from ? resumption(this.member, this.#frame, from, end) : from + 1;
    if (next === undefined || this.inquiry.missing !== before) return false;
    if (isMatch) this.findings.add('match', from, end);
    else if (isLate && end === NO_MATCH && rule.timedOut) this.findings.add('timeout', from, this.at);
    this.#attempts.dropBefore(next, this.at);
    if (isMatch && testsNumber) [this.#attempts, this.at, this.#quietUntil] = [new Attempts(), next, 0];
    return true;
  }
}
