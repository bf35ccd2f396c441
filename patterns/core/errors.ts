/** A query that cannot be compiled, or a search that cannot go on. The message is the profile's `error`. */
export class PatternError extends Error {
  /** `profile` is the one to blame, where several are matched together. */
  constructor(
    message: string,
    readonly profile?: number,
  ) {
    super(message);
  }
}

/** One of several patterns that are matched together takes far more than its share of the time. */
export class HoldsUpOthers extends PatternError {
  constructor(override readonly profile: number) {
    super('it holds up the patterns that share its input', profile);
  }
}

/** A fault at one place in the query's text. */
export class SyntaxFault extends PatternError {
  readonly line: number;
  readonly column: number;

  constructor(
    readonly complaint: string,
    text: string,
    offset: number,
  ) {
    const lines = text
      .slice(0, offset)
      .replace(/^\uFEFF/, '')
      .split(/\r\n|\r|\n/);
    const [line, column] = [lines.length, [...lines[lines.length - 1]].length + 1];
    super(`line ${line}, column ${column}: ${complaint}`);
    [this.line, this.column] = [line, column];
  }
}
