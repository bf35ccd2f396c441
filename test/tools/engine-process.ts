import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { programAt } from '../support/compiled.js';
import { Incidents, type LogLine } from '../support/incidents.js';

/** An engine in a process of its own, which can be killed or frozen. It loads at once and works from `start` on. */
export class EngineProcess {
  readonly #child: ChildProcess;
  readonly #loaded: Promise<unknown>;
  readonly #ended: Promise<unknown>;
  #errors = '';

  /** `flags` are for `node`. */
  constructor(flags: readonly string[] = []) {
    this.#child = spawn(process.execPath, [...flags, ...programAt('test/tools/engine-main.ts')], {
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.#loaded = once(this.#child, 'message');
    this.#ended = once(this.#child, 'close');
    this.#child.stderr!.on('data', (chunk) => (this.#errors = (this.#errors + chunk).slice(-4000)));
  }

  async start(databaseUrl: string, connections?: number) {
    await Promise.race([this.#loaded, this.#ended]);
    this.assertAlive();
    const incidents = Incidents.of(databaseUrl);
    this.#child.on('message', (line: string) => incidents?.note(JSON.parse(line) as LogLine));
    this.#child.send({ databaseUrl, connections });
    return this;
  }

  assertAlive() {
    const { exitCode } = this.#child;
    if (exitCode !== null) throw new Error(`The engine exited by itself with status ${exitCode}:\n${this.#errors}`);
  }

  freeze() {
    this.#child.kill('SIGSTOP');
  }

  thaw() {
    this.#child.kill('SIGCONT');
  }

  async kill() {
    this.#child.kill('SIGKILL');
    await this.#ended;
  }
}
