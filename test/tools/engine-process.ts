import { fork } from 'node:child_process';
import { once } from 'node:events';

/** An engine in a process of its own, which can be killed or frozen. It loads at once and works from `start` on. */
export class EngineProcess {
  readonly #child = fork(new URL('./engine-main.ts', import.meta.url), {
    execArgv: ['--import', 'tsx'],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  readonly #loaded = once(this.#child, 'message');
  readonly #ended = once(this.#child, 'close');
  #errors = '';

  constructor() {
    this.#child.stderr!.on('data', (chunk) => (this.#errors = (this.#errors + chunk).slice(-4000)));
  }

  async start(databaseUrl: string) {
    await Promise.race([this.#loaded, this.#ended]);
    this.assertAlive();
    this.#child.send(databaseUrl);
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
