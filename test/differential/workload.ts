import type { Database } from '../support/database.js';
import type { ManualClock } from '../tools/clock.js';
import type { Random } from '../tools/random.js';
import type { Oracle } from './oracle.js';
import type { Registry } from './registry.js';

/** What a trial lends its workload. */
export interface Stage {
  db: Database;
  clock: ManualClock;
  oracle: Oracle;
  registry: Registry;
  random: Random;
  /** How many profiles to keep registered. */
  width: number;
}

/** The tables, changes and profiles of one kind of trial. */
export interface Workload {
  /** The steps by which the clock may move, in milliseconds. */
  readonly ticks: readonly number[];
  /** Creates and fills the tables. */
  setUp(): Promise<void>;
  write(): Promise<void>;
  editProfiles(): Promise<void>;
}
