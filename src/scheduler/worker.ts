// What the scheduler needs from each kind of work.
import type { Client } from '../database/database.js';
import type { Failure } from '../database/failures.js';
import type { Pool } from '../database/pool.js';
import type { Moment } from '../log/timeline.js';

export type Kind = 'lane' | 'feed' | 'rerun' | 'team' | 'drain';

/** What `argus.sync` is waiting for. Later demands have higher numbers. */
export interface Demand extends Moment {
  readonly number: number;
  /** Whether it must wait for floods. If not, it is made again should one have begun meanwhile. */
  readonly awaitsFloods?: boolean;
}

/** A move that the scheduler offers a worker. */
export interface Turn {
  readonly to: Moment;
  /** Whether any of its sources changed on the way. */
  readonly hasChanges: boolean;
  /** Set if a sync waits for this turn. Whatever a timer or the clock would bring later is then due now. */
  readonly demand?: Demand;
  /** It must end at `to` exactly, however little the clock moves. */
  readonly isExact: boolean;
}

/** `step`: it has work to do. `skip`: nothing on the way concerns it. `wait`: it has work, but cannot start yet. */
export type Decision = 'step' | 'skip' | 'wait';

/** How many workers of one kind take turns at once: the quick ones, and all together. */
export interface Capacity {
  readonly quick: number;
  readonly total: number;
}

/** Something that follows changes from a position of its own: a lane, a feed, a rerun profile or a team of streams. */
export interface Worker {
  readonly kind: Kind;
  readonly id: number;
  readonly at: Moment;
  readonly sources: readonly number[];
  /** Whether the logs must be kept from its position on. */
  readonly readsLog: boolean;
  /** It is the same for all of a kind. */
  readonly capacity: Capacity;
  /** Lends the connection for a turn. */
  readonly pool: Pick<Pool, 'use'>;
  /** The scheduler drops a worker once it is empty. */
  readonly isEmpty: boolean;
  /** Set while a sync should not wait for it. */
  readonly isExcused?: boolean;
  /** Absent for a worker that goes straight to the newest step. */
  readonly replay?: Replay;
  decide(turn: Turn): Decision;
  skip(to: Moment): void;
  /** State, output and position commit together. Returns false if part of the turn is left for another. */
  step(client: Client, turn: Turn): Promise<boolean>;
  /** The profiles to blame for a step that failed. With none, the step is tried again shortly. */
  blame(client: Client, failure: Failure): Promise<readonly number[]>;
}

/** A worker with state made from the log. It takes the steps in order, and stops at each edit of its profiles. */
export interface Replay {
  /** How many profiles it has. */
  readonly size: number;
  readonly usesClock: boolean;
  has(profile: number): boolean;
  /** The profiles that read any of some sources. */
  readersOf(sources: readonly number[]): readonly number[];
  /** Takes profiles out, in the caller's transaction. What it returns is called after the commit. */
  remove(client: Client, profiles: readonly number[]): Promise<() => void>;
}
