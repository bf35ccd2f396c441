// The end of a profile's plan: its own conditions, key and output, over a node that it may share with thousands of others.
// These are held as templates whose literals are arguments, so profiles of different shapes have most templates in common.
import type { Expr } from '../expr/expr.js';
import type { Memory } from './node.js';

/** A piece of SQL in which parameter `i` is the member's argument `i`. */
export interface Template {
  readonly id: string;
  readonly expr: Expr;
}

/** Where members are filed in the predicate index. `probe` reads a row; the rest read a member's arguments. */
export type Filing =
  | {
      readonly kind: 'equal';
      readonly id: string;
      readonly label: string;
      readonly probe: Expr;
      readonly hash: Expr;
      readonly list?: Expr;
    }
  | {
      readonly kind: 'range';
      readonly id: string;
      readonly label: string;
      readonly probe: Expr;
      readonly low: Expr;
      readonly high: Expr;
    };

/** One way for a row to match. A condition with an OR may have several, which no row satisfies together. */
export interface Arm {
  readonly conditions: readonly Template[];
  /** Absent if the members must be tested against every row. */
  readonly filing?: Filing;
}

export interface Production {
  readonly root: string;
  readonly arms: readonly Arm[];
  /** A jsonb array that identifies the alert. */
  readonly key: Template;
  readonly data: Template;
  /** If the data depends on the clock, the rows from which it is refreshed. */
  readonly refresh?: Memory;
}
