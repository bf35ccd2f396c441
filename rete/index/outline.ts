// An outline is what the predicate index knows of a condition: a tree of terms that holds whenever the condition does.
// It is made once for all the profiles of a shape. Each profile's own literals then turn it into a formula.
import { sortBy, sum } from '../../common/collections.js';
import type { Expr } from '../expr/expr.js';
import type { Template } from '../expr/template.js';
import { any, type FeatureSql, isBranch, type Tree } from './formula.js';

/**
 * How a term's operand is read. `low` and `high` include the operand itself; `above` and `below` do not.
 * A `settled` term holds for every row if its operand is true, and otherwise for none.
 */
export type TermKind =
  | 'settled'
  | 'equal'
  | 'low'
  | 'above'
  | 'high'
  | 'below'
  | 'network'
  | 'like'
  | 'regex'
  | 'regex in any case'
  | 'substring'
  | 'prefix'
  | 'element'
  | 'tsquery'
  | 'json'
  | 'json key'
  | 'json path';

export interface OutlineTerm<Feature = Expr, Operand = Expr> {
  readonly kind: TermKind;
  /** A value that PostgreSQL computes from a row: a number, an address or a text. */
  readonly feature: Feature;
  /** The same text in lower case. It serves needles in ASCII, so that one feature serves LIKE and ILIKE alike. */
  readonly folded?: Feature;
  /** It has no columns, and gives a text or an array of them. The term holds for any one of those. */
  readonly operand: Operand;
  /** The term needs all of the array's elements instead. */
  readonly needsAll?: boolean;
  /** The test is of a piece of the feature, so only the plain ASCII in its needles is looked for, anywhere. */
  readonly isOfPiece?: boolean;
  /** The estimated share of rows that one operand lets through. For needles, it is the least. */
  readonly share: number;
}

export type Outline = Tree<OutlineTerm>;

export interface FeatureTemplate extends Omit<FeatureSql, 'sql'> {
  readonly sql: Template;
}

/** A term as a production keeps it. */
export type StoredTerm = OutlineTerm<FeatureTemplate, Template>;

function shareOf(outline: Outline): number {
  if (!isBranch(outline)) return outline.share;
  const shares = outline.parts.map(shareOf);
  return outline.kind === 'any' ? sum(shares) : shares.reduce((a, b) => Math.min(a, b), Infinity);
}

/** The outline with only the rarest part of each AND. */
export function rarest(outline: Outline): Outline {
  if (!isBranch(outline) || outline.parts.length === 0) return outline;
  return outline.kind === 'any' ? any(outline.parts.map(rarest)) : rarest(sortBy(outline.parts, shareOf)[0]);
}
