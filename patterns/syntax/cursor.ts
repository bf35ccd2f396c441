// Walks over the tokens of a query.
import { type Token, tokenize, Unclosed } from '../../lexer/tokens.js';
import { SyntaxFault } from '../core/errors.js';

export const MAX_DEPTH = 200;

/** A symbol for each character of a token from `start` on. */
function signsOf({ value, from }: Token, start = 0): Token[] {
  return [...value.slice(start)].map((sign, i) => ({
    kind: 'symbol',
    value: sign,
    from: from + start + i,
    to: from + start + i + 1,
  }));
}

/** Operators come a character at a time, since `+?` and `*|` mean something else in a pattern. */
function tokensOf(text: string): Token[] {
  try {
    return tokenize(text).flatMap((token) => (token.kind === 'symbol' ? signsOf(token) : token));
  } catch (error) {
    throw error instanceof Unclosed ? new SyntaxFault(error.message, text, error.offset) : error;
  }
}

/** For each bracket, the index of its partner. */
function pair(text: string, tokens: readonly Token[]): Map<number, number> {
  const partners = new Map<number, number>();
  const open: number[] = [];
  for (const [i, { kind, value, from }] of tokens.entries()) {
    if (kind !== 'symbol') continue;
    if ('(['.includes(value) && open.push(i) > MAX_DEPTH)
      throw new SyntaxFault(`brackets are nested more than ${MAX_DEPTH} deep; simplify the query`, text, from);
    if (!')]'.includes(value)) continue;
    const partner = open.pop();
    if (partner === undefined || tokens[partner].value !== (value === ')' ? '(' : '['))
      throw new SyntaxFault(`this "${value}" closes nothing; remove it, or open it`, text, from);
    partners.set(i, partner).set(partner, i);
  }
  if (open.length > 0)
    throw new SyntaxFault(
      'this bracket is never closed; close it, or remove it',
      text,
      tokens[open[open.length - 1]].from,
    );
  return partners;
}

/** A stretch of tokens with balanced brackets, and a position in it. */
export class Cursor {
  private constructor(
    readonly text: string,
    readonly tokens: readonly Token[],
    readonly partners: ReadonlyMap<number, number>,
    public at: number,
    readonly end: number,
  ) {}

  /** Leaves out final semicolons. */
  static over(text: string): Cursor {
    const tokens = tokensOf(text);
    const isSemicolon = ({ kind, value }: Token): boolean => kind === 'symbol' && value === ';';
    const end = tokens.findLastIndex((token) => !isSemicolon(token)) + 1;
    const second = tokens.slice(0, end).find(isSemicolon);
    if (second)
      throw new SyntaxFault('a profile is one statement; remove what follows this semicolon', text, second.from);
    return new Cursor(text, tokens, pair(text, tokens), 0, end);
  }

  get isDone(): boolean {
    return this.at >= this.end;
  }

  /** Where the next token starts in the text. */
  get offset(): number {
    return this.tokens.at(this.at)?.from ?? this.text.trimEnd().length;
  }

  slice(from = this.at, end = this.end): Cursor {
    return new Cursor(this.text, this.tokens, this.partners, from, end);
  }

  /** The same stretch, with the dollar signs that end a word as symbols of their own, unless `names` has the word. */
  detachDollars(names: ReadonlySet<string>): Cursor {
    const detached = this.tokens.slice(this.at, this.end).flatMap((token) => {
      if (token.kind !== 'word') return token;
      let { length } = token.value;
      while (token.value[length - 1] === '$' && !names.has(token.value.slice(0, length))) length--;
      return [{ ...token, value: token.value.slice(0, length), to: token.from + length }, ...signsOf(token, length)];
    });
    const tokens = [...this.tokens.slice(0, this.at), ...detached, ...this.tokens.slice(this.end)];
    return new Cursor(this.text, tokens, pair(this.text, tokens), this.at, this.at + detached.length);
  }

  peek(ahead = 0): Token | undefined {
    return this.at + ahead < this.end && this.at + ahead >= 0 ? this.tokens[this.at + ahead] : undefined;
  }

  /** `phrase` is keywords and symbols, with spaces between. */
  sees(phrase: string, ahead = 0): boolean {
    return phrase
      .split(' ')
      .every((value, i) => this.peek(ahead + i)?.value === value && this.peek(ahead + i)?.kind !== 'quoted');
  }

  seesName(ahead = 0): boolean {
    return ['word', 'quoted'].includes(this.peek(ahead)?.kind ?? '');
  }

  accept(phrase: string): boolean {
    if (!this.sees(phrase)) return false;
    this.at += phrase.split(' ').length;
    return true;
  }

  expect(phrase: string): void {
    for (const value of phrase.split(' '))
      if (!this.accept(value)) throw this.expected(/^\w/.test(value) ? value.toUpperCase() : `"${value}"`);
  }

  expectEnd(wanted: string): void {
    if (!this.isDone) throw this.expected(wanted);
  }

  fault(complaint: string, offset = this.offset): SyntaxFault {
    return new SyntaxFault(complaint, this.text, offset);
  }

  expected(wanted: string): SyntaxFault {
    const token = this.tokens.at(this.at);
    const shown = token && this.text.slice(token.from, Math.min(token.to, token.from + 40));
    return this.fault(`expected ${wanted}, but ${token ? `found "${shown}"` : 'the query ends'}`);
  }

  name(wanted: string): Token {
    if (!this.seesName()) throw this.expected(wanted);
    return this.tokens[this.at++];
  }

  wholeNumber(most: number): number {
    const token = this.peek();
    if (token?.kind !== 'number' || !/^\d+$/.test(token.value)) throw this.expected('a whole number');
    if (Number(token.value) > most) throw this.fault(`this number may be at most ${most}`);
    this.at++;
    return Number(token.value);
  }

  /** Passes one token, or a pair of brackets with all between them. */
  skip(): void {
    this.at = Math.max(this.at, this.partners.get(this.at) ?? 0) + 1;
  }

  /** Passes a pair of parentheses, and returns their inside. */
  parentheses(): Cursor {
    if (!this.sees('(')) throw this.expected('"("');
    const from = this.at + 1;
    this.skip();
    return this.slice(from, this.at - 1);
  }

  /**
   * Passes and returns all before the first of some phrases that is outside brackets, and is no part of a dotted name.
   */
  until(...phrases: string[]): Cursor {
    const from = this.at;
    const isDotted = (): boolean => this.seesName() && (this.sees('.', -1) || this.sees('.', 1));
    while (!this.isDone && (isDotted() || !phrases.some((phrase) => this.sees(phrase)))) this.skip();
    return this.slice(from, this.at);
  }

  /** The rest, split at commas. */
  list(wanted: string): Cursor[] {
    const items = [];
    do {
      items.push(this.until(','));
      if (items[items.length - 1].isDone) throw this.expected(wanted);
    } while (this.accept(','));
    return items;
  }
}
