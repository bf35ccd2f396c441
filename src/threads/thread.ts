// A worker thread that does one piece of work at a time, seen from the main thread.
import { type ResourceLimits, Worker } from 'node:worker_threads';

export interface Program {
  /** The URL of a module beside the program, which shows whether Argus runs from its source or from its build. */
  readonly beside: string;
  /** The program's file, without its extension. */
  readonly name: string;
  readonly data: object;
  readonly limits?: ResourceLimits;
  /** The error to give if the thread exits. */
  readonly exitMessage?: string;
}

function startWorker({ beside, name, data, limits }: Program, signs: Float64Array): Worker {
  const isSource = beside.endsWith('.ts');
  const main = new URL(`./${name}.${isSource ? 'ts' : 'js'}`, beside);
  const resourceLimits = { maxYoungGenerationSizeMb: 96, ...limits };
  const options = { workerData: { ...data, signs, main: main.href }, resourceLimits, execArgv: [] };
  return new Worker(isSource ? new URL('./from-source.js', import.meta.url) : main, options);
}

export function isOutOfMemory(error: Error): boolean {
  return (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
}

export class Thread<Request, Reply extends object> {
  /** When its present work began. Whoever takes the thread sets it, and clears it afterwards. */
  busySince: number | undefined;
  isEnded = false;
  /** Two numbers in shared memory, which can be read while the thread is too busy to send a message. */
  readonly signs = new Float64Array(new SharedArrayBuffer(16));
  readonly #worker: Worker;
  readonly #inbox: Reply[] = [];
  #death: Error | undefined;
  #wake: (() => void) | undefined;

  /** It keeps the process alive only while somebody waits in `receive`. */
  constructor(program: Program) {
    const died = (error: Error): void => {
      this.isEnded = true;
      this.#death ??= error;
      this.#wake?.();
    };
    this.#worker = startWorker(program, this.signs)
      .on('message', (reply: Reply) => {
        this.#inbox.push(reply);
        this.#wake?.();
      })
      .on('error', died)
      .on('exit', () => died(new Error(program.exitMessage ?? 'its thread ended')));
    this.#worker.unref();
  }

  send(request: Request): void {
    this.#worker.postMessage(request);
  }

  /** The next reply, or the error by which the thread died, or undefined if neither comes in time. */
  async receive(milliseconds: number): Promise<Reply | Error | undefined> {
    if (this.#inbox.length === 0 && !this.#death) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => (timer = setTimeout((this.#wake = resolve), milliseconds)));
      clearTimeout(timer);
    }
    return this.#inbox.shift() ?? this.#death;
  }

  async end(): Promise<void> {
    this.isEnded = true;
    await this.#worker.terminate();
  }
}
