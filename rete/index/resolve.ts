// Turns an outline into one profile's formula, given the values that PostgreSQL found for its operands.
import { groupBy } from '../../common/collections.js';
import { arrayText, literal } from '../../common/text.js';
import { addressAt, viewOf } from './cells.js';
import {
  all,
  ALWAYS,
  any,
  type Check,
  contains,
  EDGE,
  type FeatureSql,
  type Formula,
  isBranch,
  leavesOf,
  mapLeaves,
  NEVER,
  SEPARATOR,
  type Term,
  type Tree,
} from './formula.js';
import { containmentNeedles, jsonPathNeedles, jsonStringNeedles } from './json.js';
import { likeNeedles } from './like.js';
import type { FeatureTemplate, StoredTerm, TermKind } from './outline.js';
import { regexNeedles } from './regex.js';
import { tsqueryNeedles } from './tsquery.js';

export interface Resolver {
  /** The texts of the term's operand, or undefined if they could not be computed. */
  operand(term: StoredTerm): readonly (string | null)[] | undefined;
  feature(template: FeatureTemplate): FeatureSql;
  /** Texts are searched as the database stores them, so in any other encoding only ASCII can be looked for. */
  readonly isUtf8: boolean;
}

/** Numbers reach the index as floats. These bound the error, and the sizes at which it is not relative. */
const ROUNDING = 1e-12;
const TINY = 1e-290;
const HUGE = 1e300;

/** A term with a longer operand, or with more needles, is left to PostgreSQL. */
const MAX_OPERAND_LENGTH = 65_536;
const MAX_CHECKS = 200_000;

const NOT_ASCII = /\P{ASCII}+/u;
/** The ends of a piece are not those of the whole, case may change with them, and JSON escapes some characters. */
const NOT_PLAIN = /[^ !#-[\]-~]+/u;
const BAND_SHARE = 0.05;
/** Each character of a needle is taken to leave this share of the texts. */
const CHARACTER_SHARE = 0.25;

function numberOf(text: string): number {
  return text === 'NaN' ? Infinity : Number(text);
}

/** A little below a lower bound. Signs are exact, so `> 0` can leave out the zeros, which are often most rows. */
function lowerBound(value: number, isZero: boolean, isStrict: boolean): number {
  if (isZero) return isStrict ? Number.MIN_VALUE : 0;
  const bound = Math.min(value, HUGE);
  return bound < -HUGE ? -Infinity : bound - Math.abs(bound) * ROUNDING - TINY;
}

function checksOf(
  kind: Exclude<TermKind, 'equal' | 'settled'>,
  operand: string,
): Tree<Check & { path?: readonly string[] }> {
  const isZero = /^-?0(\.0*)?$/.test(operand);
  switch (kind) {
    case 'low':
    case 'above':
      return { kind: 'range', low: lowerBound(numberOf(operand), isZero, kind === 'above'), high: Infinity };
    case 'high':
    case 'below':
      return { kind: 'range', low: -Infinity, high: -lowerBound(-numberOf(operand), isZero, kind === 'below') };
    case 'network': {
      const [low, high] = operand.split(' ').map((hex) => addressAt(viewOf(Buffer.from(hex, 'hex')), 0));
      return { kind: 'range', low, high };
    }
    case 'like':
      return likeNeedles(operand);
    case 'regex':
    case 'regex in any case':
      return regexNeedles(operand, kind !== 'regex');
    case 'substring':
      return contains(operand);
    case 'prefix':
      return contains(EDGE + operand);
    case 'element':
      return contains(SEPARATOR + operand + SEPARATOR);
    case 'tsquery':
      return tsqueryNeedles(operand);
    case 'json':
      return containmentNeedles(operand);
    case 'json key':
      return jsonStringNeedles(operand);
    case 'json path':
      return jsonPathNeedles(operand);
  }
}

function textAt(json: FeatureSql, path: readonly string[]): FeatureSql {
  const value = path.length > 0 ? `${json.sql} #> CAST(${literal(arrayText(path))} AS text[])` : json.sql;
  return { ...json, sql: `CAST(${value} AS text)` };
}

function resolveTerm(term: StoredTerm, resolver: Resolver): Formula {
  const { kind, share, needsAll, isOfPiece } = term;
  const operands = resolver.operand(term)?.filter((operand) => operand !== null);
  if (!operands || operands.some(({ length }) => length > MAX_OPERAND_LENGTH)) return ALWAYS;
  if (kind === 'settled') return operands.includes('true') ? ALWAYS : NEVER;
  const feature = resolver.feature(term.feature);
  const folded = term.folded && resolver.feature(term.folded);
  if (kind === 'equal')
    return operands.length > 0
      ? { kind, feature, values: operands.map(Number), share: share * operands.length }
      : NEVER;
  const parts = [];
  let size = 0;
  for (const operand of operands) {
    const part = checksOf(kind, operand);
    if ((size += leavesOf(part).length) > MAX_CHECKS) return ALWAYS;
    parts.push(part);
  }
  const checks = (needsAll ? all : any)(parts);
  return mapLeaves(checks, ({ path, ...check }): Formula => {
    if (check.kind !== 'contains') return { ...check, feature, share };
    const unsure = isOfPiece ? NOT_PLAIN : resolver.isUtf8 ? undefined : NOT_ASCII;
    const pieces = unsure ? check.needle.split(unsure) : [check.needle];
    return mapLeaves(all(pieces.map(contains)), ({ needle }) => ({
      kind: 'contains',
      needle,
      feature: path ? textAt(feature, path) : folded && !NOT_ASCII.test(needle) ? folded : feature,
      share: Math.max(share, CHARACTER_SHARE ** (needle.length - 1) / 2),
    }));
  });
}

/** `x >= a AND x <= b` is far rarer than either. */
function withBands(formula: Formula): Formula {
  if (!isBranch(formula)) return formula;
  const parts = formula.parts.map(withBands);
  if (formula.kind === 'any') return any(parts);
  const ranges = parts.filter((part) => part.kind === 'range');
  const bands = [...groupBy(ranges, ({ feature }) => feature.sql).values()].map((alike) =>
    alike.reduce((a, b): Extract<Term, { kind: 'range' }> => {
      const [low, high] = [Math.max(a.low, b.low), Math.min(a.high, b.high)];
      return { ...a, low, high, share: Math.min(a.share, b.share, Number.isFinite(high - low) ? BAND_SHARE : 1) };
    }),
  );
  return all([...parts.filter((part) => part.kind !== 'range'), ...bands]);
}

export function resolve(outline: Tree<StoredTerm>, resolver: Resolver): Formula {
  return withBands(mapLeaves(outline, (term) => resolveTerm(term, resolver)));
}
