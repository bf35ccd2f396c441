// Outlines a profile's conditions for the predicate index. A batch then computes each indexed expression once, however
// many profiles and shapes there are, and only the candidates that the index finds have their conditions tested.
//
// An outline must hold for every row that passes. So a part that is not understood holds always, and under a NOT only
// the parts that can be turned round are kept. `index-branches` follows OR to any depth. `combine-terms` keeps all the
// parts of an AND and not just its rarest, with any other condition as a term of its own: true or not.
import { unqualified } from '../../common/text.js';
import type { RuleName } from '../core/rules.js';
import { binary, call, type Expr, isCall, not, sql } from '../expr/expr.js';
import { all, ALWAYS, any, isBranch, MAX_TREE_DEPTH } from '../index/formula.js';
import { type Outline, rarest } from '../index/outline.js';
import type { Compilation } from '../plan/compilation.js';
import { containerTerm } from './index-containers.js';
import { comparisonTerm, type Found, isRowSide } from './index-terms.js';
import { textTerm } from './index-text.js';

const TRUTH_SHARE = 0.5;
/** A condition such as `<>` or NOT LIKE mostly holds. */
const EXCLUSION_SHARE = 0.95;
const EXCLUSION = /^(not|(all:)?(<>|!~~?\*?))$/;
const OPPOSITES: Readonly<Partial<Record<string, string>>> = {
  '<>': '=',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
  '!~~': '~~',
  '!~~*': '~~*',
  '!~': '~',
  '!~*': '~*',
};
const READERS: readonly [RuleName, (c: Compilation, condition: Expr) => Found | undefined][] = [
  ['index-text', textTerm],
  ['index-containers', containerTerm],
  ['predicate-index', comparisonTerm],
];

/** A condition that is true where this one is false. */
function negation(condition: Expr): Expr {
  if (condition.kind !== 'call') return not(condition);
  const [left, right] = condition.args;
  const [plain, listed] = [OPPOSITES[condition.op], OPPOSITES[/^all:(.*)/.exec(condition.op)?.[1] ?? '']];
  if (listed) return call(`any:${listed}`)`(${left} ${listed} ANY (${right}))`;
  return plain ? binary(plain, left, right) : not(condition);
}

function termOf(c: Compilation, written: Expr, isNegated: boolean): Outline {
  const condition = isNegated ? negation(written) : written;
  for (const [rule, read] of READERS) {
    const found = c.disabled.has(rule) ? undefined : read(c, condition);
    if (!found) continue;
    c.note(rule, `filed under ${unqualified(c.show(found.subject))} (${found.how})`);
    return found.outline;
  }
  if (c.disabled.has('combine-terms') || !isRowSide(condition)) return ALWAYS;
  // Not every type has opposites: points have `<>` and no `=`, and a circle of NaN is neither less nor greater.
  return {
    kind: 'equal',
    feature: sql`CAST((${isNegated ? not(written) : written}) IS TRUE AS integer)`,
    operand: sql`'1'`,
    share: condition.kind === 'call' && EXCLUSION.test(condition.op) ? EXCLUSION_SHARE : TRUTH_SHARE,
  };
}

/** `depth` counts the changes between AND and OR on the way down, so it is odd inside an OR. */
function outlineOf(c: Compilation, condition: Expr, isNegated: boolean, depth = 0): Outline {
  if (isCall(condition, 'not')) return outlineOf(c, condition.args[0], !isNegated, depth);
  if (!isCall(condition, 'and', 'or')) return termOf(c, condition, isNegated);
  const isBranching = (condition.op === 'or') !== isNegated;
  const below = isBranching === (depth % 2 === 1) ? depth : depth + 1;
  if (below > MAX_TREE_DEPTH || (isBranching && c.disabled.has('index-branches'))) return ALWAYS;
  const parts = condition.args.map((part) => outlineOf(c, part, isNegated, below));
  if (!isBranching) return all(parts);
  const outline = any(parts);
  if (isBranch(outline) && outline.kind === 'any') c.note('index-branches', 'filed under a term from each branch');
  return outline;
}

export function outlineConditions(c: Compilation, conditions: readonly Expr[]): Outline {
  if (c.disabled.has('predicate-index')) return ALWAYS;
  const outline = all(conditions.map((condition) => outlineOf(c, condition, false)));
  if (c.disabled.has('combine-terms')) return rarest(outline);
  if (isBranch(outline) && outline.kind === 'all' && outline.parts.length > 1)
    c.note('combine-terms', 'a row is offered only if it passes its terms together');
  return outline;
}
