import { EventEmitter, once, setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { RuleName } from '../../rete/core/rules.js';
import type { Client } from '../database/database.js';
import type { Allowance } from '../database/failures.js';
import type { Pool } from '../database/pool.js';
import type { Moment, Timeline } from '../log/timeline.js';
import { Roster } from './roster.js';

export interface Settings {
  readonly maxStepMs: number;
  readonly maxBuildMs: number;
  readonly maxStateRows: number;
  readonly maxMatches: number;
  readonly maxStreamMemory: number;
  readonly rerunMs: number;
  readonly reconcileMs: number;
}

/** What `argus.sync` is waiting for. Later demands have higher numbers. */
export interface Demand extends Moment {
  readonly number: number;
}

export interface Resources {
  readonly databaseUrl: string;
  readonly control: Client;
  /** For steps. */
  readonly fast: Pool;
  /** For all that may take long, so that it never keeps a step waiting for a connection. */
  readonly slow: Pool;
  readonly timeline: Timeline;
  readonly log: Logger;
  readonly disabled: ReadonlySet<RuleName>;
}

/** A part of the engine. `pump` starts whatever work is due, and is called after anything has changed. */
export interface Worker {
  pump(): void;
  hasReached?(demand: Demand): boolean;
  /** The steps after which it has yet to read the logs. */
  readonly stepsInUse?: readonly number[];
}

/**
 * One spell of leadership. All that it holds in memory can be read again from the database,
 * so any unexpected error simply ends the runtime, and the next one starts clean.
 */
export class Runtime {
  readonly roster = new Roster();
  readonly workers: Worker[] = [];
  /** What the compiler has learnt about PostgreSQL's own functions and types. */
  readonly builtInFacts = new Map<string, unknown>();
  demand: Demand = { number: 0, step: 0, clock: 0 };
  /** Profiles have left the network, so tables or triggers may have lost their last user. */
  hasLeftovers = true;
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
  ) {
    setMaxListeners(0, this.ended);
  }

  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  /** The profiles with an edit that has yet to be applied. */
  revised(): Set<number> {
    return new Set(this.resources.timeline.revisions.map(({ profile }) => profile));
  }

  /** The time that a piece of work may take from now. */
  allowance(work: 'step' | 'build'): Allowance {
    return {
      started: Date.now(),
      milliseconds: work === 'step' ? this.settings.maxStepMs : this.settings.maxBuildMs,
      setting: `max_${work}_time`,
    };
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
        if (!this.ended.aborted) for (const worker of this.workers) worker.pump();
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
