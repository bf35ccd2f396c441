import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';

const LOADER = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;
const MAIN = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url));

export interface CommandOptions {
  /** Added to an environment that names no database. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string;
  /** Another program of this package, in place of `argus`. */
  script?: string;
}

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** The `argus` command, run from source in a process of its own. */
export class Command {
  readonly finished: Promise<Outcome>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly output = { stdout: '', stderr: '' };

  constructor(args: string[], { env, cwd, input, script = MAIN }: CommandOptions = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !/^(DATABASE_URL|PG[A-Z]+)$/.test(name));
    this.child = spawn(process.execPath, ['--import', LOADER, script, ...args], {
      cwd,
      env: { ...Object.fromEntries(inherited), ...env },
    });
    this.child.stdin.end(input);
    for (const stream of ['stdout', 'stderr'] as const)
      this.child[stream].on('data', (chunk: Buffer) => (this.output[stream] += chunk.toString()));
    this.finished = once(this.child, 'close').then(([status]) => ({ status: status as number | null, ...this.output }));
  }

  /** Waits until the command has printed something that matches, and returns that. */
  async printed(stream: 'stdout' | 'stderr', pattern: RegExp): Promise<string> {
    for (;;) {
      const match = pattern.exec(this.output[stream]);
      if (match) return match[0];
      const ended = await Promise.race([once(this.child[stream], 'data').then(() => false), this.finished]);
      if (ended) throw new Error(`The command ended without printing ${pattern}: ${this.output.stderr}`);
    }
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Outcome> {
    this.child.kill(signal);
    return this.finished;
  }
}

/** Call in a `describe` block: the function returned starts commands that do not outlive their test. */
export function useCommand(): (args: string[], options?: CommandOptions) => Command {
  const started: Command[] = [];
  afterEach('stop the commands', () => Promise.all(started.splice(0).map((command) => command.stop())));
  return (args, options) => {
    const command = new Command(args, options);
    started.push(command);
    return command;
  };
}
