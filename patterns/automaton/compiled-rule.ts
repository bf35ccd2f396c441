// One profile's rule, ready to run.
import { expressionsOf, nodesOf, partsOf, type Rule, type Search } from '../core/rule.js';
import { Automaton } from './automaton.js';
import type { Environment, Evaluator } from './evaluate.js';
import { Frame, type Registers } from './frame.js';
import type { Inquiry } from './inquiry.js';
import type { Site } from './instructions.js';
import { compileSearch } from './program.js';
import { Bank, type Update } from './registers.js';
import { isReversible } from './tails.js';

export function environmentOf(inquiry: Inquiry, fields: readonly string[]): Environment {
  const lookAhead = (search: Search, value: Evaluator): Evaluator => {
    const automaton = new Automaton(compileSearch(search, environment), true);
    return (outer) => {
      const [frame, before] = [new Frame(outer.sequence, inquiry), inquiry.missing];
      frame.seek(outer.at + 1);
      let { state, accept } = automaton.enter(frame);
      let at = outer.at;
      while (state && !accept && ++at < frame.sequence.length && inquiry.missing === before) {
        frame.seek(at);
        ({ state, accept } = automaton.step(state, frame));
      }
      inquiry.work += at - outer.at;
      frame.seek(at);
      const result = accept ? value(frame) : null;
      outer.furthest = Math.max(outer.furthest, frame.furthest, at);
      return result;
    };
  };
  const environment = { inquiry, fields, lookAhead };
  return environment;
}

export class CompiledRule {
  readonly automaton: Automaton;
  readonly within: Evaluator | undefined;
  readonly due: Evaluator | undefined;
  readonly outputs: readonly Evaluator[];
  /** The registers of the outputs, which are filled only for a match that is reported. */
  readonly measures: {
    readonly empty: Registers;
    readonly updates: ReadonlyMap<Site, readonly Update[]>;
    readonly references: Bank['references'];
  };
  /** Its matches overlap, and their measures can be worked out from their ends. */
  readonly sharesTails: boolean;
  /**
   * How many rows it reads before a row, and after.
   * It stays that far behind the last row, until the input is taken to end.
   */
  readonly reach: number;
  readonly lag: number;
  readonly countsMatches: boolean;
  /** A condition reads MATCH_NUMBER, so no attempt can be made until those before it are decided. */
  readonly testsNumber: boolean;
  readonly readsLabels: boolean;
  /** More rows can change a match that keeps its span. */
  readonly looksPastMatch: boolean;
  readonly hasEndAnchor: boolean;

  constructor(
    readonly id: number,
    readonly rule: Rule,
    environment: Environment,
  ) {
    this.automaton = new Automaton(compileSearch(rule, environment), rule.skip.to === 'all');
    const bank = new Bank(environment);
    this.within = rule.within && bank.compile(rule.within);
    this.due = rule.due && bank.compile(rule.due);
    this.outputs = rule.outputs.map((output) => bank.compile(output));
    const updates = bank.updates(this.automaton.program.sites.filter(({ only }) => only !== 'conditions'));
    this.measures = { empty: bank.empty, updates, references: bank.references };

    const parts = expressionsOf(rule);
    const offsets = parts.flatMap((part) => (part.op === 'field' ? [part.offset] : []));
    [this.reach, this.lag] = [
      -offsets.reduce((a, b) => Math.min(a, b), 0),
      offsets.reduce((a, b) => Math.max(a, b), 0),
    ];
    this.countsMatches = parts.some(({ op }) => op === 'number');
    this.testsNumber = partsOf(rule.conditions.map(({ test }) => test)).some(({ op }) => op === 'number');
    this.readsLabels = parts.some((part) => part.op === 'classifier' && part.offset !== 0);
    this.hasEndAnchor = nodesOf(rule.pattern).some(({ kind }) => kind === 'end');
    this.looksPastMatch = this.lag > 0 || this.hasEndAnchor;
    const takesRows = this.automaton.program.sites.every(({ kind, isElement }) => kind !== 'open' && !isElement);
    this.sharesTails =
      rule.skip.to === 'next' &&
      !rule.allRows &&
      !rule.timedOut &&
      takesRows &&
      !this.hasEndAnchor &&
      !this.readsLabels &&
      bank.references.every(isReversible);
  }
}
