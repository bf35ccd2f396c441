import type { Network } from '../network/network.js';
import type { SourceNode } from '../network/node.js';

/** Rows as they were before the step, as they are after it, or those that are there both times. */
export type Age = 'old' | 'new' | 'stable';

/** The texts of a primary key's values, of a bucket's or a block's number, or of a memory's hash and coordinate. */
export type Bound = readonly string[];

/** What lies after one bound and up to another. */
export interface Range {
  readonly after?: Bound;
  readonly upto?: Bound;
}

/**
 * Where an operator's SQL finds its inputs. In a step, `rows` are an input's changes, and every memory on an input has
 * already taken them in. A build is a step from nothing: `rows` are everything, and nothing is old.
 */
export interface Reader {
  readonly network: Network;
  readonly building: boolean;
  /** In a build that goes in pieces, the part of its memory that a window, a limit or a gate gives rows for. */
  readonly slice?: Range;
  /** Marks the rows that this step adds to memories. */
  readonly stamp: string;
  readonly clock: Readonly<Record<'old' | 'new', string>>;
  rows(node: string): string;
  /** The table of a memory or an aggregate. */
  table(state: string): string;
  /** A condition on a source's log: the changes that its table already shows, but that come after this step. */
  later(source: SourceNode): string | undefined;
}
