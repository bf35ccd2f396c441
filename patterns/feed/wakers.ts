// Files each rule under what a row must be to start it, so that a row wakes only the idle rules that it may start.
import { remember, sortBy } from '../../common/collections.js';
import { SIGNS } from '../../values/natives.js';
import type { Value } from '../../values/value.js';
import type { CompiledRule } from '../automaton/compiled-rule.js';
import type { Environment, Evaluator } from '../automaton/evaluate.js';
import type { Frame } from '../automaton/frame.js';
import type { Comparison } from '../automaton/implication.js';
import type { Test } from '../automaton/program.js';
import { Bank } from '../automaton/registers.js';
import { type Expr, partsOf } from '../core/rule.js';

/** Bounds count as inside, since a needless waking does no harm. */
interface Range {
  readonly low: number;
  readonly high: number;
  readonly member: CompiledRule;
}

interface Index {
  readonly operand: Evaluator;
  /** One of those that are filed here, to blame if the operand raises an error. */
  readonly profile: number;
  readonly equal: Map<Value, CompiledRule[]>;
  /** Sorted by `low`, as a search tree in which `highest` covers each subtree. */
  ranges: Range[];
  readonly highest: number[];
}

export interface Entry {
  readonly operand: Expr;
  readonly texts: readonly Value[];
  readonly bounds: readonly { low: number; high: number }[];
}

const NUMERIC = ['integer', 'numeric', 'float', 'timestamp', 'timestamptz'];

/** The tests of each site that can take a match's first row, unless a match may have none. */
function firstTests({ automaton: { program } }: CompiledRule): (readonly Test[])[] | undefined {
  const reached = new Set([program.entry]);
  const tests = new Set<readonly Test[]>();
  for (const pc of reached) {
    const { site, next, other } = program.instructions[pc];
    if (site?.kind === 'accept') return undefined;
    if (site?.kind === 'take') tests.add(program.tests.get(site) ?? []);
    else for (const after of [next, other]) if (after >= 0) reached.add(after);
  }
  return [...tests];
}

/** What some comparisons of one operand with constants leave it. */
function entryOf(comparisons: readonly Comparison[]): Entry | undefined {
  const [{ operand, family }] = comparisons;
  const constants = comparisons.flatMap(({ other, signs }) =>
    other.op === 'constant' && other.value !== null ? [{ value: other.value, signs }] : [],
  );
  const equal = constants.find(({ signs }) => signs === SIGNS['=']);
  if (!NUMERIC.includes(family))
    return equal && family !== 'interval' ? { operand, texts: [equal.value], bounds: [] } : undefined;
  const numbers = (sign: number): number[] =>
    constants
      .filter(({ signs }) => (signs & sign) === 0)
      .map(({ value }) => Number(value))
      .filter(Number.isFinite);
  const [low, high] = [Math.max(...numbers(1)), Math.min(...numbers(4))];
  return low > -Infinity || high < Infinity ? { operand, texts: [], bounds: [{ low, high }] } : undefined;
}

/** An operand that may raise an error is used only if its test comes first, and so would be made anyway. */
function narrowest(tests: readonly Test[]): Entry | undefined {
  const usable = (operand: Expr, test: Test): boolean =>
    operand.op === 'field' ||
    (test === tests[0] && partsOf([operand]).every(({ op }) => ['call', 'field', 'constant'].includes(op)));
  const entries = tests.flatMap((test) => {
    const { comparison, alternatives } = test;
    if (comparison)
      return usable(comparison.operand, test)
        ? (entryOf(
            tests.flatMap((each) => (each.comparison?.keys[0] === comparison.keys[0] ? [each.comparison] : [])),
          ) ?? [])
        : [];
    const listed = alternatives.flatMap((each) =>
      each?.keys[0] === alternatives[0]?.keys[0] && each ? (entryOf([each]) ?? []) : [],
    );
    return listed.length > 0 && listed.length === alternatives.length && usable(listed[0].operand, test)
      ? {
          operand: listed[0].operand,
          texts: listed.flatMap(({ texts }) => texts),
          bounds: listed.flatMap(({ bounds }) => bounds),
        }
      : [];
  });
  return sortBy(entries, ({ bounds }) => bounds.reduce((width, { low, high }) => width + high - low, 0)).at(0);
}

/** What a row must be to start a rule. Undefined if any row may. */
export function entriesOf(member: CompiledRule): Entry[] | undefined {
  const entries =
    member.lag > 0 || member.rule.showsUnmatched || member.testsNumber ? undefined : firstTests(member)?.map(narrowest);
  return entries?.every((entry) => entry !== undefined) ? entries : undefined;
}

function fill(index: Index, from: number, to: number): number {
  const middle = (from + to) >> 1;
  return from >= to
    ? -Infinity
    : (index.highest[middle] = Math.max(
        index.ranges[middle].high,
        fill(index, from, middle),
        fill(index, middle + 1, to),
      ));
}

function stab(index: Index, value: number, from: number, to: number, wake: (member: CompiledRule) => void): void {
  const middle = (from + to) >> 1;
  if (from >= to || index.highest[middle] < value) return;
  stab(index, value, from, middle, wake);
  const { low, high, member } = index.ranges[middle];
  if (low > value) return;
  if (!(high < value)) wake(member);
  stab(index, value, middle + 1, to, wake);
}

export class Wakers {
  /** Those that any row may start. */
  readonly sleepless = new Set<CompiledRule>();
  /** The most rows that any of them reads before a row. */
  readonly reach: number = 0;
  readonly #indexes = new Map<string, Index>();

  constructor(members: Iterable<CompiledRule>, environment: Environment) {
    for (const member of members) {
      this.reach = Math.max(this.reach, member.reach + member.lag);
      const entries = entriesOf(member);
      if (!entries) this.sleepless.add(member);
      else for (const entry of entries) this.#file(member, entry, environment);
    }
    for (const index of this.#indexes.values()) {
      index.ranges = sortBy(index.ranges, ({ low }) => low);
      fill(index, 0, index.ranges.length);
    }
  }

  #file(member: CompiledRule, { operand, texts, bounds }: Entry, environment: Environment): void {
    const index = remember(this.#indexes, JSON.stringify(operand), (): Index => ({
      operand: new Bank(environment).compile(operand),
      profile: member.id,
      equal: new Map(),
      ranges: [],
      highest: [],
    }));
    for (const text of texts) remember(index.equal, text, () => []).push(member);
    for (const each of bounds) index.ranges.push({ ...each, member });
  }

  /** For each rule that some rows may start, their positions. A value that is no number wakes every range. */
  wake(frame: Frame, from: number, to: number): Map<CompiledRule, number[]> {
    const wakes = new Map<CompiledRule, number[]>();
    const add = (member: CompiledRule): void => void remember(wakes, member, () => []).push(frame.at);
    const indexes = [...this.#indexes.values()];
    for (let at = from; at < to && indexes.length > 0; at++) {
      frame.seek(at);
      for (const index of indexes) {
        if (frame.row) frame.inquiry.begin();
        frame.inquiry.workFor(index.profile);
        const value = index.operand(frame);
        if (value === null) continue;
        index.equal.get(value)?.forEach(add);
        stab(index, Number(value), 0, index.ranges.length, add);
      }
    }
    return wakes;
  }
}
