// A statement's tokens, with what lies between brackets nested.
import { identifier } from '../../common/text.js';
import { tokenize, Unclosed } from '../../lexer/tokens.js';
import { BadCall } from '../core/aggregate.js';

export interface Token {
  readonly start: number;
  end: number;
  /**
   * A keyword or a name without quotes, in small letters; anything else as written. For a group, its opening bracket.
   */
  readonly word: string;
  readonly inside?: Token[];
}

export type Tokens = readonly Token[];

/** A change to a statement's text. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const CLOSING = new Map([
  ['(', ')'],
  ['[', ']'],
  ['{', '}'],
]);
const MAX_DEPTH = 500;

export function nameOf({ word }: Token): string {
  return word.startsWith('"') ? word.slice(1, -1).replaceAll('""', '"') : word;
}

export function isName(token: Token | undefined): token is Token {
  return token !== undefined && /^["_\p{L}][^']*$|^"/u.test(token.word);
}

export function split(tokens: Tokens, separator: string): Token[][] {
  const parts: Token[][] = [[]];
  for (const token of tokens) {
    if (token.word === separator) parts.push([]);
    else parts[parts.length - 1].push(token);
  }
  return parts.filter((part) => part.length > 0);
}

/** Where a keyword is, and not a column of the same name, or -1. */
export function findKeyword(tokens: Tokens, ...words: string[]): number {
  return tokens.findIndex(
    ({ word }, i) => words.includes(word) && !['.', 'as', 'distinct'].includes(tokens[i - 1]?.word),
  );
}

/** Each list of tokens in a tree, the outermost first. */
export function levels(tokens: Tokens): Tokens[] {
  return [tokens, ...tokens.flatMap(({ inside }) => (inside ? levels(inside) : []))];
}

export class Statement {
  readonly text: string;
  readonly tokens: Tokens;
  /** Where each token starts, by its place in bytes, which is what the parser counts. */
  readonly #starts = new Map<number, number>();

  constructor(text: string) {
    this.text = text.replace(/^\uFEFF/, ' ');
    this.tokens = this.#nest(this.#scan());
  }

  #scan(): Token[] {
    let [byte, counted] = [0, 0];
    try {
      return tokenize(this.text).map(({ kind, value, from, to }) => {
        byte += Buffer.byteLength(this.text.slice(counted, from));
        counted = from;
        this.#starts.set(byte, from);
        return { start: from, end: to, word: kind === 'quoted' ? identifier(value) : value };
      });
    } catch (error) {
      if (error instanceof Unclosed) this.fail(error.message, { start: error.offset });
      throw error;
    }
  }

  #nest(flat: Tokens): Tokens {
    const root = { start: 0, end: 0, word: '', inside: [] };
    const open: Required<Token>[] = [root];
    for (const token of flat) {
      const group = open[open.length - 1];
      if (CLOSING.has(token.word)) {
        if (open.push({ ...token, inside: [] }) > MAX_DEPTH)
          this.fail(`brackets are nested more than ${MAX_DEPTH} deep`, token);
        group.inside.push(open[open.length - 1]);
      } else if (!')]}'.includes(token.word)) group.inside.push(token);
      else if (token.word === CLOSING.get(group.word)) open.splice(-1)[0].end = token.end;
      else this.fail(`syntax error at or near "${token.word}"`, token);
    }
    if (open.length > 1) this.fail('this bracket is not closed', open[open.length - 1]);
    return root.inside;
  }

  /** Where the token starts that a parse tree has at a location. */
  startOf(location: number | undefined): number {
    return this.#starts.get(location ?? 0) ?? 0;
  }

  /** The text from the first of some tokens to the last, with the splices that fall within it. */
  print(tokens: Tokens, splices: readonly Splice[] = []): string {
    if (tokens.length === 0) return '';
    const last = tokens[tokens.length - 1].end;
    let [text, at] = ['', tokens[0].start];
    for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
      if (splice.start >= at && splice.end <= last)
        [text, at] = [text + this.text.slice(at, splice.start) + splice.text, splice.end];
    }
    return text + this.text.slice(at, last);
  }

  fail(message: string, at: Pick<Token, 'start'> | undefined): never {
    const lines = this.text.slice(0, at?.start).split('\n');
    throw new BadCall(`${message} (line ${lines.length}, column ${lines[lines.length - 1].length + 1})`);
  }
}
