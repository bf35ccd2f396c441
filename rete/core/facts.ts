import type { SelectStmt } from '@pgsql/types';
import type { Type } from './types.js';

export interface TableColumn {
  readonly name: string;
  readonly type: Type;
  readonly notNull: boolean;
  /** The column of the change log that holds it, or 0 if it is left out. */
  readonly slot: number;
}

export interface Table {
  readonly kind: 'table';
  /** Qualified and quoted. */
  readonly name: string;
  readonly source: number;
  readonly columns: readonly TableColumn[];
  readonly primaryKey: readonly string[];
  /** The columns of each other constraint or index that keeps the whole table's rows unique. */
  readonly uniqueKeys: readonly (readonly string[])[];
  readonly hasChildren: boolean;
  /** The key columns of each B-tree index that covers the whole table. */
  readonly indexes: readonly (readonly string[])[];
  /** The estimated number of distinct values, for the columns that have statistics. */
  readonly distinct: Readonly<Record<string, number>>;
}

export interface View {
  readonly kind: 'view';
  readonly name: string;
  readonly statement: SelectStmt;
}

export interface Described {
  readonly name: string;
  readonly type: Type;
}

/**
 * What the compiler asks of the database. The compiler does no I/O: an implementation answers from memory,
 * or throws and has its caller fetch the answer and compile again.
 */
export interface Facts {
  /** Undefined for anything whose changes are not captured. */
  relation(name: string): Table | View | undefined;
  functionKind(schema: string, name: string): 'aggregate' | 'set' | 'plain';
  /** The output columns of a SELECT, which is not run. */
  describe(select: string): readonly Described[];
  /** The text of a SELECT's one value. Undefined if that is NULL or the SELECT raises an error. */
  value(select: string): string | undefined;
  /** The planner's estimate of a SELECT's rows. */
  rows(select: string): number;
}
