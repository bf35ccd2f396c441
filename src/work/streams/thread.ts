// A thread that runs streams, seen from the engine.
// One that is stuck or out of memory is ended, and its stream is to blame.
import { LostTrack } from '../../database/failures.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { isOutOfMemory, Thread } from '../../threads/thread.js';
import type { Outcome, TurnRequest } from './turn.js';

export interface ThreadSetup {
  readonly databaseUrl: string;
  readonly leader: number;
  readonly aggregates: readonly string[];
}

export interface ThreadData extends ThreadSetup {
  /** Shared with the engine: a count that rises while all is well, and the stream at work. */
  readonly signs: Float64Array;
}

export type Reply =
  { readonly backend: number } | { readonly outcome: Outcome } | { readonly error: string } | { readonly lost: string };

export const PULSE = 0;
export const STREAM = 1;
const WATCH_MS = 250;
/** Objects take several times the room of their saved form, and a batch needs room too. */
const HEAP_PER_BYTE = 8;
const LEAST_HEAP_MB = 1024;

export class StreamThread extends Thread<TurnRequest, Reply> {
  /** When it last had a connection and could start work, which for a new thread is much later. */
  startedAt = 0;

  constructor(
    readonly runtime: Runtime,
    setup: ThreadSetup,
  ) {
    const heapMb = Math.ceil((HEAP_PER_BYTE * runtime.settings.maxStreamMemory) / 2 ** 20);
    const limits = { maxOldGenerationSizeMb: Math.max(LEAST_HEAP_MB, heapMb) };
    super({
      beside: import.meta.url,
      name: 'thread-main',
      data: setup,
      limits,
      exitMessage: 'an aggregate ended its thread',
    });
  }

  /** The next reply. Time is counted in looks, so a process that was frozen as a whole blames nobody. */
  async #watch(): Promise<Reply | Error> {
    for (let [pulse, stillMs] = [-1, 0]; ;) {
      const reply = await this.receive(WATCH_MS);
      if (reply) return reply;
      stillMs = this.signs[STREAM] !== 0 && pulse === this.signs[PULSE] ? stillMs + WATCH_MS : 0;
      pulse = this.signs[PULSE];
      const limit = Math.max(this.runtime.settings.maxStepMs, 4 * WATCH_MS);
      if (stillMs >= limit)
        return new Error(
          `an aggregate spent over ${limit / 1000} s on one row; correct it, or raise max_step_time in argus.settings`,
        );
    }
  }

  /** While it works, its backend counts among the slow ones, and so gives way to migrations. */
  async run(request: TurnRequest): Promise<Outcome | { failure: { stream: number; message: string } }> {
    const { working } = this.runtime.resources.slow;
    let backend = 0;
    [this.busySince, this.startedAt] = [Date.now(), this.runtime.clock.now()];
    this.send(request);
    let ending = await this.#watch();
    while ('backend' in ending) {
      [backend, this.startedAt] = [ending.backend, this.runtime.clock.now()];
      working.add(backend);
      ending = await this.#watch();
    }
    working.delete(backend);
    this.busySince = undefined;
    if ('outcome' in ending) return ending.outcome;
    const stream = this.signs[STREAM];
    await this.end();
    if ('lost' in ending) throw new LostTrack(ending.lost);
    if (!(ending instanceof Error)) throw new Error(ending.error);
    if (stream === 0) throw ending;
    return {
      failure: {
        stream,
        message: isOutOfMemory(ending)
          ? 'it ran out of memory; shorten its window, or raise max_stream_memory in argus.settings'
          : ending.message,
      },
    };
  }
}
