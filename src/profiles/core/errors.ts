/** The user asked for something that does not exist, or that they may not see. */
export class NotFoundError extends Error {
  override readonly name = 'NotFoundError';

  constructor(
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

export interface Fault {
  /** Both count from 1, and columns count characters. */
  readonly line?: number;
  readonly column?: number;
  readonly hint?: string;
  /** PostgreSQL's SQLSTATE. */
  readonly code?: string;
  readonly profile?: string;
  /** The file that `line` and `column` count in. Without one, they count in the query. */
  readonly file?: string;
  /** The text of that line. */
  readonly excerpt?: string;
}

/** A query, a setting or a document that was refused. It has a line and a column if the fault lies at one place. */
export class QueryError extends Error implements Fault {
  override readonly name = 'QueryError';
  declare readonly line?: number;
  declare readonly column?: number;
  declare readonly hint?: string;
  declare readonly code?: string;
  declare readonly profile?: string;
  declare readonly file?: string;
  declare readonly excerpt?: string;

  constructor(message: string, fault: Fault = {}) {
    super(message);
    Object.assign(this, fault);
  }
}

/** Adds to what a QueryError says of its place. Any other error is returned as it is. */
export function blame(error: unknown, fault: Fault): unknown {
  return error instanceof QueryError ? Object.assign(error, fault) : error;
}
