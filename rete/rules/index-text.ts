// Files a test of text under the literals that it cannot match without. One pass over a value then serves them all.
// Case is folded by PostgreSQL on both sides, as ILIKE itself does it. A collation under which different bytes can be
// equal is left alone, and so are regular expressions where the collation may pair i with İ.
import { TEXTS } from '../core/types.js';
import { binary, cast, type Expr, isCall, sql } from '../expr/expr.js';
import { print } from '../expr/print.js';
import { all, SEPARATOR } from '../index/formula.js';
import type { Outline, OutlineTerm, TermKind } from '../index/outline.js';
import type { Compilation } from '../plan/compilation.js';
import { wholeOf } from '../plan/pieces.js';
import { comparesBytes, comparisonTerm, eachOf, type Found, isFixed, isRowSide, sidesOf } from './index-terms.js';

export const NEEDLE_SHARE = 1e-4;
/** A text that is made from another is seldom worth computing, since that one is mostly searched anyway. */
const PIECE_SHARE = 0.01;

const KINDS: Readonly<Partial<Record<string, TermKind>>> = {
  '~~': 'like',
  '~~*': 'like',
  '~': 'regex',
  '~*': 'regex in any case',
  'fn:regexp_like': 'regex',
  matches: 'regex',
  contains: 'substring',
  '^@': 'prefix',
  'fn:starts_with': 'prefix',
};
const PLAIN_CASES = /^"(C|POSIX|.*-x-icu)"$/;

/** An array as one text, in which each element stands between two separators. */
export function listText(array: Expr): Expr {
  const separator = sql`chr(${String(SEPARATOR.charCodeAt(0))})`;
  return sql`(${separator} || array_to_string(${array}, ${separator}) || ${separator})`;
}

function isSearchable(c: Compilation, text: Expr, pattern: Expr): boolean {
  return [text, pattern].every((side) => TEXTS.includes(c.typeOf(side).name) && comparesBytes(c, c.typeOf(side)));
}

/** The default is named too, since a pattern's `COLLATE "default"` overrides the column's own. */
function inCase(change: string, text: Expr, collation = '"default"'): Expr {
  return sql`${change}(${text} COLLATE ${collation})`;
}

/**
 * A text in one case, apart from ASCII letters, which the index folds by itself. In lower case it has every ASCII
 * needle that the text has. Undefined where the collation makes something else of an I.
 */
function foldedText(c: Compilation, text: Expr, collation: string | undefined, change = 'lower'): Expr | undefined {
  const letters = print(inCase(change, sql`'Ii'`, collation), { column: String });
  if (c.facts.value(`SELECT ${letters} IN ('ii', 'II') AND getdatabaseencoding() = 'UTF8'`) !== 'true')
    return undefined;
  const folded = inCase(change, text, collation);
  return sql`CASE WHEN length(${text}) = octet_length(${text}) THEN ${text} ELSE ${folded} END`;
}

/** Where to search for the needles of a test that tells cases apart. */
function featuresOf(c: Compilation, text: Expr): Pick<OutlineTerm, 'feature' | 'folded'> {
  const { collation } = c.typeOf(text);
  if (!isCall(text, 'fn:lower', 'fn:upper') || !TEXTS.includes(c.typeOf(text.args[0]).name))
    return { feature: text, folded: foldedText(c, text, collation) };
  return { feature: foldedText(c, text.args[0], collation, text.op.slice('fn:'.length)) ?? text };
}

/** The text that another is a piece of, in the case in which it has the piece's needles. */
function wholeText(c: Compilation, piece: Expr, isLowered: boolean): Expr | undefined {
  const { value, cases, isCut } = wholeOf(c, piece);
  const [change, other] = new Set([...cases, ...(isLowered ? ['lower'] : [])]);
  if (c.disabled.has('index-forms') || !isCut || other) return undefined;
  const { name } = c.typeOf(value);
  if (!TEXTS.includes(name.replace('[]', ''))) return undefined;
  const text = name.endsWith('[]') ? listText(value) : value;
  // Lists and documents are searched as they are by other terms, and cost too much to compute three times.
  if (!change && (text !== value || (isCall(text, 'cast:text') && !TEXTS.includes(c.typeOf(text.args[0]).name))))
    return text;
  return foldedText(c, text, c.typeOf(piece).collation, change) ?? (change ? undefined : text);
}

