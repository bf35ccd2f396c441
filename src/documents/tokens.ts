export const MAX_DEPTH = 10_000;
/** In characters. It also bounds whatever a parser holds back: a tag with its attributes, a comment, a DOCTYPE. */
export const MAX_TOKEN_LENGTH = 16 * 1024 * 1024;

/** Both count from 1. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

/** A document that cannot be loaded. */
export class DocumentError extends Error implements Position {
  readonly line: number;
  readonly column: number;

  constructor({ line, column }: Position, problem: string) {
    super(`line ${line}, column ${column}: ${problem}`);
    this.name = 'DocumentError';
    this.line = line;
    this.column = column;
  }
}

/** What is wrong with a document, said by code that does not know where the parser is. */
export class Fault extends Error {}

/** Turns the text of one format into calls of a `TokenWriter`. It throws `Fault`. */
export interface DocumentParser {
  /** Where it stopped. */
  readonly position: Position;
  /** How many characters it has read since it last finished anything. */
  readonly heldBack: number;
  write(text: string): void;
  end(): void;
}

export function checkLength(length: number): void {
  if (length > MAX_TOKEN_LENGTH) {
    throw new Fault(
      `One text, tag or comment is longer than the limit of ${MAX_TOKEN_LENGTH.toLocaleString('en-US')} characters. ` +
        `Shorten it, or close what was left open before it.`,
    );
  }
}

const ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const SPECIAL = /[\\\n\r\t]/;
const EVERY_SPECIAL = new RegExp(SPECIAL, 'g');

function field(text: string): string {
  checkLength(text.length);
  return SPECIAL.test(text) ? text.replace(EVERY_SPECIAL, (character) => ESCAPES[character]) : text;
}

/** Only what XML and JSON call white space: `String.trim` would take a no-break space too. */
function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && ' \n\t\r'.includes(text[start])) start++;
  while (start < end && ' \n\t\r'.includes(text[end - 1])) end--;
  return text.slice(start, end);
}

/** Numbers a document's tokens, and spells them as rows of COPY's text format. */
export class TokenWriter {
  count = 0;
  private rows = '';
  private pendingText = '';
  private readonly openNames: string[] = [];

  constructor(private lastIdx: bigint) {}

  open(name: string): void {
    if (this.openNames.length === MAX_DEPTH)
      throw new Fault(
        `Elements are nested deeper than the limit of ${MAX_DEPTH.toLocaleString('en-US')}. Flatten the document.`,
      );
    this.endText();
    const token = field(name);
    this.openNames.push(token);
    this.add(`open\t${token}\t<${token}>`);
  }

  attribute(name: string, value: string): void {
    this.add(`attr\t${field(name)}\t${field(value)}`);
  }

  /** Everything between two tags makes one token. */
  text(piece: string): void {
    this.pendingText += piece;
    checkLength(this.pendingText.length);
  }

  close(): void {
    this.endText();
    const token = this.openNames.pop();
    this.add(`close\t${token}\t</${token}>`);
  }

  /** The rows written since the last call. */
  take(): string {
    const { rows } = this;
    this.rows = '';
    return rows;
  }

  private endText(): void {
    if (this.pendingText === '') return;
    const text = field(trim(this.pendingText));
    this.pendingText = '';
    if (text !== '') this.add(`text\t${text}\t${text}`);
  }

  private add(columns: string): void {
    this.count++;
    this.rows += `${++this.lastIdx}\t${columns}\n`;
  }
}
