import type { Profile } from '../harness/lab.js';

export interface Rule extends Profile {
  kind: string;
}

/** A generated set of rules, with the tables that they watch. */
export interface Book {
  schema: URL;
  /** Statements that make views of `table`. Polling has its own copies, of the new rows alone. */
  views?: string;
  /** The table that changes. Its key is `id`. */
  table: string;
  /** The columns that a batch of updates gives new values. */
  updated: string[];
  /** Statements that fill every table, `table` with ids from 1 to `rows`. */
  history(rows: number, seed: number): string;
  /** A query for new rows of `table`. */
  rows(first: number, last: number, seed: number): string;
  /** A longer list starts with the shorter one, and any ten in a row hold every kind. */
  rules(count: number, seed: number): Rule[];
}
