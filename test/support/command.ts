import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { LOADER, programAt } from './compiled.js';
import { Incidents, type LogLine } from './incidents.js';

const WARNING = /^\{"level":"(warn|error|fatal)".*\}$/gm;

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

/** The `argus` command, run in a process of its own. */
export class Command {
  readonly finished: Promise<Outcome>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly output = { stdout: '', stderr: '' };

  constructor(args: string[], { env, cwd, input, script }: CommandOptions = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !/^(DATABASE_URL|PG[A-Z]+)$/.test(name));
    const program = script ? [...LOADER, script] : programAt('src/cli/main.ts');
    this.child = spawn(process.execPath, [...program, ...args], {
      cwd,
      env: { ...Object.fromEntries(inherited), ...env },
    });
    this.child.stdin.end(input);
    for (const stream of ['stdout', 'stderr'] as const)
      this.child[stream].on('data', (chunk: Buffer) => (this.output[stream] += chunk.toString()));
    const incidents = Incidents.of([...args, env?.DATABASE_URL].join(' '));
    this.finished = once(this.child, 'close').then(([status]) => {
      for (const line of this.output.stderr.match(WARNING) ?? []) incidents?.note(JSON.parse(line) as LogLine);
      return { status: status as number | null, ...this.output };
    });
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
