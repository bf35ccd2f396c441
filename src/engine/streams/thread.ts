// A thread that runs streams, seen from the engine. One that is stuck or out of memory is ended, and its stream is to blame.
import { Worker as NodeWorker } from 'node:worker_threads';
import type { Term } from '../term.js';
import type { Outcome, Request } from './turn.js';

export interface Commission {
  readonly databaseUrl: string;
  readonly leader: number;
  readonly aggregates: readonly string[];
}

export interface ThreadData extends Commission {
  /** Shared with the engine: a count that rises while all is well, and the stream at work. */
  readonly signs: Float64Array;
}

export type Reply = { readonly backend: number } | { readonly outcome: Outcome } | { readonly error: string };

export const PULSE = 0;
export const STREAM = 1;
const WATCH_MS = 250;
/** Objects take several times the room of their saved form, and a batch needs room too. */
const HEAP_PER_BYTE = 8;
const LEAST_HEAP_MB = 1024;

/** Run from its TypeScript source, a thread has to register the loader for itself. */
function startWorker(workerData: ThreadData, maxMemory: number): NodeWorker {
  const isSource = import.meta.url.endsWith('.ts');
  const main = new URL(`./thread-main.${isSource ? 'ts' : 'js'}`, import.meta.url);
  const resourceLimits = {
    maxOldGenerationSizeMb: Math.max(LEAST_HEAP_MB, Math.ceil((HEAP_PER_BYTE * maxMemory) / 2 ** 20)),
    maxYoungGenerationSizeMb: 96,
  };
  const options = { workerData, resourceLimits, execArgv: [] };
  if (!isSource) return new NodeWorker(main, options);
  const load = `import(${JSON.stringify(import.meta.resolve('tsx/esm/api'))}).then(({ register }) => (register(), import(${JSON.stringify(main.href)})))`;
  return new NodeWorker(load, { ...options, eval: true });
}

export class Thread {
  /** When its present turn began. */
  busySince: number | undefined;
  /** When it last had a connection and could start work, which for a new thread is much later. */
  startedAt = Date.now();
  isEnded = false;
  readonly #signs = new Float64Array(new SharedArrayBuffer(16));
  readonly #worker: NodeWorker;
  #listener: ((reply: Reply | Error) => void) | undefined;

  constructor(
    readonly term: Term,
    commission: Commission,
  ) {
    this.#worker = startWorker({ ...commission, signs: this.#signs }, term.settings.maxStreamMemory);
    const died = (error: Error): void => {
      this.isEnded = true;
      this.#listener?.(error);
    };
    this.#worker
      .on('message', (reply: Reply) => this.#listener?.(reply))
      .on('error', died)
      .on('exit', () => died(new Error('an aggregate ended its thread')));
  }

  /** Time is counted in looks, so a process that was frozen as a whole blames nobody. */
  #watch(): NodeJS.Timeout {
    let [pulse, stillMs] = [-1, 0];
    return setInterval(() => {
      stillMs = this.#signs[STREAM] !== 0 && pulse === this.#signs[PULSE] ? stillMs + WATCH_MS : 0;
      pulse = this.#signs[PULSE];
      const limit = Math.max(this.term.settings.maxStepMs, 4 * WATCH_MS);
      if (stillMs >= limit)
        this.#listener?.(
          new Error(
            `an aggregate spent over ${limit / 1000} s on one row; correct it, or raise max_step_time in argus.settings`,
          ),
        );
    }, WATCH_MS);
  }

  /** While it works, its backend counts among the slow ones, and so gives way to migrations. */
  async run(request: Request): Promise<Outcome | { failure: { stream: number; message: string } }> {
    const { working } = this.term.resources.slow;
    const watch = this.#watch();
    let backend = 0;
    const ending = await new Promise<Exclude<Reply, { backend: number }> | Error>((resolve) => {
      this.#listener = (reply) => {
        if (!('backend' in reply)) return resolve(reply);
        [backend, this.startedAt] = [reply.backend, Date.now()];
        working.add(backend);
      };
      this.#worker.postMessage(request);
    });
    clearInterval(watch);
    working.delete(backend);
    if ('outcome' in ending) return ending.outcome;
    const stream = this.#signs[STREAM];
    await this.end();
    if (!(ending instanceof Error)) throw new Error(ending.error);
    if (stream === 0) throw ending;
    const isMemory = (ending as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
    return {
      failure: {
        stream,
        message: isMemory
          ? 'it ran out of memory; shorten its window, or raise max_stream_memory in argus.settings'
          : ending.message,
      },
    };
  }

  async end(): Promise<void> {
    this.isEnded = true;
    await this.#worker.terminate();
  }
}
