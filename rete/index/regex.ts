// The texts that a value must contain to match one of PostgreSQL's advanced regular expressions.
// Whatever is not understood here matches anything, so the answer can only be too weak.
import { all, ALWAYS, any, type Contains, contains, type Tree } from './formula.js';

/** What a part of an expression matches: exactly one of a few strings, or else something that has these needles. */
type Part = { readonly strings: readonly string[] } | { readonly needles: Tree<Contains> };

const MAX_STRINGS = 16;
const MAX_DEPTH = 50;
const ANYTHING: Part = { needles: ALWAYS };
const EMPTY: Part = { strings: [''] };

/** Matches no character. `^` and `$` count too, since they can also match at a line's ends. */
const CONSTRAINT = /[$^]|\\[AZmMyY]|\[\[:[<>]:\]\]/y;
/** No two of its alternatives start alike, or brackets that are never closed would take exponential time. */
const BRACKETS = /\[\^?\]?(?:\[([:.=])(?:(?!\1\]).)*\1\]|\[(?![:.=])|\\c.|\\[^c]|[^\\\][])*\]/suy;
const PLAIN_BRACKETS = /^\[([^\]^\\[-]+)\]$/u;
/** An escape that starts with a letter or a digit, with all the characters that may belong to it. */
const NAMED_ESCAPE = /\\(?:c.|[xuU][\da-fA-F]*|\d+|[\p{L}\p{N}])/suy;
const QUANTIFIER = /(?:[*+?]|\{(\d+)(?:,\d*)?\})\??/y;
const OPTIONS = /^\*\*\*=|^(?:\*\*\*:)?(?:\(\?([a-z]*)\))?/;
/** The other options change the syntax. */
const KNOWN_OPTIONS = /^(?:[cimnpsw]*[qx]?[cimnpsw]*|[cimnpstw]*)$/;
/** What the option `x` skips. */
const LAYOUT = /(?:[ \t-\r]|#[^\n]*)*/y;

class NotUnderstood extends Error {}

function needlesOf(part: Part): Tree<Contains> {
  return 'strings' in part ? any(part.strings.map(contains)) : part.needles;
}

/** The characters that match one in any case. ASCII is left as it is, since needles are found in any ASCII case. */
function spellings(character: string): Part {
  if (character < '\u0080') return { strings: [character] };
  const cases = [character, character.toLowerCase(), character.toUpperCase()];
  // JavaScript has no single other case for ß, İ or ᾳ, where the database may have one.
  return cases.every((each) => [...each].length === 1) ? { strings: [...new Set(cases)] } : ANYTHING;
}

class Reader {
  #at = 0;

  constructor(
    readonly text: string,
    readonly literal: (character: string) => Part,
    readonly hasLayout: boolean,
  ) {}

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.text);
    this.#at += found?.[0].length ?? 0;
    return found;
  }

  #skipLayout(): void {
    if (this.hasLayout) this.#take(LAYOUT);
  }

  whole(): Part {
    const part = this.#alternatives(0);
    if (this.#at < this.text.length) throw new NotUnderstood();
    return part;
  }

  #alternatives(depth: number): Part {
    if (depth > MAX_DEPTH) throw new NotUnderstood();
    const branches = [this.#sequence(depth)];
    while (this.#take(/\|/y)) branches.push(this.#sequence(depth));
    return oneOf(branches);
  }

  #sequence(depth: number): Part {
    const finished: Part[] = [];
    let run: readonly string[] = [''];
    this.#skipLayout();
    while (this.#at < this.text.length && !'|)'.includes(this.text[this.#at])) {
      const part = this.#quantified(this.#atom(depth));
      this.#skipLayout();
      if ('strings' in part && run.length * part.strings.length <= MAX_STRINGS) {
        run = run.flatMap((start) => part.strings.map((end) => start + end));
      } else {
        finished.push({ strings: run }, ...('strings' in part ? [] : [part]));
        run = 'strings' in part ? part.strings : [''];
      }
    }
    return finished.length === 0 ? { strings: run } : { needles: all([...finished, { strings: run }].map(needlesOf)) };
  }

  #quantified(atom: Part): Part {
    this.#skipLayout();
    const found = this.#take(QUANTIFIER);
    if (!found) return atom;
    if (found[0].startsWith('?')) return oneOf([atom, EMPTY]);
    return found[0].startsWith('+') || Number(found[1]) > 0 ? { needles: needlesOf(atom) } : ANYTHING;
  }

  #atom(depth: number): Part {
    if (this.#take(CONSTRAINT)) return EMPTY;
    if (this.#take(NAMED_ESCAPE) ?? this.#take(/\./y)) return ANYTHING;
    const brackets = this.#take(BRACKETS);
    if (brackets) {
      const listed = PLAIN_BRACKETS.exec(brackets[0]);
      return listed && listed[1].length <= 4 ? oneOf([...listed[1]].map(this.literal)) : ANYTHING;
    }
    const group = this.#take(/\((\?:|\?<?[=!])?/y);
    if (group) {
      const inner = this.#alternatives(depth + 1);
      if (!this.#take(/\)/y)) throw new NotUnderstood();
      return /[=!]/.test(group[0]) ? EMPTY : inner;
    }
    const character = this.#take(/\\(.)|([^*+?{[\\])/suy);
    if (!character) throw new NotUnderstood();
    return this.literal(character[1] ?? character[2]);
  }
}

function oneOf(parts: readonly Part[]): Part {
  const strings = parts.flatMap((part) => ('strings' in part ? part.strings : []));
  return parts.every((part) => 'strings' in part) && strings.length <= MAX_STRINGS
    ? { strings: [...new Set(strings)] }
    : { needles: any(parts.map(needlesOf)) };
}

export function regexNeedles(pattern: string, inAnyCase: boolean): Tree<Contains> {
  const [prefix, options = ''] = OPTIONS.exec(pattern) ?? [''];
  const [body, hasLayout] = [pattern.slice(prefix.length), options.includes('x')];
  // Which other characters are spaces depends on the locale.
  if (!KNOWN_OPTIONS.test(options) || (hasLayout && /[^ -~\t-\r]/.test(body))) return ALWAYS;
  const text = prefix === '***=' || options.includes('q') ? body.replace(/[^\p{L}\p{N}]/gu, '\\$&') : body;
  const literal = inAnyCase || options.includes('i') ? spellings : (each: string): Part => ({ strings: [each] });
  try {
    return needlesOf(new Reader(text, literal, hasLayout).whole());
  } catch (error) {
    if (error instanceof NotUnderstood) return ALWAYS;
    throw error;
  }
}
