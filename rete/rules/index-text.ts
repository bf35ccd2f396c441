// Files a test of text under the literals that it cannot match without. One pass over a value then serves them all.
// Case is folded by PostgreSQL on both sides, as ILIKE itself does it. A collation under which different bytes can be
// equal is left alone, and so are regular expressions where the collation may pair i with İ.
import { TEXTS } from '../core/types.js';
import { oriented } from '../expr/comparison.js';
import { binary, cast, constant, type Expr, isCall, sql } from '../expr/expr.js';
import { print } from '../expr/print.js';
import { SEPARATOR } from '../index/formula.js';
import type { OutlineTerm, TermKind } from '../index/outline.js';
import type { Compilation } from '../plan/compilation.js';
import { comparesBytes, eachOf, type Found, isFixed, isRowSide, sidesOf } from './index-terms.js';

export const NEEDLE_SHARE = 0.001;

const KINDS: Readonly<Partial<Record<string, TermKind>>> = {
  '~~': 'like',
  '~~*': 'like',
  '~': 'regex',
  '~*': 'regex in any case',
  'fn:regexp_like': 'regex',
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
function lowered(text: Expr, collation = '"default"'): Expr {
  return sql`lower(${text} COLLATE ${collation})`;
}

/**
 * A text in lower case, apart from ASCII letters, which the index folds by itself. It has every ASCII needle that
 * the text has. Undefined where the collation makes something else of an I.
 */
function foldedText(c: Compilation, text: Expr, collation: string | undefined): Expr | undefined {
  const letter = print(lowered(sql`'I'`, collation), { column: String });
  if (c.facts.value(`SELECT ${letter} = 'i' AND getdatabaseencoding() = 'UTF8'`) !== 'true') return undefined;
  return sql`CASE WHEN length(${text}) = octet_length(${text}) THEN ${text} ELSE ${lowered(text, collation)} END`;
}

/** Where to search for the needles of a test that tells cases apart. */
function featuresOf(c: Compilation, text: Expr): Pick<OutlineTerm, 'feature' | 'folded'> {
  const { collation } = c.typeOf(text);
  if (!isCall(text, 'fn:lower') || !TEXTS.includes(c.typeOf(text.args[0]).name))
    return { feature: text, folded: foldedText(c, text, collation) };
  return { feature: foldedText(c, text.args[0], collation) ?? text };
}

/** With `quantifier`, the pattern is an array. */
function patternTerm(c: Compilation, op: string, text: Expr, pattern: Expr, quantifier?: string): Found | undefined {
  const kind = KINDS[op];
  const one = quantifier ? sql`(${pattern})[1]` : pattern;
  if (!kind || !isRowSide(text) || !isFixed(pattern) || !isSearchable(c, text, one)) return undefined;
  const { collation } = c.typeOf(binary('||', text, one));
  if (kind.startsWith('regex') && collation && !PLAIN_CASES.test(collation)) return undefined;
  const fold = (value: Expr): Expr => (op === '~~*' ? lowered(value, collation) : value);
  const features = op === '~~*' ? { feature: foldedText(c, text, collation) ?? fold(text) } : featuresOf(c, text);
  const operand = quantifier ? eachOf(pattern, fold) : fold(pattern);
  const outline = { kind, ...features, operand, needsAll: quantifier === 'all', share: NEEDLE_SHARE };
  return { outline, subject: text, how: 'substrings' };
}

/** `strpos(x, 'a') > 0` and its kin. If position 0 passes too, the needle is empty, which every text contains. */
function positionTerm(c: Compilation, condition: Expr): Found | undefined {
  const found = oriented(condition, (side) => isCall(side, 'fn:strpos', 'fn:position'), isFixed);
  const sides = found && found.op !== 'same' ? sidesOf(found.left) : undefined;
  if (!found || !sides || sides.isMirrored || !isSearchable(c, sides.row, sides.fixed)) return undefined;
  const passesAbsent = binary(found.op, constant(0, 'integer'), found.right);
  const operand = sql`CASE WHEN ${passesAbsent} THEN '' ELSE ${cast(sides.fixed, 'text')} END`;
  const outline = { kind: 'substring' as const, ...featuresOf(c, sides.row), operand, share: NEEDLE_SHARE };
  return { outline, subject: sides.row, how: 'substrings' };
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
  if (!KINDS[op]) return positionTerm(c, condition) ?? fullTextTerm(c, condition);
  const [text, pattern] = condition.args;
  // Named arguments can come in any order.
  if (condition.form.some((part) => String(part).includes('=>'))) return undefined;
  const flags = condition.args.at(2);
  return patternTerm(c, op, text, flags ? sql`('(?' || ${flags} || ')' || ${pattern})` : pattern, quantifier);
}
