import { EventEmitter, once, setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { RuleName } from '../../rete/core/rules.js';
import type { Client } from '../database/database.js';
import { allow, type Allowance } from '../database/failures.js';
import type { Pool } from '../database/pool.js';
import type { Pin, Timeline } from '../log/timeline.js';
import type { Clock } from './clock.js';
import { FailurePolicy } from './failure-policy.js';
import { Interruptions } from './interruptions.js';
import { Scheduler } from './scheduler.js';
import { Roster } from './roster.js';
import type { Demand } from './worker.js';

export interface Settings {
  readonly maxStepMs: number;
  readonly maxBuildMs: number;
  readonly maxStateRows: number;
  readonly maxMatches: number;
  readonly maxStreamMemory: number;
  readonly rerunMs: number;
  readonly reconcileMs: number;
}

export interface Resources {
  readonly databaseUrl: string;
  readonly control: Client;
  /** How many lanes step at once, not counting slow ones. */
  readonly connections: number;
  /** For the steps of lanes. */
  readonly fast: Pool;
  /** For all that may take long, so that it never keeps a step waiting for a connection. */
  readonly slow: Pool;
  readonly timeline: Timeline;
  readonly log: Logger;
  readonly disabled: ReadonlySet<RuleName>;
}

/** A part of the engine. `pump` starts whatever work is due, and is called after anything has changed. */
export interface Service {
  pump(): void;
  hasReached?(demand: Demand): boolean;
  /** The steps after which it has yet to read the logs. */
  readonly stepsInUse?: readonly number[];
  readonly pins?: readonly Pin[];
}

/**
 * All that the engine holds in memory while it leads. It can all be read again from the database,
 * so any unexpected error simply ends the runtime, and the next one starts clean.
 */
export class Runtime {
  readonly roster = new Roster();
  readonly scheduler: Scheduler;
  readonly failures = new FailurePolicy(this);
  readonly interruptions = new Interruptions(this);
  readonly services: Service[] = [];
  /** What the compiler has learnt about PostgreSQL's own functions and types. */
  readonly builtInFacts = new Map<string, unknown>();
  demand: Demand = { number: 0, step: 0, clock: 0 };
  /** Profiles have left the network, so tables or triggers may have lost their last user. */
  hasLeftovers = true;
  /** The lanes that are being built in pieces just now. */
  readonly lanesInPieces = new Set<number>();
  /** How often a stream has written what a profile or another stream reads. */
  feedback = 0;
  failure: unknown;
  readonly #ending = new AbortController();
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #tasks = new Set<Promise<unknown>>();
  #pumpQueued = false;

  constructor(
    readonly resources: Resources,
    public settings: Settings,
    readonly clock: Clock,
  ) {
    this.scheduler = new Scheduler(this);
    setMaxListeners(0, this.ended);
  }

  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  /** The profiles with an edit that has yet to be applied. */
  revised(): Set<number> {
    return new Set(this.resources.timeline.revisions.map(({ subject }) => subject));
  }

  /** The time that a piece of work may take from now. */
  allowance(work: 'step' | 'build'): Allowance {
    return allow(work === 'step' ? this.settings.maxStepMs : this.settings.maxBuildMs, `max_${work}_time`);
  }

  end(failure?: unknown): void {
    if (!this.ended.aborted) this.failure = failure;
    this.#ending.abort();
  }

  spawn(task: () => Promise<unknown>): void {
    const running = task()
      .catch((error: unknown) => this.end(error))
      .finally(() => {
        this.#tasks.delete(running);
        this.changed();
      });
    this.#tasks.add(running);
  }

  changed(): void {
    if (this.#pumpQueued) return;
    this.#pumpQueued = true;
    setImmediate(() => {
      this.#pumpQueued = false;
      try {
        if (!this.ended.aborted) for (const service of this.services) service.pump();
      } catch (error) {
        this.end(error);
      }
      this.#events.emit('change');
    });
  }

  /** Rejects if the runtime ends first. */
  async until(condition: () => boolean): Promise<void> {
    while (!condition()) await once(this.#events, 'change', { signal: this.ended });
  }

  async drain(): Promise<void> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }
}
