// A stage of a lane's function, and how it hands rows to the engine and to later stages.
import { literal } from '../../common/text.js';
import type { Node } from '../network/node.js';
import type { Batch, Span } from './batch.js';
import { type HeldArray, heldSql, holdSql } from './held.js';

/** What the stages so far have found, by the names of their variables. The engine adds the matches' own. */
export type Report = Record<string, number | Span | null | undefined> & { readonly stage?: number };

export const QUIET: Report = { quiet: 1 };

/** A place where the engine takes rows from the function. */
export interface Outlet {
  /** The root whose profiles they are for, or the match that they are the input of. */
  readonly node: Node;
  /** Whose rows they are. */
  readonly input: Node;
  readonly purpose: 'alerts' | 'match' | 'refresh';
  /** The name under which the engine is to hold a match's rows. */
  readonly name: string;
  /** Undefined if there are none. */
  readonly batch: (report: Report) => Batch | undefined;
}

/** The statements of one node. */
export interface Block {
  readonly id: string;
  readonly text: string;
}

export interface Stage {
  /** Statements that bring back what earlier stages found. */
  readonly loads: Set<string>;
  readonly blocks: Block[];
  readonly saves: Set<string>;
  readonly outlets: Outlet[];
  /** How many rows each of its matches has to test. */
  readonly toMatch: string[];
  /** How many rows each of its outlets has, other than those that read a log. */
  readonly toServe: string[];
}

export function reportSql(name: string, value: string): string {
  return `_report := _report || jsonb_build_object(${literal(name)}, ${value});`;
}

export function saveSql(name: string, count: string, arrays: readonly HeldArray[]): string {
  const holds = arrays.map((array) => holdSql(array, array.name));
  return `IF ${count} > 0 THEN PERFORM ${holds.join(', ')}; ${reportSql(name, count)} END IF;`;
}

export function loadSql(name: string, arrays: readonly HeldArray[]): string {
  const loads = arrays.map((array) => `${array.name} := ${heldSql(array)};`);
  return `IF _report ? ${literal(name)} THEN ${loads.join(' ')} END IF;`;
}
