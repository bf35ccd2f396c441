import { type Command, InvalidArgumentError } from 'commander';
import { type DatabaseOptions, withDatabase } from '../core/database.js';
import { stopSignal, unlessStopped } from '../core/signals.js';
import { define } from '../workflow/define.js';

const DEFAULT_PORT = 2748;

const HELP = `
The console listens on 127.0.0.1, and acts with the rights of the role that it connects as.
The link that it prints holds a token that is new at each start. It starts no engine: "argus run" does.`;

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Give a port from 0 to 65535.');
  return Number(text);
}

async function serve(databaseUrl: string, port: number, json?: boolean): Promise<void> {
  const { startConsole } = await import('../../console/server.js');
  const server = await unlessStopped(startConsole({ databaseUrl, port }));
  console.log(json ? JSON.stringify(server) : `Open the console at ${server.link}\nPress Ctrl-C to stop it.`);
  await stopSignal();
  await server.stop();
}

export function addConsoleCommands(program: Command): void {
  define(
    program,
    'ui',
    'serve the web console until SIGINT or SIGTERM',
    'argus ui --database-url postgres://analyst@localhost/bank',
  )
    .option('--port <port>', 'the port, or 0 for any free one', parsePort, DEFAULT_PORT)
    .addHelpText('after', HELP)
    .action(({ port }: { port: number }) => {
      const options = program.opts<DatabaseOptions>();
      return withDatabase(options, (url) => serve(url, port, options.json));
    });
}
