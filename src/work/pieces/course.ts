// What a kind of work says about a build that is to go in pieces.
import type { Driver, Slice } from '../../../rete/delta/slices.js';
import type { Client } from '../../database/database.js';
import type { Allowance } from '../../database/failures.js';
import type { Statements } from '../../database/statements.js';
import type { Scale } from '../../log/scale.js';
import type { Runtime } from '../../scheduler/runtime.js';
import type { Start } from '../../scheduler/start.js';
import type { Marks } from './marks.js';

export interface Course {
  readonly runtime: Runtime;
  readonly client: Client;
  /** The profiles that are claimed for it. */
  readonly ids: readonly number[];
  readonly start: Start;
  readonly scale: Scale;
  readonly marks: Marks;
  /** For one slice. */
  readonly allowance: Allowance;
  /** The text that begins a piece's transaction. */
  begin(readsSources: boolean): string;
}

/** One run of a task. */
export interface Piece<Tally> {
  readonly statements: Statements;
  readonly allowance: Allowance;
  /** What the task adds to it is stored with the checkpoint. */
  readonly tally: Tally;
  readonly slice?: Slice;
}

export interface Task<Given> {
  /** A task that has one is run for each slice of each driver. */
  readonly scan?: { readonly drivers: readonly Driver[]; readonly readsSources: boolean };
  /** It takes no time worth showing. */
  readonly isInstant?: boolean;
  /** It searches the table that it is filling, which the planner takes to be empty. */
  readonly needsIndexes?: boolean;
  run(piece: Given): Promise<unknown>;
}

export interface Work<Tally, Outcome> {
  readonly tasks: readonly Task<Piece<Tally>>[];
  /** The last piece. It may read the sources. */
  finish(piece: Piece<Tally>): Promise<Outcome>;
  readonly finishReadsSources?: boolean;
}
