// Cuts SQL into tokens where PostgreSQL's scanner does, with `standard_conforming_strings` on.
// libpg-query has that scanner, but it is far slower, and does not say where a text goes wrong.
// The database has a twin of this module in sql/registration/scan_sql.sql.

/** A `symbol` is an operator or punctuation. A string or a quoted name includes its prefix, such as E or U&. */
export type TokenKind = 'word' | 'quoted' | 'string' | 'number' | 'parameter' | 'symbol';

export interface Token {
  readonly kind: TokenKind;
  /** A word in lower case, a quoted name without its quotes, and anything else as written. */
  readonly value: string;
  readonly from: number;
  readonly to: number;
}

/** The text ends inside a string, a quoted name or a comment. */
export class Unclosed extends Error {
  constructor(
    what: 'quote' | 'comment',
    closing: string,
    readonly offset: number,
  ) {
    super(`this ${what} is never closed; end it with ${closing}`);
  }
}

const BYTE_ORDER_MARK = '\uFEFF';
const DIGITS = String.raw`\d(?:_?\d)*`;
const NUMBER = new RegExp(
  String.raw`0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|` +
    String.raw`(?:${DIGITS}(?:\.(?!\.)(?:${DIGITS})?)?|\.${DIGITS})(?:e[+-]?${DIGITS})?`,
  'iy',
);
const PARAMETER = /\$\d+/y;
const DOLLAR_QUOTE = /\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/y;
const LINE_COMMENT = /--[^\n\r]*/y;
const COMMENT_MARK = /\/\*|\*\//g;
/** A string goes on after blank space that has a line break in it. */
const CONTINUATION = /[ \t\f\v]*(?:--[^\n\r]*)?[\n\r](?:[ \t\f\v\n\r]|--[^\n\r]*[\n\r])*'/y;
const OPERATOR = /(?:(?!--|\/\*)[~!@#^&|`?+\-*/%<>=])+/y;
const TWO_SIGNS = /::|:=|\.\./y;

const [OTHER, SPACE, LETTER, DIGIT, DOLLAR] = [0, 1, 2, 3, 4];
const CLASSES = Uint8Array.from({ length: 128 }, (_, code) =>
  Math.max(
    OTHER,
    [/[ \t\n\r\f\v]/, /[A-Za-z_]/, /\d/, /\$/].findIndex((set) => set.test(String.fromCharCode(code))) + 1,
  ),
);

/** All that is not ASCII counts as a letter. */
function classAt(text: string, at: number): number {
  if (at >= text.length) return OTHER;
  const code = text.charCodeAt(at);
  return code < 128 ? CLASSES[code] : LETTER;
}

/** Where a sticky expression's match ends, or 0 if it has none there. */
function matchEnd(expression: RegExp, text: string, from: number): number {
  expression.lastIndex = from;
  return expression.test(text) ? expression.lastIndex : 0;
}

function commentEnd(text: string, from: number): number {
  COMMENT_MARK.lastIndex = from;
  for (let depth = 0, mark = COMMENT_MARK.exec(text); mark; mark = COMMENT_MARK.exec(text)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return COMMENT_MARK.lastIndex;
  }
  throw new Unclosed('comment', '*/', from);
}

function isEscaped(text: string, at: number): boolean {
  let start = at;
  while (text[start - 1] === '\\') start--;
  return (at - start) % 2 === 1;
}

/** `opening` is the place of the first quote, and `prefix` what comes before it, in lower case. */
function quoteEnd(text: string, opening: number, prefix: string): number {
  const quote = text[opening];
  for (let at = opening + 1; ;) {
    const closing = text.indexOf(quote, at);
    if (closing < 0) throw new Unclosed('quote', quote, opening);
    at = closing + 1;
    if (prefix === 'e' && isEscaped(text, closing)) continue;
    if (text[at] === quote && prefix !== 'b' && prefix !== 'x') {
      at++;
      continue;
    }
    const continued = quote === "'" && text[at] !== ':' ? matchEnd(CONTINUATION, text, at) : 0;
    if (continued === 0) return at;
    at = continued;
  }
}

function dollarQuoteEnd(text: string, from: number, inside: number): number {
  const delimiter = text.slice(from, inside);
  const closing = text.indexOf(delimiter, inside);
  if (closing < 0) throw new Unclosed('quote', delimiter, from);
  return closing + delimiter.length;
}

/** An operator that has only SQL's own signs cannot end in + or -, so that `a=-1` means what it seems to. */
function symbolEnd(text: string, from: number): number {
  const first = text[from];
  if (first === '(' || first === ')' || first === ',') return from + 1;
  if (first === '.' || first === ':') return matchEnd(TWO_SIGNS, text, from) || from + 1;
  let to = matchEnd(OPERATOR, text, from);
  if (to <= from + 1) return from + 1;
  if (!/[~!@#^&|`?%]/.test(text.slice(from, to))) while (to > from + 1 && '+-'.includes(text[to - 1])) to--;
  return to;
}

/** If the letter at `from` is the prefix of a string or a quoted name, the place of the quote. Otherwise 0. */
function quoteAfter(text: string, from: number): number {
  if (text[from + 1] === "'") return 'eEbBxX'.includes(text[from]) ? from + 1 : 0;
  return text[from + 1] === '&' && /^[uU]&['"]/.test(text.slice(from, from + 3)) ? from + 2 : 0;
}

/** Calls `visit` for each token, and makes no object for it. Comments and a leading byte order mark are passed over. */
export function scan(text: string, visit: (kind: TokenKind, from: number, to: number) => void): void {
  for (let from = text.startsWith(BYTE_ORDER_MARK) ? 1 : 0, to = from; from < text.length; from = to) {
    const kind = classAt(text, from);
    const first = text[from];
    to = from + 1;
    if (kind === SPACE) continue;
    if (kind === LETTER) {
      while (classAt(text, to) >= LETTER) to++;
      const quote = to === from + 1 ? quoteAfter(text, from) : 0;
      if (quote > 0) to = quoteEnd(text, quote, first.toLowerCase());
      visit(quote === 0 ? 'word' : text[quote] === '"' ? 'quoted' : 'string', from, to);
    } else if (kind === DIGIT || (first === '.' && classAt(text, to) === DIGIT)) {
      visit('number', from, (to = matchEnd(NUMBER, text, from)));
    } else if (first === "'" || first === '"') {
      visit(first === '"' ? 'quoted' : 'string', from, (to = quoteEnd(text, from, '')));
    } else if (kind === DOLLAR) {
      const [inside, parameter] = [matchEnd(DOLLAR_QUOTE, text, from), matchEnd(PARAMETER, text, from)];
      to = inside > 0 ? dollarQuoteEnd(text, from, inside) : parameter || to;
      visit(inside > 0 ? 'string' : parameter > 0 ? 'parameter' : 'symbol', from, to);
    } else if (first === '-' && text[to] === '-') to = matchEnd(LINE_COMMENT, text, from);
    else if (first === '/' && text[to] === '*') to = commentEnd(text, from);
    else visit('symbol', from, (to = symbolEnd(text, from)));
  }
}

function valueOf(kind: TokenKind, written: string): string {
  if (kind === 'word') return written.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  return kind === 'quoted' ? written.slice(written.indexOf('"') + 1, -1).replaceAll('""', '"') : written;
}

export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  scan(text, (kind, from, to) => tokens.push({ kind, value: valueOf(kind, text.slice(from, to)), from, to }));
  return tokens;
}

/** Replaces each token for which `replacement` gives a text. */
export function replaceTokens(
  text: string,
  replacement: (kind: TokenKind, from: number, to: number) => string | undefined,
): string {
  let [result, copied] = ['', 0];
  scan(text, (kind, from, to) => {
    const replaced = replacement(kind, from, to);
    if (replaced === undefined) return;
    result += text.slice(copied, from) + replaced;
    copied = to;
  });
  return result + text.slice(copied);
}
