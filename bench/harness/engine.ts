import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { RuleName } from '../../rete/core/rules.js';

const COMMAND = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));

const environment = (url: string): NodeJS.ProcessEnv => ({ ...process.env, DATABASE_URL: url });

export async function install(url: string): Promise<void> {
  await promisify(execFile)(process.execPath, [COMMAND, 'install'], { env: environment(url) });
}

/** The built `argus run`, as users run it. */
export class EngineProcess {
  private readonly child: ChildProcess;

  constructor(url: string, disabledRules: RuleName[]) {
    const args = ['run', '--log-level', 'warn', ...disabledRules.flatMap((rule) => ['--disable-rule', rule])];
    this.child = spawn(process.execPath, [COMMAND, ...args], {
      env: environment(url),
      stdio: ['ignore', 'inherit', 'inherit'],
    });
  }

  get pid(): number {
    return this.child.pid ?? NaN;
  }

  get isAlive(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    if (this.child.kill(signal)) await once(this.child, 'exit');
  }
}
