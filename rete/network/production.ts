// The part of a plan that is a profile's own: its conditions, key and output, over nodes that it may share with
// thousands of others. These are held as templates whose literals are arguments, so many profiles have templates in
// common.
import type { Template } from '../expr/template.js';
import type { Tree } from '../index/formula.js';
import type { StoredTerm } from '../index/outline.js';
import type { Memory } from './node.js';

/** A template, and a name that is equal for equal ones. */
export interface Part {
  readonly id: string;
  readonly sql: Template;
}

/** The rows `_0` that a member takes from a node, and what it computes from them. */
export interface Selection {
  readonly test: Part;
  readonly outputs: readonly Part[];
  /** A row gives several alerts. Its last output lists them, each as a key and data, and with nulls between. */
  readonly isPlural?: boolean;
  readonly outline: Tree<StoredTerm>;
  /** The types of the member's arguments. */
  readonly types: readonly string[];
  /** The positions of the columns that it reads. */
  readonly reads: readonly number[];
  /** Its conditions as people read them, with `$1` for the first argument. */
  readonly shown: readonly string[];
}

/**
 * A member's selection inside a plan that it shares: it reads the input of a `match` node, and its rows get the tag.
 */
export interface Filter extends Selection {
  readonly node: string;
  readonly tag: number;
  readonly args: readonly string[];
}

/** Its outputs are a jsonb array that identifies the alert, and the alert's data. */
export interface Production extends Selection {
  readonly root: string;
  readonly filters: readonly Filter[];
  /** If the data depends on the clock, the rows from which it is refreshed. */
  readonly refresh?: Memory;
}
