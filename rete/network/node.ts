// The physical network.
// A node's id is a digest of what it computes, so equal subplans of different profiles are one node.
// Nodes are plain data, and are stored as JSON.
import type { Type } from '../core/types.js';
import { column, type Column, type Expr } from '../expr/expr.js';
import type { Cut, Reach, Sort } from '../plan/plan.js';

const WIDTH = 2048;

/** Stands for the columns that a node adds itself, beside those of its inputs. */
export const OWN = 999;

/** In a node's expressions, a column is a position in one of its inputs. */
export function reference(input: number, position: number): Column {
  return column(input * WIDTH + position);
}

export function inputOf(id: number): number {
  return Math.floor(id / WIDTH);
}

export function positionOf(id: number): number {
  return id % WIDTH;
}

/**
 * An intermediate table: a node's current rows, indexed for one kind of search.
 * Its expressions read the node as input 0.
 */
export interface Memory {
  readonly id: string;
  readonly node: string;
  readonly where: readonly Expr[];
  readonly hash: Expr;
  readonly coordinate: Expr;
  /** It belongs to a crossing, which drops the rows that the clock has left behind. */
  readonly expires: boolean;
  /** Why it is stored, for `argus explain`. */
  readonly reason: string;
}

/** A search of an input, in terms of the rows in hand. */
export interface Probe {
  readonly input: number;
  /** Absent for the clock, and for a table that is read through its own index. */
  readonly memory?: Memory;
  /** Without these, nothing can match. */
  readonly guards: readonly Expr[];
  readonly hash: Expr;
  /** Without a memory, the hash of the searched rows' keys. */
  readonly ownHash?: Expr;
  readonly low?: Expr;
  readonly high?: Expr;
}

export interface Path {
  readonly start: number;
  readonly probes: readonly Probe[];
  /** It finds nothing unless the step removes some row from its start. */
  readonly needsRemovals?: boolean;
}

interface Common {
  readonly id: string;
  readonly inputs: readonly string[];
  readonly columns: readonly Type[];
  readonly labels: readonly string[];
  /** The estimated number of rows. */
  readonly rows: number;
  /** The positions of some columns that tell its rows apart, where a table's primary key shows that. */
  readonly key?: readonly number[];
  /** It depends on no table and not on the clock. */
  readonly still: boolean;
}

export interface SourceNode extends Common {
  readonly op: 'source';
  readonly source: number;
  readonly table: string;
  readonly fields: readonly { readonly name: string; readonly slot: number }[];
}

export interface ClockNode extends Common {
  readonly op: 'clock';
  readonly outputs: readonly Expr[];
}

export interface SelectNode extends Common {
  readonly op: 'select';
  readonly where: readonly Expr[];
  readonly outputs: readonly Expr[];
  /**
   * For each input that can change, the order in which the others are searched. The first path also builds the node.
   */
  readonly paths: readonly Path[];
  /** Its changes are read from its input wherever they are needed, and never gathered. */
  readonly isReadInPlace?: boolean;
}

export interface ExpandNode extends Common {
  readonly op: 'expand';
  readonly from: Expr;
  readonly width: number;
  readonly outer?: readonly Expr[];
  readonly outputs: readonly Expr[];
}

export interface UnionNode extends Common {
  readonly op: 'union';
  readonly branches: readonly (readonly Expr[])[];
}

export type RunningAggregate = 'count' | 'sum' | 'avg' | 'min' | 'max' | 'bool_and' | 'bool_or';

export type Aggregation =
  | { readonly kind: RunningAggregate; readonly argument: Expr; readonly type: Type; readonly memory?: Memory }
  | { readonly kind: 'rows' }
  | { readonly kind: 'other'; readonly call: Expr; readonly memory: Memory };

/** Its columns are its keys, then its results. */
export interface AggregateNode extends Common {
  readonly op: 'aggregate';
  readonly keys: readonly number[];
  readonly hash: Expr;
  readonly results: readonly Aggregation[];
  readonly total: boolean;
}

interface Partitioned extends Common {
  /** Positions in the input. */
  readonly partition: readonly number[];
  readonly memory: Memory;
  readonly outputs: readonly Expr[];
}

export interface WindowNode extends Partitioned {
  readonly op: 'window';
  readonly order: readonly Sort[];
  readonly calls: readonly Expr[];
  readonly reach: Reach;
}

export interface LimitNode extends Partitioned {
  readonly op: 'limit';
  readonly cut: Cut;
}

export interface LookupNode extends Common {
  readonly op: 'lookup';
  readonly on: readonly Expr[];
  readonly values: readonly Expr[];
  readonly take: 'all' | 'aggregate' | Cut;
  readonly outputs: readonly Expr[];
  readonly forward: Probe;
  /** Whether the right memory's coordinate follows the order of `take`. */
  readonly presorted: boolean;
  /** Finds the left rows that a right row affects. Absent if the right side never changes. */
  readonly backward?: Probe;
}

export interface CrossingNode extends Common {
  readonly op: 'crossing';
  readonly test: Expr;
  readonly bound: Expr;
  readonly slack: number;
  readonly maxRetreat?: number;
  readonly memory: Memory;
  readonly mover: Probe;
  readonly outputs: readonly Expr[];
}

/** Its columns are some of its input's, then a filter's tag and values. The filters are in the productions. */
export interface MatchNode extends Common {
  readonly op: 'match';
  /** Its rows depend on its members, so it is equal to no other node. */
  readonly name: string;
  /** Positions in the input. */
  readonly keeps: readonly number[];
  /** A build leaves out the rows for which this time has passed. */
  readonly until?: Expr;
}

/** Its columns are its input's. */
export interface GateNode extends Common {
  readonly op: 'gate';
  readonly hash: Expr;
  readonly enough: number;
  readonly test: Expr;
  readonly memory: Memory;
}

/** Its columns are its input's. */
export interface ExpiryNode extends Common {
  readonly op: 'expiry';
  /** The position of the time at which a row leaves. */
  readonly at: number;
}

export type Node =
  | SourceNode
  | ClockNode
  | SelectNode
  | ExpandNode
  | UnionNode
  | AggregateNode
  | WindowNode
  | LimitNode
  | LookupNode
  | CrossingNode
  | MatchNode
  | GateNode
  | ExpiryNode;

/** The memories that a node reads. */
export function memoriesOf(node: Node): Memory[] {
  const of = (...holders: readonly (object | undefined)[]): Memory[] =>
    holders.flatMap((holder) => (holder as { memory?: Memory } | undefined)?.memory ?? []);
  switch (node.op) {
    case 'select':
      return of(...node.paths.flatMap(({ probes }) => probes));
    case 'aggregate':
      return of(...node.results);
    case 'lookup':
      return of(node.forward, node.backward);
    case 'crossing':
      return of(node, node.mover);
    default:
      return of(node);
  }
}
