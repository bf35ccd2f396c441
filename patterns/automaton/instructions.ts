// A pattern as a graph of instructions, whose forks are in order of preference. Counted repeats are written out.
import { remember } from '../../common/collections.js';
import { PatternError } from '../core/errors.js';
import type { Pattern, Place, Search } from '../core/rule.js';
import { idleTail } from './early-close.js';

/** A place in the pattern where something happens to the match. The copies of a repeat share theirs. */
export interface Site {
  readonly kind: 'take' | 'open' | 'close' | 'accept';
  readonly name: string;
  /** The labels around it. */
  readonly labels: readonly string[];
  readonly isExcluded: boolean;
  readonly isElement: boolean;
  /** A label may end earlier for the conditions than it does for the measures. */
  readonly only?: 'conditions' | 'measures';
}

/** `enter` and `leave` enclose a pass that may be empty. Such a pass goes to `other`, which ends its loop. */
export interface Instruction {
  readonly op: 'site' | 'fork' | 'enter' | 'leave' | 'start' | 'end';
  readonly site?: Site;
  next: number;
  other: number;
}

export interface Code {
  readonly instructions: readonly Instruction[];
  readonly entry: number;
  readonly sites: readonly Site[];
}

const MAX_INSTRUCTIONS = 250_000;
const NOWHERE = -1;

export function endsOccurrence({ kind, name, labels }: Site, { names, inside }: Place): boolean {
  return (
    (kind === 'take' || (kind === 'close' && names !== null)) &&
    (names?.includes(name) ?? true) &&
    inside.every((label) => labels.includes(label))
  );
}

function mayBeEmpty(pattern: Pattern): boolean {
  if ('items' in pattern)
    return pattern.kind === 'choice' ? pattern.items.some(mayBeEmpty) : pattern.items.every(mayBeEmpty);
  return 'body' in pattern
    ? (pattern.kind === 'repeat' && pattern.min === 0) || mayBeEmpty(pattern.body)
    : pattern.kind !== 'variable';
}

interface Around {
  readonly labels: readonly string[];
  readonly isExcluded: boolean;
  readonly only?: Site['only'];
}

class Assembler {
  readonly instructions: Instruction[] = [];
  readonly sites = new Map<string, Site>();
  #effort = 0;

  constructor(readonly search: Search) {}

  #add(op: Instruction['op'], next: number, other = NOWHERE, site?: Site): number {
    return this.instructions.push({ op, site, next, other }) - 1;
  }

  site(kind: Site['kind'], name: string, around: Around, next: number): number {
    return this.#add(
      'site',
      next,
      NOWHERE,
      remember(this.sites, JSON.stringify([kind, name, around]), () => ({
        kind,
        name,
        ...around,
        isElement: this.search.elements.includes(name),
      })),
    );
  }

  #choice(entries: readonly number[]): number {
    return entries.reduceRight((other, first) => this.#add('fork', first, other));
  }

  /** A pass after which the loop may end, as it must if the pass is empty. */
  #pass(body: Pattern, around: Around, exit: number, again: number): number {
    return mayBeEmpty(body)
      ? this.#add('enter', this.emit(body, around, this.#add('leave', again, exit)))
      : this.emit(body, around, again);
  }

  /** A pass that need not be made. After it comes `again`, or with none the same choice. */
  #optional(body: Pattern, greedy: boolean, around: Around, exit: number, again?: number): number {
    const fork = this.#add('fork', exit, exit);
    this.instructions[fork][greedy ? 'next' : 'other'] = this.#pass(body, around, exit, again ?? fork);
    return fork;
  }

  /**
   * Orders that begin alike share their code only if no item can match in two ways, which would change the preference.
   */
  #permute(items: readonly Pattern[], around: Around, next: number): number {
    const without = (left: readonly number[], taken: number): number[] => left.filter((i) => i !== taken);
    const shared = new Map<string, number>();
    const sharing = (left: readonly number[]): number =>
      left.length === 0
        ? next
        : remember(shared, String(left), () =>
            this.#choice(left.map((i) => this.emit(items[i], around, sharing(without(left, i))))),
          );
    const apart = (chosen: readonly Pattern[], left: readonly number[]): number =>
      left.length === 0
        ? this.emit({ kind: 'sequence', items: chosen }, around, next)
        : this.#choice(left.map((i) => apart([...chosen, items[i]], without(left, i))));
    if (items.length > Math.log2(MAX_INSTRUCTIONS)) this.#spend(Infinity);
    return items.every(({ kind }) => kind === 'variable') ? sharing([...items.keys()]) : apart([], [...items.keys()]);
  }

  #label(name: string, body: Pattern, around: Around, next: number): number {
    const inside = { ...around, labels: [...around.labels, name] };
    const items = body.kind === 'sequence' ? body.items : [body];
    const head = items.length - idleTail(name, items, this.search.conditions);
    let end = this.site('close', name, head < items.length ? { ...around, only: 'measures' } : around, next);
    if (head < items.length)
      end = this.site(
        'close',
        name,
        { ...around, only: 'conditions' },
        this.emit({ kind: 'sequence', items: items.slice(head) }, inside, end),
      );
    return this.site('open', name, around, this.emit({ kind: 'sequence', items: items.slice(0, head) }, inside, end));
  }

  #spend(effort: number): void {
    if ((this.#effort += effort) > MAX_INSTRUCTIONS)
      throw new PatternError(
        `the pattern has more than ${MAX_INSTRUCTIONS} parts once its counts and PERMUTEs are written out; ` +
          `use smaller ones, or * with a COUNT`,
      );
  }

  /** Returns the entry of code that matches a pattern and goes on to `next`. */
  emit(pattern: Pattern, around: Around, next: number): number {
    this.#spend(1);
    switch (pattern.kind) {
      case 'variable':
        return this.site('take', pattern.name, around, next);
      case 'sequence':
        return pattern.items.reduceRight((after, item) => this.emit(item, around, after), next);
      case 'choice':
        return this.#choice(pattern.items.map((item) => this.emit(item, around, next)));
      case 'permute':
        return this.#permute(pattern.items, around, next);
      case 'exclude':
        return this.emit(pattern.body, { ...around, isExcluded: true }, next);
      case 'start':
      case 'end':
        return this.#add(pattern.kind, next);
      case 'label':
        return this.#label(pattern.name, pattern.body, around, next);
      case 'repeat': {
        const { body, min, max, greedy } = pattern;
        let entry = max === null ? this.#optional(body, greedy, around, next) : next;
        for (let pass = min; pass < (max ?? 0); pass++) entry = this.#optional(body, greedy, around, next, entry);
        // The last pass that must be made is the loop's own, so that threads in a first pass and in a later one can
        // merge.
        const isShared = max === null && min > 0 && !mayBeEmpty(body);
        if (isShared) entry = this.instructions[entry][greedy ? 'next' : 'other'];
        for (let pass = Number(isShared); pass < min; pass++)
          entry = pass === 0 ? this.#pass(body, around, next, entry) : this.emit(body, around, entry);
        return entry;
      }
    }
  }
}

export function assemble(search: Search): Code {
  const assembler = new Assembler(search);
  const outside = { labels: [], isExcluded: false };
  const entry = assembler.emit(search.pattern, outside, assembler.site('accept', '', outside, NOWHERE));
  return { instructions: assembler.instructions, entry, sites: [...assembler.sites.values()] };
}
