// A search's instructions, with the tests and the register updates of each.
import { remember, split } from '../../common/collections.js';
import { type Expr, partsOf, type Search, tokenIs } from '../core/rule.js';
import { type Ranking, rankingOf } from './dominance.js';
import type { Environment, Evaluator } from './evaluate.js';
import type { Frame, Registers } from './frame.js';
import { type Comparison, comparisonOf } from './implication.js';
import { assemble, type Code, endsOccurrence, type Site } from './instructions.js';
import { Bank, localize, type Update } from './registers.js';

/** One conjunct of a condition. */
export class Test {
  readonly reads = new Set<number>();
  readonly comparison: Comparison | undefined;
  /** The operands of an OR. */
  readonly alternatives: readonly (Comparison | undefined)[];
  readonly #evaluate: Evaluator;
  /** It has the same outcome for every thread. */
  readonly isOfRow: boolean;
  #stamp = 0;
  #outcome = false;
  /** How much more often it has been true than not, which makes the guess when its value is missing. */
  #balance = 0;

  constructor(expr: Expr, bank: Bank, site?: Site) {
    this.#evaluate = bank.compile(expr, site, this.reads);
    this.isOfRow = this.reads.size === 0;
    this.comparison = this.isOfRow ? comparisonOf(expr) : undefined;
    this.alternatives = this.isOfRow && expr.op === 'or' ? expr.args.map(comparisonOf) : [];
  }

  passes(frame: Frame): boolean {
    if (this.#stamp === frame.stamp) return this.#outcome;
    const before = frame.inquiry.missing;
    let outcome = this.#evaluate(frame) === true;
    if (frame.inquiry.missing !== before) outcome = this.#balance > 0;
    else if (outcome ? this.#balance < 64 : this.#balance > -64) this.#balance += outcome ? 1 : -1;
    if (this.isOfRow) this.#stamp = frame.stamp;
    return (this.#outcome = outcome);
  }
}

export interface Program extends Code {
  readonly empty: Registers;
  readonly tests: ReadonlyMap<Site, readonly Test[]>;
  /**
   * For each instruction, the registers that a test can still read from there, and the updates that matter to those.
   */
  readonly live: readonly (readonly number[])[];
  readonly updates: readonly (readonly Update[])[];
  readonly nesting?: { readonly opens: Test; readonly closes: Test };
  readonly ranking?: Ranking & { readonly register: number };
}

const conjunctsOf = (expr: Expr): Expr[] =>
  expr.op === 'and' ? expr.args.flatMap(conjunctsOf) : expr.op === 'constant' && expr.value === true ? [] : [expr];

/**
 * A comparison of plain values raises no error, so it may go before the conjuncts that were written to guard others.
 */
function isCheap(test: Expr): boolean {
  return (
    comparisonOf(test) !== undefined &&
    partsOf([test])
      .slice(1)
      .every(({ op }) => op === 'field' || op === 'constant')
  );
}

function liveness(
  { instructions }: Code,
  tests: Program['tests'],
  updates: ReadonlyMap<Site, readonly Update[]>,
): Pick<Program, 'live' | 'updates'> {
  const live = instructions.map(() => new Set<number>());
  const needed = instructions.map((): Update[] => []);
  for (let hasGrown = true; hasGrown;) {
    hasGrown = false;
    for (const [pc, { site, next, other }] of instructions.entries()) {
      const before = new Set([
        ...(live[next] ?? []),
        ...(live[other] ?? []),
        ...(site ? (tests.get(site) ?? []) : []).flatMap(({ reads }) => [...reads]),
      ]);
      needed[pc] = [];
      for (const update of (site && updates.get(site)?.toReversed()) ?? []) {
        if (!before.delete(update.register)) continue;
        needed[pc].unshift(update);
        for (const register of update.reads) before.add(register);
      }
      hasGrown ||= before.size > live[pc].size;
      live[pc] = before;
    }
  }
  return { live: live.map((registers) => [...registers]), updates: needed };
}

export function compileSearch(search: Search, environment: Environment): Program {
  const code = assemble(search);
  const bank = new Bank(environment);
  const known = new Map<string, Test>();
  const testOf = (expr: Expr, site?: Site): Test => {
    const isLocal = !partsOf([expr]).some(({ op }) => op === 'fold' || op === 'pick');
    return isLocal ? remember(known, JSON.stringify(expr), () => new Test(expr, bank)) : new Test(expr, bank, site);
  };
  const nesting =
    search.elements.length > 0
      ? { opens: testOf(tokenIs('type', 'open')), closes: testOf(tokenIs('type', 'close')) }
      : undefined;
  const sites = code.sites.filter(({ only }) => only !== 'measures');
  const tests = new Map(
    sites.map((site) => {
      const conditions = search.conditions.filter(({ anchor }) =>
        anchor ? endsOccurrence(site, anchor) : site.kind === 'accept',
      );
      const conjuncts = [
        ...(site.isElement ? [tokenIs('type', 'open')] : []),
        ...conditions.flatMap(({ test }) => conjunctsOf(localize(test, site))),
      ];
      return [
        site,
        split(conjuncts, isCheap)
          .flat()
          .map((expr) => testOf(expr, site)),
      ];
    }),
  );
  const ranked = rankingOf(search.conditions.flatMap(({ test }) => conjunctsOf(test)));
  const ranking = ranked && { ...ranked, register: bank.registerOf(ranked.sum) };
  const updates = bank.updates(sites);
  const { empty } = bank;
  return {
    ...code,
    empty,
    tests,
    nesting,
    ranking,
    ...(empty.length > 0 ? liveness(code, tests, updates) : { live: [], updates: [] }),
  };
}
