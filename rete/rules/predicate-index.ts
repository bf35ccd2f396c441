// Outlines a profile's conditions for the predicate index. A batch then computes each indexed expression once, however
// many profiles and shapes there are, and only the candidates that the index finds have their conditions tested.
//
// An outline must hold for every row that passes. So a part that is not understood holds always, and under a NOT only
// the parts that can be turned round are kept. `index-branches` follows OR to any depth. `combine-terms` keeps all the
// parts of an AND and not just its rarest, with any other condition as a term of its own: true or not.
import { remember, sum } from '../../common/collections.js';
import { unqualified } from '../../common/text.js';
import type { RuleName } from '../core/rules.js';
import { negation } from '../expr/comparison.js';
import { type Expr, isCall, keyOf, mentions, not, rewrite, sizeOf, sql } from '../expr/expr.js';
import { truthOf } from '../expr/truth.js';
import { all, ALWAYS, any, isBranch, leavesOf, MAX_TREE_DEPTH, NEVER } from '../index/formula.js';
import { type Outline, rarest } from '../index/outline.js';
import type { Compilation } from '../plan/compilation.js';
import { documentOf } from '../plan/pieces.js';
import { containerTerm } from './index-containers.js';
import { settledTerm, simplerForm, weakerForm, withoutElements } from './index-forms.js';
import { comparisonTerm, type Found, isFixed } from './index-terms.js';
import { textTerm } from './index-text.js';

const SPARE_LEAVES = 2000;
const TRUTH_SHARE = 0.5;
/** A condition such as `<>` or NOT LIKE mostly holds. */
const EXCLUSION_SHARE = 0.95;
const EXCLUSION = /^(not|(all:)?(<>|!~~?\*?))$/;
const READERS: readonly [RuleName, (c: Compilation, condition: Expr) => Found | undefined][] = [
  ['index-text', textTerm],
  ['index-containers', containerTerm],
  ['predicate-index', comparisonTerm],
];

class Outliner {
  /** A condition's other forms repeat its parts. Once they have given this many terms, the rest always hold. */
  #leavesLeft: number;
  readonly #known = new Map<string, Outline>();

  constructor(
    readonly c: Compilation,
    conditions: readonly Expr[],
  ) {
    this.#leavesLeft = SPARE_LEAVES + 4 * sum(conditions.map(sizeOf));
  }

  #read(condition: Expr): Outline | undefined {
    const { c } = this;
    for (const [rule, read] of READERS) {
      const found = c.disabled.has(rule) ? undefined : read(c, condition);
      if (!found) continue;
      const outline = withoutElements(found.outline);
      const shown = rewrite(
        found.subject,
        (part) => documentOf(part) ?? (isCall(part, 'element') ? part.args[0] : undefined),
      );
      if (outline !== ALWAYS) c.note(rule, `filed under ${unqualified(c.show(shown))} (${found.how})`);
      return outline;
    }
    return undefined;
  }

  #through(form: typeof simplerForm, condition: Expr, depth: number): Outline | undefined {
    const other = this.c.disabled.has('index-forms') ? undefined : form(this.c, condition);
    if (!other) return undefined;
    this.c.note('index-forms', 'some terms are filed under simpler ones that they imply');
    return this.outline(other, false, depth + 2);
  }

  #term(written: Expr, isNegated: boolean, depth: number): Outline {
    // Not every type has opposites: points have `<>` and no `=`, and a circle of NaN is neither less nor greater.
    const [exact, turned] = isNegated ? [not(written), negation(written) ?? not(written)] : [written, written];
    if (isFixed(exact)) return this.c.disabled.has('index-forms') ? ALWAYS : withoutElements(settledTerm(exact));
    const outline =
      this.#through(simplerForm, exact, depth) ?? this.#read(turned) ?? this.#through(weakerForm, exact, depth);
    if (outline || this.c.disabled.has('combine-terms') || mentions(exact, 'clock')) return outline ?? ALWAYS;
    return withoutElements({
      kind: 'equal',
      feature: sql`CAST((${exact}) IS TRUE AS integer)`,
      operand: sql`'1'`,
      share: turned.kind === 'call' && EXCLUSION.test(turned.op) ? EXCLUSION_SHARE : TRUTH_SHARE,
    });
  }

  /** `depth` counts the changes between AND and OR on the way down, so it is odd inside an OR. */
  outline(condition: Expr, isNegated: boolean, depth = 0): Outline {
    const { c } = this;
    const truth = truthOf(condition);
    if (truth !== undefined || depth > MAX_TREE_DEPTH) return truth === isNegated ? NEVER : ALWAYS;
    if (isCall(condition, 'not')) return this.outline(condition.args[0], !isNegated, depth);
    if (!isCall(condition, 'and', 'or')) {
      if (this.#leavesLeft < 0) return ALWAYS;
      const outline = remember(this.#known, `${isNegated} ${keyOf(condition)}`, () =>
        this.#term(condition, isNegated, depth),
      );
      this.#leavesLeft -= Math.max(1, leavesOf(outline).length);
      return outline;
    }
    const isBranching = (condition.op === 'or') !== isNegated;
    if (isBranching && c.disabled.has('index-branches')) return ALWAYS;
    if (!isBranching && condition.args.some((part) => truthOf(part) === isNegated)) return NEVER;
    const below = isBranching === (depth % 2 === 1) ? depth : depth + 1;
    const parts = condition.args.map((part) => this.outline(part, isNegated, below));
    if (!isBranching) return all(parts);
    const outline = any(parts);
    if (isBranch(outline) && outline.kind === 'any') c.note('index-branches', 'filed under a term from each branch');
    return outline;
  }
}

export function outlineConditions(c: Compilation, conditions: readonly Expr[]): Outline {
  if (c.disabled.has('predicate-index')) return ALWAYS;
  const outliner = new Outliner(c, conditions);
  const outline = all(conditions.map((condition) => outliner.outline(condition, false)));
  if (c.disabled.has('combine-terms')) return rarest(outline);
  if (isBranch(outline) && outline.kind === 'all' && outline.parts.length > 1)
    c.note('combine-terms', 'a row is offered only if it passes its terms together');
  return outline;
}