/** A term on a text, and if that is a piece of another, the same on the whole. */
export function withWhole(c: Compilation, piece: Expr, term: OutlineTerm, isLowered = false): Outline {
  const feature = wholeText(c, piece, isLowered);
  if (!feature) return term;
  return all([
    { ...term, feature, folded: undefined, isOfPiece: true },
    { ...term, share: PIECE_SHARE },
  ]);
}

/** With `quantifier`, the pattern is an array. */
function patternTerm(c: Compilation, op: string, text: Expr, pattern: Expr, quantifier?: string): Found | undefined {
  const kind = KINDS[op];
  const one = quantifier ? sql`(${pattern})[1]` : pattern;
  if (!kind || !isRowSide(text) || !isFixed(pattern) || !isSearchable(c, text, one)) return undefined;
  const { collation } = c.typeOf(binary('||', text, one));
  if (kind.startsWith('regex') && collation && !PLAIN_CASES.test(collation)) return undefined;
  const fold = (value: Expr): Expr => (op === '~~*' ? inCase('lower', value, collation) : value);
  const features = op === '~~*' ? { feature: foldedText(c, text, collation) ?? fold(text) } : featuresOf(c, text);
  const operand = quantifier ? eachOf(pattern, fold) : fold(pattern);
  const term = { kind, ...features, operand, needsAll: quantifier === 'all', share: NEEDLE_SHARE };
  const outline = collation === c.typeOf(text).collation ? withWhole(c, text, term, op === '~~*') : term;
  return { outline, subject: text, how: 'substrings' };
}

/** `split_part(x, '@', 2) = 'a'` needs an `a` in `x`. */
function equalPieceTerm(c: Compilation, condition: Expr): Found | undefined {
  const isList = isCall(condition, 'any:=');
  const sides = isList || isCall(condition, '=') ? sidesOf(condition) : undefined;
  if (!sides || (isList && sides.isMirrored) || isCall(sides.row, 'element') || !wholeOf(c, sides.row).isCut)
    return undefined;
  const { row, fixed } = sides;
  const feature = isSearchable(c, row, isList ? sql`(${fixed})[1]` : fixed) && wholeText(c, row, false);
  const equal = feature && comparisonTerm(c, condition);
  if (!equal) return undefined;
  const operand = isList ? eachOf(fixed, (each) => each) : fixed;
  const whole = { kind: 'substring' as const, feature, operand, isOfPiece: true, share: NEEDLE_SHARE };
  return { outline: all([whole, equal.outline]), subject: row, how: 'substrings' };
}

function fullTextTerm(c: Compilation, condition: Expr): Found | undefined {
  const sides = isCall(condition, '@@') ? sidesOf(condition) : undefined;
  if (!sides) return undefined;
  const [row, fixed] = [c.typeOf(sides.row).name, c.typeOf(sides.fixed).name];
  const isText = TEXTS.includes(row) && !sides.isMirrored;
  if (!(isText || row === 'tsvector') || !(fixed === 'tsquery' || (isText && TEXTS.includes(fixed)))) return undefined;
  const feature = listText(sql`tsvector_to_array(${isText ? sql`to_tsvector(${sides.row})` : sides.row})`);
  const operand = cast(fixed === 'tsquery' ? sides.fixed : sql`plainto_tsquery(${sides.fixed})`, 'text');
  return { outline: { kind: 'tsquery', feature, operand, share: NEEDLE_SHARE }, subject: sides.row, how: 'lexemes' };
}

export function textTerm(c: Compilation, condition: Expr): Found | undefined {
  if (condition.kind !== 'call') return undefined;
  const [, quantifier, op] = /^(?:(any|all):)?(.*)$/s.exec(condition.op) ?? [];
  if (!KINDS[op]) return equalPieceTerm(c, condition) ?? fullTextTerm(c, condition);
  const [text, pattern] = condition.args;
  // Named arguments can come in any order.
  if (condition.form.some((part) => String(part).includes('=>'))) return undefined;
  const flags = condition.args.at(2);
  return patternTerm(c, op, text, flags ? sql`('(?' || ${flags} || ')' || ${pattern})` : pattern, quantifier);
}
