// What a matcher has found so far: its matches or timeouts, their numbers, and the rows between them.
import type { CompiledRule } from './compiled-rule.js';

/** The rows from `start` up to `end`. */
export interface Found {
  readonly kind: 'match' | 'timeout' | 'unmatched';
  readonly start: number;
  readonly end: number;
  readonly number: number;
}

export class Findings {
  /** Only those that the rule shows. */
  list: Found[] = [];

  /** `count` is of the matches. The rows before `covered` are in one, or have been reported as in none. */
  constructor(
    readonly member: CompiledRule,
    public count: number,
    public covered: number,
  ) {}

  add(kind: Found['kind'], start: number, end: number): void {
    const { rule, countsMatches } = this.member;
    this.coverUpTo(start);
    this.covered = Math.max(this.covered, end, start + 1);
    const number = countsMatches ? this.count + 1 : 0;
    if (kind === 'match') this.count++;
    if (rule.timedOut === (kind === 'timeout') && (end > start || rule.showsEmpty))
      this.list.push({ kind, start, end, number });
  }

  /** No match can start before `end` any more. */
  coverUpTo(end: number): void {
    if (!this.member.rule.showsUnmatched || end <= this.covered) return;
    this.list.push({ kind: 'unmatched', start: this.covered, end, number: 0 });
    this.covered = end;
  }
}
